"""Which events the report lists as significant, and what it says about a ledger event."""

from google.protobuf.message import Message

from croupier.roles import OWNER
from croupier.v1.ledger_pb2 import ClockReading, LedgerEvent
from croupier_auditor.checks.cash import CASH_KINDS
from croupier_auditor.index.event_text import detail_of

AT_A_TABLE = frozenset(
    ("table_opened", "settings_scheduled", "status_changed", "freeze_changed", "hand_voided")
)
_IN_THE_LEDGER = frozenset((
    "balance_adjusted", "event_set_aside", "freeze_lifted", "win_approved", "win_rejected",
    "self_excluded", "time_limit_reached", "limit_set", "details_erased", "locked_out", "revoked",
    "staff_added", "terminal_added", "terminal_enrolled", "floor_opened", "policy_set",
    "calendar_set", "clock_stepped", "bar_reinstated", "floor_restored", "floor_reopened",
    "shortfall_covered",
))  # fmt: skip
# Part of an ordinary day, so a reader may hide them.
ROUTINE = frozenset((
    "log_taken", "floor_opened", "table_opened", "status_changed", "terminal_added",
    "terminal_enrolled", "limit_set", "time_limit_reached",
))  # fmt: skip


def is_significant(event: LedgerEvent, name: str) -> bool:
    if name == "secret_changed":
        return event.actor_id != event.secret_changed.id
    if name in CASH_KINDS:
        return bool(getattr(event, name).lost_receipt)
    return name in _IN_THE_LEDGER


def ledger_detail(event: LedgerEvent, name: str) -> str:
    about = _circumstances(event, name)
    return detail_of(_shown(event, name), event.reason, event.approver_id, about)


def _shown(event: LedgerEvent, name: str) -> Message | None:
    """The part of an event's fact that means something to a reader."""
    if name == "clock_stepped":
        return ClockReading(step_ms=event.clock_stepped.step_ms)
    # An erasure's fields are digests for recognising the person.
    return None if name == "details_erased" else getattr(event, name)


def _circumstances(event: LedgerEvent, name: str) -> str:
    if event.HasField("carried_from"):
        return "carried over by a restore"
    on_staff = name == "staff_added" or (name == "secret_changed" and not event.player_id)
    alone = on_staff and event.actor_id == OWNER and not event.approver_id
    return "by the folder's owner alone" if alone else ""
