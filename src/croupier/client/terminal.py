"""A terminal: any number of players and tables, on one stream to each dealer."""

import asyncio
import secrets
from contextlib import suppress
from itertools import count
from typing import Self

from croupier.client.connection import Unanswered
from croupier.client.dealers import Dealers
from croupier.client.player import Player
from croupier.client.receipts import ReceiptKeeper
from croupier.client.seat import Seat
from croupier.client.table import Table
from croupier.client.tables import Tables
from croupier.client.transport.play_stream import PlayStream
from croupier.client.transport.table_route import PendingCommand, TableRoute
from croupier.refusals import Refused
from croupier.v1.dealer_pb2 import Command, PlayResponse, SitRequest

_FIND_DEALERS_EVERY_S = 60


class Terminal:
    """It reconnects, resumes and retries by itself, for as long as it is open."""

    def __init__(
        self, dealers: Dealers, *, snapshots: bool = True, patience_s: float | None = 60.0
    ) -> None:
        """`patience_s` is how long a command waits before it raises `Unanswered`.

        With `snapshots` off, updates hold only events and turns, which costs both ends far less.
        Then a table's `view` goes stale, and seats keep no fair-deal receipts.
        """
        self.dealers, self.snapshots, self.patience_s = dealers, snapshots, patience_s
        self.errands: dict[str, PendingCommand] = {}
        self.new_id = map(f"{secrets.token_urlsafe(6)}{{:x}}".format, count()).__next__
        self._routes: dict[str, TableRoute] = {}
        self._links: dict[str, PlayStream] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._tasks.add(asyncio.create_task(self._find_dealers()))
        return self

    async def __aexit__(self, *exception: object) -> None:
        """Players who are still seated stay so, until the table's clocks cash them out."""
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
            async with route.patiently():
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
        taken = await Seat.take(route, player, Command(token=player.token, sit=request))
        if self.snapshots and taken.table.settings.HasField("grand_prix"):
            taken.table.listeners.append(ReceiptKeeper(taken))
        if buy_in_cents and not taken.stack_cents:
            await taken.until(lambda: taken.number or taken.has_left)
            try:
                await taken.buy_chips(buy_in_cents)
            except Refused:
                await taken.leave()
                raise
        return taken

    def link_for(self, table_id: str) -> PlayStream:
        line = self.dealers.channel_for(table_id)
        if line.address not in self._links:
            link = self._links[line.address] = PlayStream(self.dealers, line, self._note_silence)
            task = asyncio.create_task(self._keep(link))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return self._links[line.address]

    def drop(self, route: TableRoute) -> None:
        del self._routes[route.table.id]

    def _route_to(self, table_id: str) -> TableRoute:
        if table_id not in self._routes:
            self._routes[table_id] = TableRoute(self, table_id)
            self._routes[table_id].attach()
        return self._routes[table_id]

    async def _keep(self, link: PlayStream) -> None:
        try:
            loss = await link.carry(self._take_frame)
        except Exception as failure:
            # A final refusal, or a fault in a callback: whoever waits on these tables is told.
            for route in self._retire(link):
                route.close(failure)
        else:
            for route in self._retire(link):
                route.detach(loss)
                route.attach()

    def _retire(self, link: PlayStream) -> list[TableRoute]:
        del self._links[link.line.address]
        return self._routes_on(link)

    def _routes_on(self, link: PlayStream) -> list[TableRoute]:
        return [route for route in self._routes.values() if route.link is link]

    def _note_silence(self, link: PlayStream, is_silent: bool) -> None:
        for route in self._routes_on(link):
            route.note_silence(link, is_silent)

    def _take_frame(self, link: PlayStream, frame: PlayResponse) -> None:
        routes, errands = self._routes, self.errands
        for update in frame.updates[:]:
            if route := routes.get(update.table_id):
                route.take_update(link, update)
        for answer in frame.answers[:]:
            if errand := errands.get(answer.request_id):
                errand.route.take_answer(link, errand, answer)
        if ended := frame.ended_sessions:
            for route in self._routes_on(link):
                route.doubt_tokens(ended)

    async def _find_dealers(self) -> None:
        while True:
            # Whatever is wrong, the streams meet it too, and report it.
            with suppress(Refused, Unanswered):
                await Tables(self.dealers).find_dealers()
            await asyncio.sleep(_FIND_DEALERS_EVERY_S)
