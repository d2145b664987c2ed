"""Spans through OpenTelemetry's SDK. It is imported only when tracing is on."""

import logging
import re
import threading
import time
from collections.abc import Mapping
from importlib.metadata import version

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter

from croupier.refusals import Refused
from croupier.tracing.settings import GRPC, TracingError, check_variables
from croupier.tracing.spans import Attribute, Span

_TRACEPARENT = re.compile(r"00-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})")
_LAST_EXPORT_S = 1.0
_WARN_EVERY_S = 60.0


class Tracer:
    def __init__(self, service: str) -> None:
        """A program that has set up OpenTelemetry for itself gets the spans in its own provider."""
        provider = trace.get_tracer_provider()
        self._own_provider = None
        if isinstance(provider, trace.ProxyTracerProvider):
            provider = self._own_provider = _new_provider(service)
        self._tracer = provider.get_tracer("croupier")

    def begin(
        self,
        name: str,
        parent: str,
        kind: str = "INTERNAL",
        *,
        at_ns: int | None = None,
        link: str = "",
    ) -> Span:
        """Starts a span. A `parent` that is not a traceparent is ignored, so a caller's is safe."""
        above, linked = _parse(parent), _parse(link)
        context = above and trace.set_span_in_context(trace.NonRecordingSpan(above), Context())
        links = [trace.Link(linked)] if linked else None
        span = self._tracer.start_span(name, context, trace.SpanKind[kind], None, links, at_ns)
        return _RecordedSpan(span)

    def close(self) -> None:
        """Exports what is left, unless the collector keeps it waiting."""
        if self._own_provider:
            closing = threading.Thread(target=self._own_provider.shutdown, daemon=True)
            closing.start()
            closing.join(_LAST_EXPORT_S)


class _RecordedSpan(Span):
    __slots__ = ("_span",)

    def __init__(self, span: trace.Span) -> None:
        ids = span.get_span_context()
        super().__init__(f"00-{ids.trace_id:032x}-{ids.span_id:016x}-{ids.trace_flags:02x}")
        self._span = span

    def note(self, **attributes: Attribute) -> None:
        self._span.set_attributes({f"croupier.{name}": each for name, each in attributes.items()})

    def end(self, error: BaseException | None = None, at_ns: int | None = None) -> None:
        super().end()
        if not self._span.is_recording():
            return
        if error is not None:
            # Only a name, since an error's message may quote what the caller sent.
            cause = error.reason if isinstance(error, Refused) else type(error).__name__
            self._span.set_attribute("error.type", cause)
            self._span.set_status(trace.StatusCode.ERROR, cause)
        self._span.end(at_ns)


def _parse(traceparent: str) -> trace.SpanContext | None:
    if not (found := _TRACEPARENT.fullmatch(traceparent)):
        return None
    flags = trace.TraceFlags(int(found[3], 16))
    return trace.SpanContext(int(found[1], 16), int(found[2], 16), True, flags)


def _new_provider(service: str) -> TracerProvider:
    protocol = check_variables()
    _quieten_library()
    names: Mapping[str, str] = {
        "service.name": f"croupier-{service}",
        "service.version": version("croupier"),
        # OTEL_SERVICE_NAME may give every service one name, and then this tells them apart.
        "croupier.service": service,
    }
    try:
        resource = Resource.create(names).merge(OTELResourceDetector().detect())
        provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        # It exports from a thread, and drops spans when its queue is full.
        provider.add_span_processor(BatchSpanProcessor(_new_exporter(protocol)))
    except Exception as error:
        raise TracingError(f"The OTEL_* variables cannot be used: {error}") from None
    return provider


def _new_exporter(protocol: str) -> SpanExporter:
    if protocol == GRPC:
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as by_grpc

        return by_grpc.OTLPSpanExporter()
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as by_http

    return by_http.OTLPSpanExporter()


class _OnceAMinute(logging.Handler):
    """Passes on one of the library's warnings a minute. It would log every span that it drops."""

    _due_at = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        if time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + _WARN_EVERY_S
            logging.getLogger("croupier").warning("tracing: %s", record.getMessage())


def _quieten_library() -> None:
    library = logging.getLogger("opentelemetry")
    library.handlers, library.propagate = [_OnceAMinute(logging.WARNING)], False
    # This one quotes a malformed OTEL_EXPORTER_OTLP_HEADERS, which holds the collector's token.
    logging.getLogger("opentelemetry.util.re").disabled = True
