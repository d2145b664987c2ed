"""What a call, a command on a stream or a page leaves behind: a span, and perhaps a log line.

None of these holds a request's text or a refusal's message, which may quote that text.
"""

import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import ClassVar
from urllib.parse import unquote

import structlog

from croupier import tracing
from croupier.refusals import CallReason, Refused, Status
from croupier.runtime.log_budget import LogBudget
from croupier.runtime.security_log import SecurityEvent, log_security_event

log = structlog.get_logger()

Details = Mapping[str, tracing.Attribute]

_SIGN_INS = ("IdentityService/SignIn", "IdentityService/Enrol")
_WRONG_SECRETS = ("BAD_CREDENTIALS", "BAD_ENROLMENT_CODE", "LOCKED_OUT")
_OVER_A_RATE = (CallReason.TOO_MANY_REQUESTS, CallReason.TOO_MANY_STREAMS)
_UNTRACED = tracing.Span()

_current: ContextVar["Call"] = ContextVar("call")
_budget = LogBudget()


class Call:
    __slots__ = ("caller", "describe", "method", "peer", "span", "started", "subject")

    # A call that takes this long is logged. A service sets it from CROUPIER_SLOW_MS.
    slow_s: ClassVar[float] = 0.5
    # Refusals that are no security event. A bar is the player's own affair.
    ordinary: ClassVar[tuple[str, ...]] = ("PLAYER_BARRED",)

    def __init__(self, method: str, peer: str, started: float = 0.0) -> None:
        """`peer` is a host, or gRPC's name for a connection. `started` is by `perf_counter`."""
        self.method, self.peer, self.started = method, peer, started or time.perf_counter()
        # The ids of the token's bearer, and of the person whose secret is tried.
        self.caller = self.subject = ""
        # What is safe to say of the request. It is asked only when there is something to write.
        self.describe: Callable[[], Details] = dict
        self.span = _UNTRACED

    def make_current(self) -> None:
        """Lets the rest of this task find the call with `current_call`."""
        _current.set(self)

    def trace(self, traceparent: str) -> None:
        """Starts the call's span if tracing is on, in the caller's trace if it named one."""
        if tracing.tracer:
            self.span = tracing.tracer.begin(self.method, traceparent, "SERVER")

    def running(self) -> tracing.Span:
        """For a `with` block, whose work belongs to this call's trace."""
        return tracing.Span(self.span.traceparent)

    def end(self, error: BaseException | None = None) -> float:
        """Ends the span and writes any log line. Gives the seconds that the call took."""
        seconds = time.perf_counter() - self.started
        if isinstance(error, Refused):
            self.log_refusal(error)
        if seconds >= self.slow_s and (skipped := _budget.take(self.method)) is not None:
            reason = {"reason": error.reason} if isinstance(error, Refused) else {}
            log.warning("slow", ms=round(seconds * 1000), **self._fields(), **reason, **skipped)
        if self.span.trace_id:
            self.span.note(**self.describe())
            self.span.end(error)
        return seconds

    def log_refusal(self, refused: Refused) -> None:
        if (skipped := _budget.take(refused.reason)) is not None:
            log.debug("refused", reason=refused.reason, **self._fields(), **skipped)
        if refused.reason not in self.ordinary and (kind := self._security_event(refused)):
            log_security_event(
                kind,
                method=self.method,
                reason=refused.reason,
                caller=self.caller,
                subject=self.subject,
                peer=_host_of(self.peer),
                trace_id=self.span.trace_id,
            )

    def _fields(self) -> Details:
        trace = {"trace_id": self.span.trace_id} if self.span.trace_id else {}
        return {"method": self.method, **self.describe(), **trace}

    def _security_event(self, refused: Refused) -> SecurityEvent | None:
        if refused.reason in _OVER_A_RATE:
            return SecurityEvent.RATE_LIMITED
        is_malformed = refused.code == Status.INVALID_ARGUMENT
        if refused.reason in _WRONG_SECRETS or (is_malformed and self.method in _SIGN_INS):
            return SecurityEvent.SIGN_IN_FAILED
        if refused.code == Status.UNAUTHENTICATED:
            return SecurityEvent.TOKEN_REFUSED
        if refused.code == Status.PERMISSION_DENIED:
            return SecurityEvent.PERMISSION_REFUSED
        return None


def current_call() -> Call:
    """The call that this task serves. Outside one it gives a stand-in, which nobody reads."""
    return _current.get(None) or Call("", "")


def _host_of(peer: str) -> str:
    if not peer.startswith(("ipv4:", "ipv6:")):
        return peer
    return unquote(peer[5:]).rpartition(":")[0].strip("[]")
