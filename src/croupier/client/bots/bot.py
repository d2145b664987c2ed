"""One bot: it takes its turns in callbacks, and has a task that wakes only to see to its seat."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from croupier.client.bots.grand_prix import GrandPrixPlay
from croupier.client.bots.holdem import HoldemPlay
from croupier.client.connection import Unanswered
from croupier.client.player import Player
from croupier.client.seat import Seat
from croupier.client.stakes import stake_cents, usual_buy_in_cents
from croupier.client.tables import Tables
from croupier.client.terminal import Terminal
from croupier.client.transport.table_route import OnAnswer
from croupier.refusals import Refused
from croupier.v1.action_pb2 import Action, Turn
from croupier.v1.dealer_pb2 import Answer, TableUpdate
from croupier.v1.table_pb2 import TABLE_STATUS_DRAINING, TABLE_STATUS_OPEN

if TYPE_CHECKING:
    from croupier.client.bots.pool import BotPool

_TRY_AGAIN_S = 2.0
_REBUY_BELOW_STAKES = 20
_ACCEPTED = Answer()


class Bot:
    def __init__(
        self, troupe: "BotPool", terminal: Terminal, table_id: str, key: str, player: Player
    ) -> None:
        self.table_id, self.key, self.player = table_id, key, player
        self.seat: Seat | None = None
        self._troupe, self._terminal = troupe, terminal
        self._tables = Tables(terminal.dealers.as_bearer(player))
        self._needs_seeing_to = asyncio.Event()
        self._dismissed = asyncio.Event()
        self._thinking: asyncio.TimerHandle | None = None
        self._playing_at: Seat | None = None
        self._low_cents = 0

    async def sit(self) -> Seat:
        failure = self.seat.failure if self.seat else None
        if failure and not isinstance(failure, Refused | Unanswered):
            raise failure
        if self.seat is None or self.seat.has_left or self.seat.failure:
            self.seat = await self._terminal.sit(self.table_id, self.player, post_blind=True)
            self._troupe.count_hands_at(self.seat.table)
        return self.seat

    async def buy_chips(self, seat: Seat) -> None:
        settings = seat.table.settings
        full_cents = usual_buy_in_cents(settings)
        self._low_cents = min(_REBUY_BELOW_STAKES * stake_cents(settings), full_cents)
        if seat.stack_cents >= self._low_cents:
            return
        least_cents = seat.buy_in_range_cents[0] if not seat.stack_cents else 0
        amount_cents = max(full_cents - seat.stack_cents, least_cents)
        try:
            await seat.buy_chips(amount_cents)
        except Refused as refused:
            if refused.reason != "INSUFFICIENT_FUNDS":
                raise
            await self._troupe.fund(self.key, amount_cents)
            await seat.buy_chips(amount_cents)

    async def play(self) -> None:
        """Until it is dismissed and cashed out."""
        while not self._dismissed.is_set():
            self._needs_seeing_to.clear()
            try:
                seat = await self.sit()
                self._take_turns(seat)
                await self._see_to(seat)
            except (Refused, Unanswered):
                # The table may be closed, full or frozen, or the stack may just have grown.
                await self._rest()
            else:
                await self._needs_seeing_to.wait()
        await self._leave()

    def dismiss(self) -> None:
        """It plays the hand out without stopping to think."""
        self._dismissed.set()
        self._needs_seeing_to.set()
        if self._thinking and self.seat and (turn := self.seat.turn):
            self._thinking.cancel()
            self._answer_if_open(turn)

    async def _leave(self) -> None:
        if not (seat := self.seat):
            return
        self._take_turns(seat)
        # With no cards, the turn is for a new round's bets, which the table passes for a leaver.
        seat.on_turn(lambda turn: self._answer(turn) if seat.cards else None)
        await seat.ask_to_leave(finish_hand=True)
        await seat.until(lambda: seat.has_left)

    async def _see_to(self, seat: Seat) -> None:
        if seat.table.status == TABLE_STATUS_DRAINING or seat.leaving:
            await self._leave()
            return
        if seat.sitting_out:
            await seat.sit_in(post_blind=True)
        if not seat.stack_cents:
            await seat.refresh()
        await self.buy_chips(seat)

    async def _rest(self) -> None:
        """Looks before it asks again, because the dealer keeps every refusal for good."""
        while not self._dismissed.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._dismissed.wait(), _TRY_AGAIN_S)
                return
            with suppress(Refused, Unanswered):
                if _has_room(await self._tables.get(self.table_id)):
                    return

    def _take_turns(self, seat: Seat) -> None:
        if seat is self._playing_at:
            return
        self._playing_at = seat

        def check_seat() -> None:
            is_short = seat.stack_cents < self._low_cents
            is_over = seat.failure or seat.table.status == TABLE_STATUS_DRAINING
            if is_short or is_over or seat.sitting_out:
                self._needs_seeing_to.set()

        game = HoldemPlay if seat.table.settings.HasField("holdem") else GrandPrixPlay
        self._choose = game(seat, self._troupe.random).choose
        self._send = self._call_dealer if self._troupe.unary else seat.send
        seat.on_change = check_seat
        seat.on_turn(self._think if self._troupe.think_s else self._answer)

    def _think(self, turn: Turn) -> None:
        think_s = self._troupe.think_s * self._troupe.random.uniform(0.5, 1.5)
        self._thinking = asyncio.get_running_loop().call_later(think_s, self._answer_if_open, turn)

    def _answer_if_open(self, turn: Turn) -> None:
        self._thinking = None
        open_turn = self.seat.turn if self.seat and not self.seat.failure else None
        if open_turn and open_turn.decision == turn.decision:
            self._answer(turn)

    def _answer(self, turn: Turn) -> None:
        self._send(turn, self._choose(turn), self._troupe.count_answer)

    def _call_dealer(self, turn: Turn, action: Action, on_answer: OnAnswer) -> None:
        async def call() -> None:
            try:
                await self._tables.act(self.table_id, turn.sitting, turn.decision, action)
            except (Refused, Unanswered) as failure:
                on_answer(failure)
            else:
                on_answer(_ACCEPTED)

        self._troupe.start(call())


def _has_room(update: TableUpdate) -> bool:
    view = update.view
    if update.own:
        return not view.frozen
    is_full = len(view.sittings) >= view.settings.seats
    return view.status == TABLE_STATUS_OPEN and not (view.frozen or is_full)
