"""Which events the report lists as significant, and what it says about a ledger event."""

from typing import cast

from google.protobuf.message import Message

from croupier.ledger import accounts
from croupier.ledger.receipts import CASH_KINDS
from croupier.money import format_money
from croupier.roles import OWNER
from croupier.v1.ledger_pb2 import (
    AccountOpened,
    CashCounted,
    ClockReading,
    DetailsCorrected,
    LedgerEvent,
    ReceiptReversed,
    ShortfallRepaid,
)
from croupier_auditor.index.event_text import detail_of

AT_A_TABLE = frozenset((
    "table_opened", "settings_scheduled", "status_changed", "freeze_changed", "hand_voided",
    "croupier_changed", "card_corrected", "card_exposed", "board_returned", "deal_overdue",
))  # fmt: skip
_IN_THE_LEDGER = frozenset((
    "balance_adjusted", "event_set_aside", "freeze_lifted", "win_approved", "win_rejected",
    "self_excluded", "time_limit_reached", "limit_set", "details_erased", "locked_out", "revoked",
    "staff_added", "terminal_added", "terminal_enrolled", "floor_opened", "policy_set",
    "calendar_set", "clock_stepped", "bar_reinstated", "floor_restored", "floor_reopened",
    "shortfall_covered", "receipt_reversed", "count_corrected", "count_differed",
    "bank_transferred", "player_banned", "ban_lifted", "ban_ended", "ban_reinstated",
    "payouts_frozen", "payouts_released", "details_corrected", "card_replaced", "role_changed",
    "terminal_fixed", "nickname_set", "payout_refused", "jackpot_opened", "jackpot_changed",
    "jackpot_corrected", "jackpot_retired", "jackpot_won", "shortfall_repaid",
))  # fmt: skip
# Part of an ordinary day, so a reader may hide them.
ROUTINE = frozenset((
    "log_taken", "floor_opened", "table_opened", "status_changed", "terminal_added",
    "terminal_enrolled", "terminal_fixed", "limit_set", "time_limit_reached", "nickname_set",
    "tournament_opened", "croupier_changed",
))  # fmt: skip
_COUNTS = ("drawer_closed", "vault_counted")


def is_significant(event: LedgerEvent, name: str) -> bool:
    if name == "secret_changed":
        return event.actor_id != event.secret_changed.id
    if name in CASH_KINDS:
        return bool(getattr(event, name).lost_receipt)
    if name == "account_opened":
        return bool(event.account_opened.cleared_ids)
    if name in _COUNTS:
        return bool(_variance_cents(event, name))
    return name in _IN_THE_LEDGER


def subject_of(event: LedgerEvent, name: str) -> str:
    if name.startswith("jackpot_") and event.jackpots:
        return event.jackpots[0].jackpot_id
    if subject := event.player_id or event.table_id or event.tournament_id:
        return subject
    if event.drawer:
        return accounts.drawer(event.drawer)
    return "vault" if name in ("vault_counted", "count_differed", "bank_transferred") else ""


def ledger_detail(event: LedgerEvent, name: str) -> str:
    about = _circumstances(event, name)
    if name in _COUNTS:
        variance = f"variance: {format_money(_variance_cents(event, name))}"
        about = ", ".join(filter(None, (variance, about)))
    return detail_of(_shown(event, name), event.reason, event.approver_id, about)


def _shown(event: LedgerEvent, name: str) -> Message | None:
    """The part of an event's fact that means something to a reader."""
    fact = getattr(event, name)
    match name:
        case "clock_stepped":
            return ClockReading(step_ms=fact.step_ms)
        case "receipt_reversed":
            return ReceiptReversed(
                receipt_number=fact.receipt_number,
                kind=fact.kind,
                amount_cents=fact.amount_cents,
                made_ms=fact.made_ms,
                cleared_flags=fact.cleared_flags,
            )
        case "shortfall_repaid":
            return ShortfallRepaid(amount_cents=fact.amount_cents)
        # The cash is to be counted again, blind.
        case "count_differed":
            return CashCounted(counted_cents=fact.counted_cents)
        # The other fields of these three are digests for recognising the person.
        case "account_opened":
            return AccountOpened(cleared_ids=fact.cleared_ids)
        case "details_corrected":
            return DetailsCorrected(changed=fact.changed, cleared_ids=fact.cleared_ids)
        case "details_erased":
            return None
    return cast(Message, fact)


def _variance_cents(event: LedgerEvent, name: str) -> int:
    count: CashCounted = getattr(event, name)
    return count.counted_cents - count.expected_cents


def _circumstances(event: LedgerEvent, name: str) -> str:
    if event.HasField("carried_from"):
        return "carried over by a restore"
    if name == "account_opened":
        return "found to be another person than a barred near match"
    if name == "player_banned" and not event.player_banned.until_ms:
        return "until lifted"
    on_staff = name == "staff_added" or (name == "secret_changed" and not event.player_id)
    alone = on_staff and event.actor_id == OWNER and not event.approver_id
    return "by the folder's owner alone" if alone else ""
