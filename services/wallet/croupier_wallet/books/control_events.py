"""The control log's events, which tell the other services of sessions, bars and freezes."""

from croupier.jackpots.pools import TERMS_FACTS
from croupier.v1.control_pb2 import (
    BarLifted,
    ClockMoved,
    ControlEvent,
    FloorReopened,
    FloorShut,
    PlayerBarred,
    SessionEnded,
    SessionStarted,
    SubjectRevoked,
    TableFrozen,
    TableReleased,
)
from croupier.v1.ledger_pb2 import LedgerEvent

# The facts for which `control_event` or `jackpots.announcement` may give an event.
ANNOUNCED_FACTS = frozenset(
    {
        *("signed_in", "signed_out", "revoked", "secret_changed", "details_erased"),
        *("clock_started", "clock_stepped", "list_joined", "list_left"),
        *("self_excluded", "time_limit_reached", "event_set_aside", "freeze_lifted"),
        *("player_banned", "ban_lifted", "ban_ended", "ban_reinstated"),
        *("role_changed", "card_replaced"),
        *("bar_lifted", "bar_reinstated", "floor_restored", "floor_reopened"),
        *TERMS_FACTS,
    }
)

# A revocation covers every token that has no control-log position, whenever it was issued. Such a
# token is a terminal's or release 0.1.0's, so it is older than any new revocation.
_ANY_TIME_MS = 2**63 - 1


def control_event(fact: str, event: LedgerEvent) -> ControlEvent | None:
    """The control event that announces a ledger event, if it needs one."""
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
        case "self_excluded" | "time_limit_reached" | "bar_reinstated":
            barred = PlayerBarred(player_id=player_id, until_ms=detail.until_ms, until_lifted=True)
            return ControlEvent(player_barred=barred)
        case "bar_lifted":
            return ControlEvent(bar_lifted=BarLifted(player_id=player_id))
        case "list_joined":
            return ControlEvent(list_joined=detail)
        case "list_left":
            return ControlEvent(list_left=detail)
        case "player_banned" | "ban_reinstated":
            barred = PlayerBarred(
                player_id=player_id, until_ms=detail.until_ms, until_lifted=True, ban=True
            )
            return ControlEvent(player_barred=barred)
        case "ban_lifted" | "ban_ended":
            return ControlEvent(bar_lifted=BarLifted(player_id=player_id, ban=True))
        case "role_changed":
            return _revocation(detail.staff_id, SubjectRevoked.CAUSE_ROLE_CHANGED)
        case "card_replaced":
            return _revocation(player_id, SubjectRevoked.CAUSE_CARD_REPLACED)
        case "floor_restored":
            return ControlEvent(floor_shut=FloorShut())
        case "floor_reopened":
            return ControlEvent(floor_reopened=FloorReopened())
        case "event_set_aside" if detail.fault:
            frozen = TableFrozen(table_id=event.table_id, hand=detail.hand, cause=detail.fault)
            return ControlEvent(table_frozen=frozen)
        case "freeze_lifted":
            return ControlEvent(table_released=TableReleased(table_id=event.table_id))
    return None


def departing_player(event: ControlEvent) -> str:
    """The player who can no longer wait for a seat after this event, if there is one."""
    return (
        event.session_ended.player_id
        or event.subject_revoked.subject
        or event.player_barred.player_id
    )


def _revocation(subject: str, cause: SubjectRevoked.Cause.ValueType) -> ControlEvent:
    revoked = SubjectRevoked(subject=subject, issued_until_ms=_ANY_TIME_MS, cause=cause)
    return ControlEvent(subject_revoked=revoked)
