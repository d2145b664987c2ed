"""The number on a receipt."""

from croupier.journal.entry import Entry
from croupier.v1.ledger_pb2 import LedgerEvent


def receipt_number(entry: Entry, event: LedgerEvent) -> int:
    """The entry's position in the ledger or, after a restore, the number that its event holds.

    A restore uses positions again, so they would no longer be unique.
    """
    return event.receipt_number or entry.position
