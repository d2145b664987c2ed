"""Carries drawers, the vault and reversals over a restore.

A count is a fact, but what it was compared with included cash that the restore has lost. So each
count is judged again by the restored books. When that cash is entered again, it corrects the drawer
that it was in, and the variance returns to what it first was.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from croupier.journal import Entry
from croupier.ledger.receipts import REVERSIBLE, lost_receipt, receipt_number, replaced_receipt
from croupier.refusals import Refused
from croupier.v1.journal_pb2 import Citation
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.reversals_pb2 import ReverseRequest
from croupier_ops.backup.lost_history import LostEvent
from croupier_wallet.books import drawer_state, drawers, reversals
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.engine.cage_history import CageHistory
from croupier_wallet.engine.writer_session import WalletWriter

KINDS = (*sorted(drawer_state.FACTS), "receipt_reversed", "shortfall_repaid")


class DrawerCarrier:
    def __init__(self, ledger_writer: LedgerWriter, own: Iterable[Entry]) -> None:
        """`own` has the entries that only the backup holds, as after an earlier restore."""
        self.counts: Counter[str] = Counter()
        self._ledger_writer, self._floor = ledger_writer, ledger_writer.books.floor
        # The drawers that the lost history opened, with their numbers in the restored one.
        self._numbers: dict[int, int] = {}
        # The drawer of each entry that is here already, by the hash that it first had.
        self._known: dict[bytes, int] = {}
        self._handed_from = 0
        for entry in own:
            event = LedgerEvent.FromString(entry.body)
            self._known[event.carried_from.hash or entry.hash] = event.drawer

    def renumbered(self, number: int) -> int:
        """0 for a drawer that the restored history lacks."""
        return self._numbers.get(number, number if number <= self._floor.last_drawer else 0)

    def carry(self, events: Sequence[LostEvent]) -> None:
        for index, lost in enumerate(events):
            if lost.event.opens_drawer_for:
                self._open(lost)
            elif lost.entry.kind in drawer_state.FACTS and _origin(lost).hash not in self._known:
                heir = "".join(
                    each.event.opens_drawer_for for each in events[index + 1 : index + 2]
                )
                # It is refused if the restored history has gone another way.
                with suppress(Refused):
                    self._record(lost, self._judged_again(lost, heir))

    def _open(self, lost: LostEvent) -> None:
        old, cashier_id = lost.event, lost.event.opens_drawer_for
        number = self._known.get(_origin(lost).hash) or self._floor.drawer_numbers.get(cashier_id)
        if not number:
            event = LedgerEvent()
            event.drawer_opened.amount_cents = old.drawer_opened.amount_cents
            event.drawer_opened.handed_from = self._handed_from
            drawers.put_in_own_drawer(self._floor, cashier_id, event)
            self._record(lost, event)
            number = event.drawer
        self._numbers[old.drawer] = number

    def _judged_again(self, lost: LostEvent, heir: str) -> LedgerEvent:
        """`heir` is the cashier whose drawer the next lost event opens, if it opens one."""
        floor, kind, number = self._floor, lost.entry.kind, self.renumbered(lost.event.drawer)
        if kind == "count_corrected":
            drawer = self._ledger_writer.books.drawer(number)
            return drawers.corrected_count(floor, drawer, lost.event.count_corrected.counted_cents)
        if lost.event.drawer and number not in floor.open_drawers:
            raise Refused(WalletReason.NO_OPEN_DRAWER)
        event = LedgerEvent(drawer=number)
        fact = getattr(event, kind)
        fact.CopyFrom(getattr(lost.event, kind))
        if kind in ("drawer_closed", "vault_counted"):
            fact.expected_cents = drawers.held_cents(floor, number)
            if fact.expected_cents != fact.counted_cents and not lost.event.reason:
                event.reason = "Cash that a restore lost"
            is_handed = fact.handed_to and heir and heir not in floor.drawer_numbers
            fact.handed_to = floor.last_drawer + 1 if is_handed else 0
        return event

    def _record(self, lost: LostEvent, event: LedgerEvent) -> None:
        event.original_ms = min(lost.time_ms, self._ledger_writer.now_ms)
        _record_as_carried(self._ledger_writer, lost, event)
        self._handed_from = event.drawer if event.drawer_closed.handed_to else 0
        # A drawer that cash opened is no news: that cash is listed.
        if lost.entry.kind in drawer_state.FACTS and (event.postings or not event.opens_drawer_for):
            self.counts["entries of drawers and the vault"] += 1


def reversed_receipts(events: Sequence[LostEvent]) -> list[LostEvent]:
    undone = {each.event.receipt_reversed.receipt_number for each in events}
    return [
        each
        for each in events
        if each.entry.kind in REVERSIBLE and receipt_number(each.entry, each.event) in undone
    ]


def as_if_corrected(events: Sequence[LostEvent]) -> list[LostEvent]:
    """Leaves out each receipt that was also reversed, with its reversal.

    A replacement goes where the wrong receipt was, or first if the backup holds that. Otherwise the
    house might cover a payout that the replacement had paid for.
    """
    undone = {receipt_number(entry, event) for entry, event, _ in reversed_receipts(events)}
    places: dict[int, int] = {}
    # The first numbers of wrong receipts that an earlier restore listed, since entered again, and
    # where. A later listing of that number is of the receipt that was entered in its place.
    listed: dict[int, int] = {}
    for index, (entry, event, _) in enumerate(events):
        if entry.kind in REVERSIBLE and (number := receipt_number(entry, event)) in undone:
            places[number] = (
                places.get(replaced_receipt(event), -1) if replaced_receipt(event) else index
            )
            if lost_receipt(event):
                listed[lost_receipt(event)] = index
    kept = [
        (
            places.get(replaced_receipt(lost.event), -1) if replaced_receipt(lost.event) else index,
            lost,
        )
        for index, lost in enumerate(events)
        if not (lost.entry.kind in REVERSIBLE and receipt_number(lost.entry, lost.event) in places)
        and lost.event.receipt_reversed.receipt_number not in places
        and index > listed.get(lost.event.cash_lost.receipt_number, -1)
    ]
    return [lost for _, lost in sorted(kept, key=lambda pair: pair[0])]


async def reverse_again(
    writer: WalletWriter, history: CageHistory, lost: LostEvent, events: Sequence[LostEvent]
) -> bool:
    """Reverses a receipt that the backup holds, and gives whether it now stands reversed.

    If the player cannot cover it, it is left to two people. Cash that is yet to be entered again,
    or chips that are back at a table, may cover it. `events` has all that was lost.
    """
    old, ledger_writer = lost.event.receipt_reversed, writer.ledger_writer
    request = ReverseRequest(receipt_number=old.receipt_number, reason=lost.event.reason)
    wrong = await history.wrong_receipt(old.receipt_number, "")
    await writer.look_up(reversals.records_for(request, wrong), ())
    try:
        event, *repayments = reversals.reverse(request, wrong, "", ledger_writer.books, 0)
    except Refused as refused:
        return refused.reason == WalletReason.ALREADY_REVERSED
    new = event.receipt_reversed
    # After earlier restores, the backup may have another receipt under that number.
    is_same = (new.made_ms, new.amount_cents) == (old.made_ms, old.amount_cents)
    if event.HasField("shortfall_covered") or not is_same:
        return False
    _record_as_carried(ledger_writer, lost, event)
    # No more than the first time, since a payout that replaced it is yet to be entered again.
    if repayments and (most_cents := _repaid_cents(event.player_id, old.steady_ms, events)):
        repaid = repayments[0].shortfall_repaid
        repaid.amount_cents = min(repaid.amount_cents, most_cents)
        _record_as_carried(ledger_writer, lost, repayments[0])
    return True


def repays_cents(lost: LostEvent, events: Sequence[LostEvent]) -> int:
    """What lost cash is to repay to the house when it is entered again.

    For a deposit that replaced a receipt, that is the repayment less the reversal's own part.
    """
    player_id, deposit = lost.event.player_id, lost.event.cash_deposited
    for _, event, _ in events if deposit.replaces else ():
        if (undone := event.receipt_reversed).receipt_number == deposit.replaces:
            own_cents = max(0, -undone.amount_cents) if event.player_id == player_id else 0
            rest_cents = _repaid_cents(player_id, undone.steady_ms, events) - own_cents
            return max(0, min(rest_cents, deposit.amount_cents))
    return lost.event.cash_lost.repays_cents


def funded_ms(lost: LostEvent, events: Sequence[LostEvent]) -> int:
    """When a payout that replaced a receipt was checked against the balance. Otherwise 0.

    It has the wrong receipt's time, but may have been paid for by deposits that came in between.
    """
    if not (number := lost.event.cash_paid.replaces):
        return lost.event.cash_lost.funded_ms
    for _, event, time_ms in events:
        if (undone := event.receipt_reversed).receipt_number == number:
            is_theirs = event.player_id == lost.event.player_id
            if not (is_theirs and lost.event.cash_paid.amount_cents < -undone.amount_cents):
                return time_ms
    # It only lowered a payout, and so was paid for when that one was.
    lowered = (each for each in events if receipt_number(each.entry, each.event) == number)
    return next((funded_ms(each, events) for each in lowered), 0)


def _repaid_cents(player_id: str, since_ms: int, events: Sequence[LostEvent]) -> int:
    return sum(
        event.shortfall_repaid.amount_cents
        for _, event, _ in events
        if (event.player_id, event.shortfall_repaid.since_ms) == (player_id, since_ms)
    )


def _origin(lost: LostEvent) -> Citation:
    entry, event, _ = lost
    if event.HasField("carried_from"):
        return event.carried_from
    return Citation(log=entry.log, position=entry.position, hash=entry.hash)


def _record_as_carried(ledger_writer: LedgerWriter, lost: LostEvent, event: LedgerEvent) -> None:
    event.carried_from.CopyFrom(_origin(lost))
    event.actor_id, event.approver_id = lost.event.actor_id, lost.event.approver_id
    event.reason = event.reason or lost.event.reason
    ledger_writer.record(event)
