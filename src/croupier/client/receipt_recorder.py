"""Makes a seat's fair-deal receipts from its table's updates."""

from dataclasses import replace

from croupier.client.receipts import CheckedReceipt
from croupier.client.seat import Seat
from croupier.games.grand_prix.receipt import DealReceipt, announced_prizes, check_deal
from croupier.games.registry import part_for
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.events_pb2 import TableEvent

_OF_THE_DEAL = ("hand_started", "bets_placed", "cards_dealt", "showdown", "hand_voided")


def record_receipts(seat: Seat) -> None:
    """Starts to fill `seat.receipts`, if the table's game has receipts."""
    if recorder := part_for(seat.table.settings.WhichOneof("game"), _RECORDERS):
        seat.table.listeners.append(recorder(seat))


class ReceiptRecorder:
    """Listens to a Grand Prix table, and adds a receipt after each round that the seat bets in.

    A prize from a jackpot's meter is announced after its round. The receipt is then added again
    with the prize, or replaced if the seat still has it.
    """

    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        self._events: list[TableEvent] = []
        self._entropy = self._cards = b""
        # The receipts that lack a prize from the meter, each with its round's first event.
        self._unpriced: list[tuple[CheckedReceipt, TableEvent]] = []

    def __call__(self, update: TableUpdate) -> None:
        seat = self._seat
        dealt = {own.hand: own.cards for own in update.own if own.sitting == seat.sitting}
        for event in update.events:
            if event.WhichOneof("fact") in _OF_THE_DEAL:
                self._note(event, dealt.get(event.hand, b""))
        if self._unpriced:
            self._unpriced = [each for each in self._unpriced if not self._add_prizes(*each)]
        if seat.has_left or seat.failure:
            seat.table.listeners.remove(self)

    def _note(self, event: TableEvent, own_cards: bytes) -> None:
        if event.HasField("hand_started"):
            self._events, self._entropy, self._cards = [], b"", b""
            if event.hand_started.settings.cards:
                # Physical cards have no shuffle to check.
                return
        elif not self._events or self._events[0].hand != event.hand:
            # No receipt is made for a round whose start the player missed.
            return
        self._events.append(event)
        self._cards = self._cards or own_cards
        if event.HasField("bets_placed") and event.sitting == self._seat.sitting:
            self._entropy = self._seat.entropy
        if self._entropy and (event.HasField("showdown") or event.HasField("hand_voided")):
            self._seat.receipts.append(checked := self._checked())
            if event.showdown.jackpot.hits:
                self._unpriced.append((checked, self._events[0]))

    def _add_prizes(self, checked: CheckedReceipt, first: TableEvent) -> bool:
        """Gives False if they have not been announced yet."""
        if not (prizes_cents := announced_prizes(self._seat.table.jackpot, first)):
            return False
        priced = checked._replace(receipt=checked.receipt.with_meter_prizes(prizes_cents))
        if checked in (receipts := self._seat.receipts):
            receipts[receipts.index(checked)] = priced
        else:
            receipts.append(priced)
        return True

    def _checked(self) -> CheckedReceipt:
        shown = DealReceipt.from_events(self._events)
        own = {self._seat.number: self._cards} if self._cards else {}
        seen = replace(shown, cards={**shown.cards, **own})
        # The cards that the player was sent may differ from those in the showdown. If the showdown
        # passes the check, the player's own are checked instead, so that either fault is found.
        receipt = seen if check_deal(shown).fair else shown
        return CheckedReceipt(receipt, self._entropy, check_deal(receipt, self._entropy))


# Hold'em has no receipts, because its deck's secret would give away the folded cards.
_RECORDERS = {"grand_prix": ReceiptRecorder, "holdem": None}
