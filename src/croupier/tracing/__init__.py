"""OpenTelemetry traces. Until the standard variables ask for them, the library is not imported.

Code on a hot path tests `tracing.tracer` first. Any other can use `span` and `shared` freely.
"""

import atexit
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from croupier.tracing.settings import TracingError, is_wanted
from croupier.tracing.spans import HEADER, Attribute, Span, current, sampled

if TYPE_CHECKING:
    from croupier.tracing.otel import Tracer

__all__ = ["HEADER", "Attribute", "Span", "TracingError", "current", "sampled"]

Metadata = tuple[tuple[str, str], ...]

tracer: "Tracer | None" = None


def start(service: str) -> None:
    """Turns tracing on for this process, if the variables say so and it is not on yet."""
    global tracer
    if tracer is None and is_wanted():
        from croupier.tracing.otel import Tracer

        tracer = Tracer(service)
        atexit.register(stop)


def stop() -> None:
    global tracer
    stopping, tracer = tracer, None
    if stopping:
        stopping.close()


def span(name: str, kind: str = "INTERNAL") -> Span:
    """Starts a span under the current one. `kind` is the name of one of OpenTelemetry's."""
    return tracer.begin(name, current(), kind) if tracer else Span()


@contextmanager
def shared(name: str, parents: Iterable[str], kind: str = "INTERNAL") -> Iterator[dict[str, Span]]:
    """Shows one batch of work in every trace that waits for it. Gives the spans by parent.

    A call can continue only one trace. It continues the first, and the others link to that.
    """
    spans: dict[str, Span] = {}
    first, failure = "", None
    if tracer:
        for parent in dict.fromkeys(filter(None, parents)):
            spans[parent] = tracer.begin(name, parent, kind, link=first if kind == "CLIENT" else "")
            first = first or spans[parent].traceparent
    try:
        with Span(first):
            yield spans
    except BaseException as error:
        failure = error
        raise
    finally:
        for each in spans.values():
            each.end(failure)


def carrying(metadata: Metadata) -> Metadata:
    """A call's metadata, with what continues the current trace in the service that is called."""
    traceparent = current() if tracer else ""
    return (*metadata, (HEADER, traceparent)) if traceparent else metadata
