"""The number and the amount on a receipt."""

from croupier.journal.entry import Entry
from croupier.v1.ledger_pb2 import LedgerEvent

CASH_KINDS = ("cash_deposited", "cash_paid")
# The kinds of receipt that staff type the amount of, and so can get wrong.
REVERSIBLE = (*CASH_KINDS, "balance_adjusted")


def receipt_number(entry: Entry, event: LedgerEvent) -> int:
    """The entry's position in the ledger or, after a restore, the number that its event holds.

    A restore uses positions again, so they would no longer be unique.
    """
    return event.receipt_number or entry.position


def added_cents(event: LedgerEvent, kind: str) -> int:
    """What a receipt of a reversible kind added to the player's money."""
    cents: int = getattr(event, kind).amount_cents
    return -cents if kind == "cash_paid" else cents


def lost_receipt(event: LedgerEvent) -> int:
    """The number of the lost receipt that an event enters again after a restore, or 0."""
    return (
        event.cash_deposited.lost_receipt
        or event.cash_paid.lost_receipt
        or event.balance_adjusted.lost_receipt
    )


def replaced_receipt(event: LedgerEvent) -> int:
    """The number of the reversed receipt that this cash stands in for, or 0."""
    return event.cash_deposited.replaces or event.cash_paid.replaces
