"""How a bot takes its turns at a seat: in callbacks, at once or after a pause to think."""

import asyncio

from croupier.client import actions
from croupier.client.bots.context import BotContext
from croupier.client.bots.games import strategy_for
from croupier.client.connection import Unanswered
from croupier.client.seat import Seat
from croupier.client.tables import Tables
from croupier.client.transport.table_route import OnAnswer
from croupier.refusals import Refused
from croupier.v1.action_pb2 import Action, Turn
from croupier.v1.dealer_pb2 import Answer
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED

_ACCEPTED = Answer()


class TurnTaker:
    def __init__(self, context: BotContext, seat: Seat, tables: Tables) -> None:
        """Answers the seat's turns from now on. `tables` makes the player's unary calls."""
        self.seat, self._context, self._tables = seat, context, tables
        self._thinking: asyncio.TimerHandle | None = None
        self._choose = strategy_for(seat, context.random).choose
        self._send = self._call_dealer if context.unary else seat.send
        seat.on_turn(self._think if context.think_s else self.answer)

    def answer(self, turn: Turn) -> None:
        is_blind = self.seat.table.settings.cards == CARD_SOURCE_KEYED
        action = (is_blind and _without_cards(turn)) or self._choose(turn)
        self._send(turn, action, self._context.counts.count_answer)

    def stop_thinking(self) -> None:
        """Answers now, if the bot is pausing over a turn."""
        if self._thinking and (turn := self.seat.turn):
            self._thinking.cancel()
            self._answer_if_open(turn)

    def _think(self, turn: Turn) -> None:
        think_s = self._context.think_s * self._context.random.uniform(0.5, 1.5)
        self._thinking = asyncio.get_running_loop().call_later(think_s, self._answer_if_open, turn)

    def _answer_if_open(self, turn: Turn) -> None:
        self._thinking = None
        open_turn = None if self.seat.failure else self.seat.turn
        if open_turn and open_turn.decision == turn.decision:
            self.answer(turn)

    def _call_dealer(self, turn: Turn, action: Action, on_answer: OnAnswer) -> None:
        async def call() -> None:
            try:
                await self._tables.act(self.seat.table.id, turn.sitting, turn.decision, action)
            except (Refused, Unanswered) as failure:
                on_answer(failure)
            else:
                on_answer(_ACCEPTED)

        self._context.start(call())


def _without_cards(turn: Turn) -> Action | None:
    """A bot cannot look at keyed cards, so it stays in for the least. None for a round's bets."""
    withdraw = actions.withdraw(turn.legal_actions[0].bet)
    choices = (actions.CHECK, actions.CALL, actions.SHOW, withdraw)
    return next((each for each in choices if actions.legal(turn, each.kind)), None)
