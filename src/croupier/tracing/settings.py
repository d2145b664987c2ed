"""OpenTelemetry's standard variables: whether they ask for traces, and whether they make sense."""

import os
from contextlib import suppress
from urllib.parse import urlsplit

GRPC, HTTP = "grpc", "http/protobuf"

_GRPC_PORT = 4317
_RATIO_SAMPLERS = ("traceidratio", "parentbased_traceidratio")
_SAMPLERS = (
    "always_on", "always_off", "parentbased_always_on", "parentbased_always_off", *_RATIO_SAMPLERS
)  # fmt: skip


class TracingError(ValueError):
    """A variable is wrong. The message never quotes it, since an endpoint may hold a password."""


def is_wanted() -> bool:
    exporter = _value("OTEL_TRACES_EXPORTER")
    is_off = _value("OTEL_SDK_DISABLED") == "true" or exporter == "none"
    return not is_off and bool(exporter or _value(_otlp("ENDPOINT")))


def check_variables() -> str:
    """Gives the protocol to export by. Raises for a mistake that the library would pass over."""
    # The standard says that an empty variable is unset, but the library reads some as values.
    for name in [name for name in os.environ if name.startswith("OTEL_") and not _value(name)]:
        del os.environ[name]
    _choice("OTEL_TRACES_EXPORTER", "otlp", "none")
    if _choice("OTEL_TRACES_SAMPLER", *_SAMPLERS) in _RATIO_SAMPLERS:
        _check_ratio()
    port = _endpoint_port()
    return _choice(_otlp("PROTOCOL"), GRPC, HTTP) or (GRPC if port == _GRPC_PORT else HTTP)


def _value(name: str) -> str:
    return os.environ.get(name, "").strip().lower()


def _otlp(setting: str) -> str:
    """The variable in force for a setting: the one for traces, or else the one for all signals."""
    for_traces = f"OTEL_EXPORTER_OTLP_TRACES_{setting}"
    return for_traces if _value(for_traces) else f"OTEL_EXPORTER_OTLP_{setting}"


def _choice(name: str, *allowed: str) -> str:
    if (value := _value(name)) and value not in allowed:
        raise TracingError(f"{name}: it is not one of {', '.join(allowed)}")
    return value


def _check_ratio() -> None:
    with suppress(ValueError):
        if 0 <= float(_value("OTEL_TRACES_SAMPLER_ARG") or 1) <= 1:
            return
    raise TracingError("OTEL_TRACES_SAMPLER_ARG: it is not a number from 0 to 1, such as 0.01")


def _endpoint_port() -> int | None:
    if not (endpoint := _value(name := _otlp("ENDPOINT"))):
        return None
    with suppress(ValueError):
        url = urlsplit(endpoint)
        if url.scheme in ("http", "https") and url.hostname:
            return url.port
    raise TracingError(f"{name}: it is not a URL such as http://collector.example:4318")
