"""How ledger events change what the books know of a restore, and of the cash that it lost."""

from dataclasses import fields, replace

from croupier.v1.ledger_pb2 import CashMoved, FloorRestored, LedgerEvent, LostCash
from croupier_wallet.books.records import EnteredAgain, LedgerState, Lost, Receipts, Restore


def shut(floor: LedgerState, restored: FloorRestored, now_ms: int) -> None:
    # Keep the list of lost cash if the backup was of a floor that was still shut.
    earlier = floor.restore or Restore(now_ms, restored.survived)
    floor.restore = replace(earlier, time_ms=now_ms, survived=restored.survived)
    old, after = floor.receipts, restored.receipts_after
    runs = [*old.earlier_runs, (old.after, restored.last_receipt)]
    floor.receipts = Receipts(after, after, runs, old.entered)


def lost_of(cash: LostCash) -> Lost:
    return Lost(**{each.name: getattr(cash, each.name) for each in fields(Lost)})


def note_if_lost(floor: LedgerState, event: LedgerEvent, moved: CashMoved, cents: int) -> None:
    if moved.lost_receipt and floor.restore:
        note_entered(floor, event, moved.lost_receipt, cents)
        paper = Lost(event.original_ms, event.player_id, cents, flagged=moved.flagged)
        floor.restore.lost.setdefault(moved.lost_receipt, paper)


def note_entered(floor: LedgerState, event: LedgerEvent, lost_receipt: int, cents: int) -> None:
    floor.receipts.entered.add(lost_receipt)
    if floor.restore:
        steady_ms = floor.timeline.steady(event.original_ms)
        again = EnteredAgain(event.original_ms, steady_ms, cents, floor.receipts.last)
        floor.restore.entered.setdefault(event.player_id, []).append(again)
