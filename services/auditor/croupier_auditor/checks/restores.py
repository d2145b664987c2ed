"""What the ledger may hold after a restore, and at no other time."""

from croupier.ledger import accounts
from croupier.ledger.postings import posted
from croupier.ledger.receipts import lost_receipt, replaced_receipt
from croupier.ledger.tournaments import PURCHASE_FACTS
from croupier.plurals import counted
from croupier.roles import OWNER
from croupier.v1.ledger_pb2 import BalanceAdjusted, LedgerEvent
from croupier_auditor.checks.ledger_state import LedgerProjection, Shut


def restore_objection(projection: LedgerProjection, event: LedgerEvent, name: str) -> str | None:
    """Why the rules for restores forbid this ledger event now, or None if they allow it."""
    shut, fact = projection.shut, getattr(event, name)
    is_entered_again = bool(lost_receipt(event))
    if (name == "cash_lost" or event.HasField("carried_from")) and not (shut and shut.carrying):
        return "one that no restore carried over"
    may_be_earlier = is_entered_again or replaced_receipt(event) or event.HasField("carried_from")
    if event.original_ms and not may_be_earlier:
        return "one that claims an earlier time"
    if name == "shortfall_covered" and (objection := _cover_objection(shut, fact)):
        return objection
    if shut is None:
        is_out_of_place = is_entered_again or name == "floor_reopened"
        return "one on a floor that is not shut after a restore" if is_out_of_place else None
    may_be_covered = is_entered_again or name == "receipt_reversed"
    if shut.covered and not (may_be_covered and _uses_up(projection, shut, event)):
        return "one in place of the lost payout that the house had just covered"
    if is_entered_again:
        return _lost_cash_objection(projection, shut, event)
    if name in ("cash_deposited", "cash_paid", "buy_in_granted", *PURCHASE_FACTS.values()):
        return "one while the floor is shut after a restore"
    return None


def _cover_objection(shut: Shut | None, covered: BalanceAdjusted) -> str | None:
    if covered.amount_cents <= 0:
        return f"one of {counted(covered.amount_cents, 'cent')}"
    if not (parts := [part.amount_cents for part in covered.parts]):
        return None
    if shut is None:
        return "one that claims an earlier time"
    if min(parts) <= 0 or sum(parts) != covered.amount_cents:
        return "one whose parts do not make up its amount"
    return None


def _uses_up(projection: LedgerProjection, shut: Shut, event: LedgerEvent) -> bool:
    """Whether a covered event leaves nothing, but for what came in after its receipt's time."""
    made_ms = event.receipt_reversed.made_ms or event.original_ms
    later_cents = projection.shortfalls.credited_cents(event.player_id, made_ms)
    return event.player_id == shut.covered and event.available_cents <= later_cents


def _lost_cash_objection(
    projection: LedgerProjection, shut: Shut, event: LedgerEvent
) -> str | None:
    receipt, is_adjustment = lost_receipt(event), event.HasField("balance_adjusted")
    if receipt in projection.entered_receipts:
        return f"a second one for the lost receipt {receipt}"
    if listed := shut.lost.get(receipt):
        player_id, cents = listed
        if (accounts.player(player_id), cents) not in posted(event):
            return f"one that is not the {cents:+} for {player_id} of the lost receipt {receipt}"
        if is_adjustment != (receipt in shut.adjustments):
            return f"one for the lost receipt {receipt}, which is of another kind"
        return None
    if is_adjustment:
        return f"one for the receipt {receipt}, which no restore listed"
    is_alone = event.actor_id != OWNER and event.approver_id in ("", event.actor_id)
    if is_alone and (shut.covered or shut.survived):
        return f"one for the paper receipt {receipt}, which no second person approved"
    return None
