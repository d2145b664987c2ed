"""One bot: it takes its turns in callbacks, and has a task that keeps it seated and in chips."""

import asyncio
from contextlib import suppress

from croupier.client.bots.context import TRY_AGAIN_S, BotContext
from croupier.client.bots.turns import TurnTaker
from croupier.client.connection import Unanswered
from croupier.client.player import Player
from croupier.client.seat import Seat
from croupier.client.stakes import usual_buy_in_cents
from croupier.client.tables import Tables
from croupier.client.terminal import Terminal
from croupier.games.registry import game_of
from croupier.refusals import Refused
from croupier.runtime.cancellation import within
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.table_pb2 import TABLE_STATUS_DRAINING, TABLE_STATUS_OPEN

_REBUY_BELOW_STAKES = 20


class Bot:
    def __init__(
        self, context: BotContext, terminal: Terminal, table_id: str, key: str, player: Player
    ) -> None:
        self.table_id, self.key, self.player = table_id, key, player
        self.seat: Seat | None = None
        self._context, self._terminal = context, terminal
        self._tables = Tables(terminal.dealers.as_bearer(player))
        self._seat_needs_attention = asyncio.Event()
        self._stopping = asyncio.Event()
        self._turns: TurnTaker | None = None
        self._low_cents = 0

    async def sit(self) -> Seat:
        failure = self.seat.failure if self.seat else None
        if failure and not isinstance(failure, Refused | Unanswered):
            raise failure
        if self.seat is None or self.seat.has_left or self.seat.failure:
            self.seat = await self._terminal.sit(self.table_id, self.player, post_blind=True)
            self._context.counts.count_hands_at(self.seat.table)
        return self.seat

    async def buy_chips(self, seat: Seat) -> None:
        settings = seat.table.settings
        full_cents = usual_buy_in_cents(settings)
        stake_cents = game_of(settings).base_stake_cents(settings)
        self._low_cents = min(_REBUY_BELOW_STAKES * stake_cents, full_cents)
        if seat.stack_cents >= self._low_cents:
            return
        least_cents = seat.buy_in_range_cents[0] if not seat.stack_cents else 0
        amount_cents = max(full_cents - seat.stack_cents, least_cents)
        try:
            await seat.buy_chips(amount_cents)
        except Refused as refused:
            if refused.reason != "INSUFFICIENT_FUNDS":
                raise
            await self._context.fund(self.key, amount_cents)
            await seat.buy_chips(amount_cents)

    async def play(self) -> None:
        """Plays until the bot is stopped, and then cashes out."""
        while not self._stopping.is_set():
            self._seat_needs_attention.clear()
            try:
                seat = await self.sit()
                self._take_turns(seat)
                await self._maintain_seat(seat)
            except (Refused, Unanswered):
                # The table may be closed, full or frozen, or the stack may just have grown.
                await self._wait_for_room()
            else:
                await self._seat_needs_attention.wait()
        await self._leave()

    def stop(self) -> None:
        """Has the bot finish its hand without pausing to think, and then leave."""
        self._stopping.set()
        self._seat_needs_attention.set()
        if self._turns:
            self._turns.stop_thinking()

    async def _leave(self) -> None:
        if not (seat := self.seat):
            return
        turns = self._take_turns(seat)
        # Answer only while holding cards. Any other turn is for a new round's bets, which the table
        # passes for a player who is leaving.
        seat.on_turn(lambda turn: turns.answer(turn) if seat.cards else None)
        await seat.ask_to_leave(finish_hand=True)
        await seat.until(lambda: seat.has_left)

    async def _maintain_seat(self, seat: Seat) -> None:
        if seat.table.status == TABLE_STATUS_DRAINING or seat.leaving:
            await self._leave()
            return
        if seat.sitting_out:
            await seat.sit_in(post_blind=True)
        if not seat.stack_cents:
            await seat.refresh()
        await self.buy_chips(seat)

    async def _wait_for_room(self) -> None:
        """Polls until the table has room. Retrying `sit` would fill the journal with refusals."""
        while not self._stopping.is_set():
            with suppress(TimeoutError):
                await within(self._stopping.wait(), TRY_AGAIN_S)
                return
            with suppress(Refused, Unanswered):
                if _has_room(await self._tables.get(self.table_id)):
                    return

    def _take_turns(self, seat: Seat) -> TurnTaker:
        if self._turns and seat is self._turns.seat:
            return self._turns

        def check_seat() -> None:
            is_short = seat.stack_cents < self._low_cents
            is_over = seat.failure or seat.table.status == TABLE_STATUS_DRAINING
            if is_short or is_over or seat.sitting_out:
                self._seat_needs_attention.set()

        seat.on_change = check_seat
        self._turns = TurnTaker(self._context, seat, self._tables)
        return self._turns


def _has_room(update: TableUpdate) -> bool:
    view = update.view
    if update.own:
        return not view.frozen
    is_full = len(view.sittings) >= view.settings.seats
    return view.status == TABLE_STATUS_OPEN and not (view.frozen or is_full)
