"""One player's entry in a tournament, as their terminal follows it from table to table."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from itertools import count

from croupier.client.player import Player
from croupier.client.retries import pause_s
from croupier.client.seat import Seat
from croupier.client.terminal import Terminal
from croupier.client.tournaments import Tournaments
from croupier.refusals import Refused
from croupier.tournaments.reasons import TournamentReason
from croupier.v1.action_pb2 import Turn
from croupier.v1.tournament_service_pb2 import TournamentStanding, TournamentSummary


class TournamentEntry:
    def __init__(
        self, terminal: Terminal, tournament_id: str, player: Player | None = None
    ) -> None:
        """For the terminal's own bearer by default. It also finds an entry that was made before."""
        self.tournament_id, self.player = tournament_id, player or terminal.dealers.bearer
        # The player's other calls, such as `rebuy` and `answer_deal`.
        self.calls = Tournaments(terminal.dealers.as_bearer(self.player))
        self.number = 0  # 0 until it is known
        self.seat: Seat | None = None  # the latest
        self._terminal = terminal

    async def register(self, *, request_id: str = "") -> None:
        """Pays for an entry or a re-entry. A player who is still in pays nothing."""
        try:
            number = await self.calls.register(self.tournament_id, request_id=request_id)
        except Refused as refused:
            if refused.reason != TournamentReason.ALREADY_ENTERED:
                raise
            number = int(refused.metadata["entry"])
        if number != self.number:
            self.number, self.seat = number, None

    def watch(self) -> AsyncGenerator[TournamentSummary, None]:
        """The tournament and the player's part in it, now and as they change."""
        return self.calls.watch(self.tournament_id)

    async def turns(self) -> AsyncIterator[tuple[Seat, Turn]]:
        """Yields each of the player's turns with the seat to answer it from, until they are out."""
        async for seat in self.seats():
            async for turn in seat.turns():
                yield seat, turn

    async def seats(self) -> AsyncIterator[Seat]:
        """Yields the player's first seat, and a new one after each move, until they are out."""
        while seat := await self.next_seat():
            yield seat
            await _until_left(seat)

    async def next_seat(self, table_id: str = "") -> Seat | None:
        """The seat that the player has, or else waits for one. None if they are not in, or out.

        A caller who knows their table can save a call by naming it.
        """
        if seat := self.seat:
            if not (seat.has_left or seat.failure):
                return seat
            if seat.cash_out_cents is not None and not seat.moving_to:
                return None
            table_id = seat.moving_to
        # The player may be moved again, or go out, before the table is reached.
        for failures in count():
            if not (table_id := (self.number and table_id) or await self._wait_for_table()):
                break
            if seat := await self._terminal.find_seat(table_id, self.number, self.player):
                self.seat = seat
                return seat
            table_id = ""
            await asyncio.sleep(pause_s(failures, first_at_once=True))
        return None

    async def result(self) -> TournamentStanding:
        """Waits for the player's place. It is 0 if they were not in, or everything was refunded."""
        async with aclosing(self.watch()) as summaries:
            async for summary in summaries:
                if summary.own.standing.place or not summary.own.standing.entry:
                    break
        return summary.own.standing

    async def _wait_for_table(self) -> str:
        async with aclosing(self.watch()) as summaries:
            async for summary in summaries:
                standing = summary.own.standing
                if summary.view.ended or not standing.rank:
                    break
                if standing.table_id:
                    self.number = standing.entry
                    return standing.table_id
        return ""


async def _until_left(seat: Seat) -> None:
    await seat.until(lambda: seat.has_left)
