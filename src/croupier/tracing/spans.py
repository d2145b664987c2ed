"""A span, as the rest of Croupier sees it. This module does not import OpenTelemetry.

A place in a trace is passed around as a W3C `traceparent`, which is empty if there is none.
"""

from contextvars import ContextVar, Token
from typing import Self

HEADER = "traceparent"

# Pass only what the floor itself made or checked: never a card, nor any text of a caller's.
Attribute = str | int

_current: ContextVar["Span | None"] = ContextVar("span", default=None)


class Span:
    """A place in a trace. It records nothing, and the tracer's subclass does.

    In a `with` block it is the parent of new spans, and it ends with the block.
    """

    __slots__ = ("_has_ended", "_token", "traceparent")

    def __init__(self, traceparent: str = "") -> None:
        self.traceparent, self._has_ended = traceparent, False

    def __enter__(self) -> Self:
        self._token: Token[Span | None] = _current.set(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _current.reset(self._token)
        self.end(error)

    @property
    def trace_id(self) -> str:
        """The id by which a collector knows the trace, or empty if it is not sampled."""
        return self.traceparent[3:35] if _is_sampled(self.traceparent) else ""

    def note(self, **attributes: Attribute) -> None:
        """Adds attributes. Each name gets the prefix `croupier.`."""

    def end(self, error: BaseException | None = None, at_ns: int | None = None) -> None:
        self._has_ended = True


def current() -> str:
    """The traceparent of the span that the code runs in.

    One that has ended does not count, since a long-lived task inherits the span that started it.
    """
    span = _current.get()
    return "" if span is None or span._has_ended else span.traceparent


def sampled() -> str:
    """As `current`, but empty unless the trace is being recorded."""
    traceparent = current()
    return traceparent if _is_sampled(traceparent) else ""


def _is_sampled(traceparent: str) -> bool:
    return bool(traceparent) and bool(int(traceparent[-1], 16) & 1)
