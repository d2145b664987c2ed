"""How ledger events change what the books know of a restore, and of the cash that it lost."""

from dataclasses import fields, replace

from croupier.v1.ledger_pb2 import CashMoved, FloorRestored, LedgerEvent, LostCash
from croupier_wallet.books.records import EnteredAgain, LedgerState, Lost, Receipts, Restore


def shut(floor: LedgerState, restored: FloorRestored, now_ms: int) -> None:
    # Keep the list of lost cash if the backup was of a floor that was still shut.
    end_ms = min(restored.backup_end_ms, now_ms)
    earlier = floor.restore or Restore(now_ms, restored.survived, end_ms, restored.last_receipt)
    floor.restore = replace(earlier, time_ms=now_ms, survived=restored.survived)
    old, after = floor.receipts, restored.receipts_after
    runs = [*old.earlier_runs, (old.after, restored.last_receipt)]
    floor.receipts = Receipts(after, after, runs, old.entered)


def note_listed(receipts: Receipts, restore: Restore, cash: LostCash) -> None:
    number = cash.receipt_number
    restore.lost.pop(number, None)
    restore.lost[number] = Lost(**{each.name: getattr(cash, each.name) for each in fields(Lost)})
    (receipts.entered.add if cash.reversed else receipts.entered.discard)(number)


def note_if_lost(floor: LedgerState, event: LedgerEvent, moved: CashMoved, cents: int) -> None:
    if moved.lost_receipt and floor.restore:
        note_entered(floor, event, moved.lost_receipt, cents)
        paper = Lost(event.original_ms, event.player_id, cents, flagged=moved.flagged)
        if floor.restore.lost.setdefault(moved.lost_receipt, paper).reversed:
            floor.restore.lost[moved.lost_receipt] = paper


def note_entered(floor: LedgerState, event: LedgerEvent, lost_receipt: int, cents: int) -> None:
    floor.receipts.entered.add(lost_receipt)
    if floor.restore:
        at_ms = floor.restore.ordering_ms(lost_receipt, event.original_ms)
        steady_ms = floor.timeline.steady(at_ms)
        again = EnteredAgain(at_ms, steady_ms, cents, floor.receipts.last, lost_receipt)
        floor.restore.entered.setdefault(event.player_id, []).append(again)


def note_reversed(restore: Restore, player_id: str, number: int) -> None:
    for each in restore.entered.get(player_id, ()):
        if each.number == number:
            lost = restore.lost[each.lost_receipt]
            restore.lost[each.lost_receipt] = replace(lost, reversed=True)
