"""What a table's events add to its view: the last moves, how the hand ended, and earlier hands."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

from croupier.games.grand_prix.receipt import DealReceipt
from croupier.v1.action_pb2 import ACTION_KIND_FOLD
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.events_pb2 import VOID_CAUSE_NO_BETS, TableEvent
from croupier_console.data.throughput import staked_cents

KEPT_HANDS = 8
_MOVES = ("blind_posted", "player_acted", "bet_let_ride", "bet_withdrawn", "round_passed")
_OF_THE_DEAL = ("bets_placed", "cards_dealt", "showdown", "hand_voided")


@dataclass(frozen=True)
class PastHand:
    # Those that tell of the deal, from the hand's start to its end.
    events: list[TableEvent]

    @property
    def ending(self) -> TableEvent:
        return self.events[-1]

    @cached_property
    def receipt(self) -> str:
        """As JSON. Hold'em has none, since its secret is never published."""
        if not self.events[0].hand_started.HasField("grand_prix"):
            return ""
        return DealReceipt.from_events(self.events).to_json()

    @property
    def staked_cents(self) -> int:
        return staked_cents(self.ending.showdown)

    def net_cents(self, sitting: int) -> int | None:
        results = self.ending.showdown.results
        return next((r.net_cents + r.held_cents for r in results if r.sitting == sitting), None)


class TableViewState:
    def __init__(self) -> None:
        self.update = TableUpdate()
        self.cards: dict[int, bytes] = {}
        self.moves: dict[int, TableEvent] = {}
        self.folded: set[int] = set()
        self.withdrawn: dict[int, list[int]] = {}
        self.awaits_deal = False
        self.ending: TableEvent | None = None
        self.past = deque[PastHand](maxlen=KEPT_HANDS)
        self._events: list[TableEvent] = []

    def take(self, update: TableUpdate) -> None:
        """Takes a snapshot, with the events that led to it."""
        self.update = update
        for event in update.events:
            self._note(event)
        for own in update.own:
            if own.cards and own.hand == update.view.hand:
                self.cards[own.sitting] = own.cards

    def _note(self, event: TableEvent) -> None:
        fact = event.WhichOneof("fact")
        if fact == "hand_started":
            self.cards, self.moves, self.folded, self.withdrawn = {}, {}, set(), {}
            self.awaits_deal, self.ending, self._events = True, None, [event]
        elif fact in _OF_THE_DEAL and self._events:
            self._events.append(event)
        if fact in _MOVES:
            self.moves[event.sitting] = event
            if event.player_acted.kind == ACTION_KIND_FOLD:
                self.folded.add(event.sitting)
            if bet := event.bet_withdrawn.bet:
                self.withdrawn.setdefault(event.sitting, []).append(bet)
        elif fact == "cards_dealt":
            self.awaits_deal = False
            if event.cards_dealt.board_cards:
                self.moves = {}
        elif fact in ("showdown", "hand_voided"):
            self._end(event)

    def _end(self, event: TableEvent) -> None:
        self.moves = {}
        if event.hand_voided.cause != VOID_CAUSE_NO_BETS:
            self.ending = event
            if self._events:
                self.past.appendleft(PastHand(self._events))
        self._events = []
