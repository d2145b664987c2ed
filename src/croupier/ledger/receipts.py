"""The number on a receipt."""

from croupier.journal import Entry
from croupier.v1.ledger_pb2 import LedgerEvent


def receipt_number(entry: Entry, event: LedgerEvent) -> int:
    """Positions are used again after a restore, so from then on each event holds its own number."""
    return event.receipt_number or entry.position
