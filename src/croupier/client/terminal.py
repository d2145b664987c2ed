"""A terminal: any number of players and tables, on one stream to each dealer."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Self

from croupier.client.connection import Unanswered
from croupier.client.dealers import Dealers
from croupier.client.player import Player
from croupier.client.receipt_recorder import record_receipts
from croupier.client.seat import Seat
from croupier.client.table import Table
from croupier.client.tables import Tables
from croupier.client.transport.play_stream import PlayStream
from croupier.client.transport.table_route import PendingCommand, TableRoute
from croupier.refusals import Refused
from croupier.v1.dealer_pb2 import Command, PlayResponse, SitRequest

_FIND_DEALERS_EVERY_S = 60


class Terminal:
    """Seats players and follows tables. It reconnects, resumes and retries while it is open."""

    def __init__(
        self, dealers: Dealers, *, snapshots: bool = True, patience_s: float | None = 60.0
    ) -> None:
        """`patience_s` is how long a command waits before it raises `Unanswered`.

        With `snapshots` off, updates hold only events and turns, which costs both ends far less.
        Then a table's `view` goes stale, and seats keep no fair-deal receipts.
        """
        self.dealers, self.snapshots, self.patience_s = dealers, snapshots, patience_s
        self.pending_commands: dict[str, PendingCommand] = {}
        self.new_id: Callable[[], str] = map(
            f"{secrets.token_urlsafe(6)}{{:x}}".format, count()
        ).__next__
        self._routes: dict[str, TableRoute] = {}
        self._streams: dict[str, PlayStream] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._tasks.add(asyncio.create_task(self._find_dealers()))
        return self

    async def __aexit__(self, *exception: object) -> None:
        """Closes every stream. Players stay seated until the table's clocks cash them out."""
        for route in list(self._routes.values()):
            route.close(Unanswered("The terminal is closed"))
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def watch(self, table_id: str) -> Table:
        """Follows a table until `unwatch`, from the moment its first snapshot is in."""
        route = self._route_to(table_id)
        route.hold(None)
        try:
            async with route.time_limit():
                await route.table.until(lambda: route.table.version)
        except BaseException:
            route.release(None)
            raise
        return route.table

    def unwatch(self, table_id: str) -> None:
        if route := self._routes.get(table_id):
            route.release(None)

    async def sit(
        self,
        table_id: str,
        player: Player | None = None,
        *,
        buy_in_cents: int = 0,
        seat: int = 0,
        wait: bool = False,
        post_blind: bool = False,
    ) -> Seat:
        """Seats the player, by default the terminal's own bearer, or finds the seat that they have.

        With `wait`, a full table puts them on its waiting list. `buy_in_cents` waits for the seat,
        and buys chips if they have none; if that is refused, they get up again.
        """
        player = player or self.dealers.bearer
        route = self._route_to(table_id)
        request = SitRequest(table_id=table_id, seat=seat, wait=wait, post_blind=post_blind)
        request.plays_physical_cards = self.dealers.physical_cards
        taken = await Seat.take(route, player, Command(token=player.token, sit=request))
        if self.snapshots:
            record_receipts(taken)
        if buy_in_cents and not taken.stack_cents:
            await taken.until(lambda: taken.number or taken.has_left)
            try:
                await taken.buy_chips(buy_in_cents)
            except Refused:
                await taken.leave()
                raise
        return taken

    async def find_seat(self, table_id: str, entry: int, player: Player) -> Seat | None:
        """An entry's seat at a tournament's table. `TournamentEntry` follows it from there on."""
        return await Seat.find(self._route_to(table_id), player, entry)

    def stream_for(self, table_id: str) -> PlayStream:
        """The stream to the table's dealer, which is opened if there is none."""
        channel = self.dealers.channel_for(table_id)
        if channel.address not in self._streams:
            stream = self._streams[channel.address] = PlayStream(
                self.dealers, channel, self._note_silence
            )
            task = asyncio.create_task(self._run_stream(stream))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return self._streams[channel.address]

    def drop(self, table_id: str) -> None:
        """Forgets a table's route, which has closed."""
        del self._routes[table_id]

    def _route_to(self, table_id: str) -> TableRoute:
        if table_id not in self._routes:
            self._routes[table_id] = TableRoute(self, table_id)
            self._routes[table_id].attach()
        return self._routes[table_id]

    async def _run_stream(self, stream: PlayStream) -> None:
        try:
            loss = await stream.run(self._take_frame)
        except Exception as failure:
            # A final refusal, or a fault in a callback: whoever waits on these tables is told.
            for route in self._remove_stream(stream):
                route.close(failure)
        else:
            for route in self._remove_stream(stream):
                route.detach(loss)
                route.attach()

    def _remove_stream(self, stream: PlayStream) -> list[TableRoute]:
        del self._streams[stream.channel.address]
        return self._routes_on(stream)

    def _routes_on(self, stream: PlayStream) -> list[TableRoute]:
        return [route for route in self._routes.values() if route.stream is stream]

    def _note_silence(self, stream: PlayStream, is_silent: bool) -> None:
        for route in self._routes_on(stream):
            route.note_silence(stream, is_silent)

    def _take_frame(self, stream: PlayStream, frame: PlayResponse) -> None:
        routes, pending_commands = self._routes, self.pending_commands
        for update in frame.updates[:]:
            if route := routes.get(update.table_id):
                route.take_update(stream, update)
        for answer in frame.answers[:]:
            if pending := pending_commands.get(answer.request_id):
                pending.route.take_answer(stream, pending, answer)
        if ended := frame.ended_sessions:
            for route in self._routes_on(stream):
                route.recheck_tokens(ended)

    async def _find_dealers(self) -> None:
        while True:
            # A failure is ignored here, because the streams meet the same one and report it.
            with suppress(Refused, Unanswered):
                await Tables(self.dealers).find_dealers()
            await asyncio.sleep(_FIND_DEALERS_EVERY_S)
