"""What the other services must hear of sign-ins, sign-outs, revocations and changed secrets."""

from croupier.v1.control_pb2 import (
    ClockMoved,
    ControlEvent,
    SessionEnded,
    SessionStarted,
    SubjectRevoked,
)
from croupier.v1.ledger_pb2 import LedgerEvent

FACTS = frozenset(
    {
        *("signed_in", "signed_out", "revoked", "secret_changed", "details_erased"),
        *("clock_started", "clock_stepped"),
    }
)

# A token with no position is a terminal's or release 0.1.0's, so it predates every new revocation.
_ANY_TIME_MS = 2**63 - 1


def control_event(fact: str, event: LedgerEvent) -> ControlEvent | None:
    detail, player_id = getattr(event, fact), event.player_id
    match fact:
        case "signed_in" if player_id:
            started = SessionStarted(
                session=detail.session, player_id=player_id, terminal_id=detail.terminal_id
            )
            return ControlEvent(session_started=started)
        case "signed_out":
            ended = SessionEnded(
                session=detail.session, expires_ms=detail.ends_ms, player_id=player_id
            )
            return ControlEvent(session_ended=ended)
        case "revoked" | "details_erased":
            return _revocation(player_id or detail.id, SubjectRevoked.CAUSE_REVOKED)
        case "secret_changed" if event.actor_id == detail.id:
            return _revocation(detail.id, SubjectRevoked.CAUSE_SECRET_CHANGED)
        case "secret_changed":
            return _revocation(detail.id, SubjectRevoked.CAUSE_SECRET_RESET)
        case "clock_started" | "clock_stepped" if detail.step_ms:
            return ControlEvent(clock_moved=ClockMoved(step_ms=detail.step_ms))
    return None


def _revocation(subject: str, cause: SubjectRevoked.Cause.ValueType) -> ControlEvent:
    revoked = SubjectRevoked(subject=subject, issued_until_ms=_ANY_TIME_MS, cause=cause)
    return ControlEvent(subject_revoked=revoked)
