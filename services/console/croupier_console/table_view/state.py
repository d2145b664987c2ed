"""What a table's events add to its view: the last moves, how the hand ended, and earlier hands."""

import asyncio
from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from croupier.games.registry import game_of
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.events_pb2 import VOID_CAUSE_NO_BETS, HandShown, PlayerLeft, Showdown, TableEvent
from croupier.v1.jackpot_pb2 import JackpotMeter
from croupier.v1.table_pb2 import SittingView
from croupier_console.games.presenter import Presenter
from croupier_console.games.registry import presenter_of

KEPT_HANDS = 8
# How many past events a watch starts with: enough for the hand in play and a few before it.
EVENTS_BACK = 300
# The least time between redraws. Bots can play far faster than anyone can look.
REDRAW_S = 0.12
_KEPT_DEPARTURES = 100


def won_cents(result: Showdown.Result) -> int:
    """A player's net in a hand, counting a win that is held for approval."""
    return result.net_cents + result.held_cents


@dataclass(frozen=True)
class PastHand:
    game: Presenter
    # The hand's first and last events, with those between that its receipt needs.
    events: list[TableEvent]
    # Set once the meter has announced what the hand won from it.
    announcement: JackpotMeter | None = None

    @property
    def ending(self) -> TableEvent:
        return self.events[-1]

    @cached_property
    def receipt(self) -> str:
        return self.game.receipt(self.events, self.announcement)

    @cached_property
    def staked_cents(self) -> int:
        """0 for a void hand, whose showdown is empty."""
        return game_of(self.events[0].hand_started).staked_cents(self.ending.showdown)

    def net_cents(self, sitting: int) -> int | None:
        results = self.ending.showdown.results
        return next((won_cents(each) for each in results if each.sitting == sitting), None)


class Departure(NamedTuple):
    cash_out_cents: int
    # The table that the pit moved the player to, if any.
    moving_to: str
    # The player's result in the hand that had just ended, if they were in it.
    result: Showdown.Result | None


class TableViewState:
    def __init__(self) -> None:
        self.update = TableUpdate()
        # Empty unless the table feeds one.
        self.jackpot = JackpotMeter()
        # Those of the update's view, by number.
        self.sittings: dict[int, SittingView] = {}
        # The cards that the viewer has been shown in this hand, by sitting.
        self.cards: dict[int, bytes] = {}
        # Every move of this hand, and each sitting's last since the board last grew.
        self.moves: list[TableEvent] = []
        self.last_moves: dict[int, TableEvent] = {}
        self.awaits_deal = False
        # The last hand's showdown or void, until the next hand starts.
        self.ending: TableEvent | None = None
        self.past = deque[PastHand](maxlen=KEPT_HANDS)
        # How many of them have been given their prizes from the meter.
        self.announced_hands = 0
        # The hands shown by choice since the last showdown, by sitting.
        self.shown: dict[int, HandShown] = {}
        # By sitting. `newcomer` is set when one more is needed.
        self.nicknames: dict[int, str] = {}
        self.newcomer = asyncio.Event()
        # The latest players to leave, by sitting, and the seats of those who were in `ending`.
        self.departures: dict[int, Departure] = {}
        self.just_left: list[SittingView] = []
        # For the next `PastHand`. Empty between hands, and in a hand whose start was not seen.
        self._events: list[TableEvent] = []

    def apply(self, update: TableUpdate) -> None:
        """Moves on to an update, which has the table's view and the events that led to it."""
        self.apply_public(update)
        for own in update.own:
            if own.cards and own.hand == update.view.hand:
                self.cards[own.sitting] = own.cards

    def apply_public(self, update: TableUpdate) -> None:
        """The same for a state that several players share: it takes nobody's own cards."""
        if update.HasField("jackpot") or not update.view.settings.jackpot_id:
            self.jackpot = update.jackpot
        game = presenter_of(update.view.settings)
        for event in update.events:
            self._apply_event(event, game)
        if self.jackpot.wins:
            self._note_prizes()
        self.update = update
        self.sittings = {each.sitting: each for each in update.view.sittings}

    def _apply_event(self, event: TableEvent, game: Presenter) -> None:
        fact = event.WhichOneof("fact")
        if fact in game.receipt_facts and self._events:
            self._events.append(event)
        if fact == "hand_started":
            self.cards, self.moves, self.last_moves = {}, [], {}
            self.awaits_deal, self.ending, self._events = True, None, [event]
            self.just_left = []
        elif fact in game.move_facts:
            self.moves.append(event)
            self.last_moves[event.sitting] = event
        elif fact == "cards_dealt":
            self.awaits_deal = False
            if event.cards_dealt.board_cards:
                self.last_moves = {}
        elif fact in ("showdown", "hand_voided"):
            self._end_hand(event, game)
        elif fact == "player_left":
            self._note_departure(event.sitting, event.player_left)
        elif fact == "hand_shown":
            self.shown[event.sitting] = event.hand_shown
        elif fact in ("player_sat", "player_queued"):
            self.newcomer.set()

    def _note_prizes(self) -> None:
        won = {(win.table_id, win.hand) for win in self.jackpot.wins}
        for place, past in enumerate(list(self.past)):
            if not past.announcement and (past.events[0].table_id, past.ending.hand) in won:
                self.past[place] = replace(past, announcement=self.jackpot)
                self.announced_hands += 1

    def _note_departure(self, sitting: int, left: PlayerLeft) -> None:
        results = self.ending.showdown.results if self.ending else ()
        result = next((each for each in results if each.sitting == sitting), None)
        self.departures[sitting] = Departure(left.cash_out_cents, left.moving_to, result)
        if len(self.departures) > _KEPT_DEPARTURES:
            del self.departures[next(iter(self.departures))]
        if result and (last := self.sittings.get(sitting)):
            seat = SittingView(sitting=sitting, seat=last.seat, stack_cents=left.cash_out_cents)
            if last.entry:
                # A tournament cashes nobody out. `last` may be from before the showdown.
                to_come_cents = last.staked_cents + result.net_cents if last.in_hand else 0
                seat.stack_cents = max(0, last.stack_cents + to_come_cents)
            self.just_left.append(seat)

    def _end_hand(self, event: TableEvent, game: Presenter) -> None:
        self.last_moves, self.shown = {}, {}
        if event.hand_voided.cause != VOID_CAUSE_NO_BETS:
            self.ending = event
            if self._events:
                self.past.appendleft(PastHand(game, [*self._events, event]))
        self._events = []
