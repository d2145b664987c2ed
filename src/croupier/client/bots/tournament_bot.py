"""One bot in a tournament: it follows its moves, comes back after a time-out, and rebuys."""

import asyncio
from contextlib import suppress

from croupier.client.bots.context import TRY_AGAIN_S, BotContext
from croupier.client.bots.turns import TurnTaker
from croupier.client.connection import Unanswered
from croupier.client.player import Player
from croupier.client.seat import Seat
from croupier.client.tables import Tables
from croupier.client.terminal import Terminal
from croupier.client.tournament_entry import TournamentEntry
from croupier.refusals import Refused
from croupier.tournaments.reasons import TournamentReason
from croupier.v1.tournament_service_pb2 import TournamentView

MOST_REBUYS = 2


class TournamentBot:
    def __init__(
        self, context: BotContext, terminal: Terminal, view: TournamentView, player: Player
    ) -> None:
        self.entry = TournamentEntry(terminal, view.tournament_id, player)
        self.was_seated = asyncio.Event()
        self._context, self._tables = context, Tables(terminal.dealers.as_bearer(player))
        self._may_rebuy, self._rebuys = bool(view.settings.rebuy_level), 0
        self._seat_needs_attention = asyncio.Event()
        self._is_stopping = False

    async def register(self) -> None:
        """Tries until the outcome is known, since an event that lacks one bot never starts."""
        while True:
            try:
                return await self.entry.register()
            except Refused as refused:
                if refused.reason != TournamentReason.PURCHASE_PENDING:
                    raise
            except Unanswered:
                if self._is_stopping:
                    raise
            await asyncio.sleep(TRY_AGAIN_S)

    async def play(self, table_id: str) -> None:
        """Plays until it is out, or is stopped. `table_id` is its table, if that is known."""
        while not self._is_stopping:
            try:
                seat = await self.entry.next_seat(table_id)
            except (Refused, Unanswered):
                await asyncio.sleep(TRY_AGAIN_S)
                continue
            self.was_seated.set()
            if seat is None:
                return
            await self._play_at(seat)

    def stop(self) -> None:
        """Has the bot sit out, so that nobody waits for its clock."""
        self._is_stopping = True
        self._seat_needs_attention.set()

    async def _play_at(self, seat: Seat) -> None:
        def check_seat() -> None:
            if seat.failure or seat.sitting_out or not seat.stack_cents:
                self._seat_needs_attention.set()

        seat.on_change = check_seat
        self._context.counts.count_hands_at(seat.table)
        turns = TurnTaker(self._context, seat, self._tables)
        while not (seat.has_left or seat.failure or self._is_stopping):
            self._seat_needs_attention.clear()
            try:
                await self._maintain(seat)
            except (Refused, Unanswered):
                # The tournament may be paused, or the bot barred.
                await asyncio.sleep(TRY_AGAIN_S)
            else:
                await self._seat_needs_attention.wait()
        if seat.failure and not isinstance(seat.failure, Refused | Unanswered):
            raise seat.failure
        if self._is_stopping:
            turns.stop_thinking()
            with suppress(Refused, Unanswered):
                await seat.sit_out()

    async def _maintain(self, seat: Seat) -> None:
        if seat.sitting_out:
            await seat.sit_in()
        if self._may_rebuy and not (seat.stack_cents or seat.has_left):
            calls, own_id = self.entry.calls, self.entry.tournament_id
            # A refusal means that the rebuys have ended.
            with suppress(Refused):
                if self._rebuys < MOST_REBUYS:
                    await calls.rebuy(own_id)
                    self._rebuys += 1
                    await seat.refresh()
                else:
                    await calls.decline_rebuy(own_id)
