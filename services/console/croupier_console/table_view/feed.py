"""One watch of a table for all the players who look at it.

A feed is a Play stream that shows the dealer each of its players' tokens. So the dealer still
decides who sees which cards, and counts each player as present. A feed carries only one token for
each player, and what the dealer sends for that player goes only to pages opened with that token.

A stream cannot take a token back. So the feed opens a new stream whenever a page comes or goes,
and resumes from the version that it has.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import structlog

from croupier.client.connection import Unanswered
from croupier.client.dealers import Dealers
from croupier.client.tables import Tables
from croupier.client.transport.play_stream import PlayStream
from croupier.refusals import Refused
from croupier.v1.dealer_pb2 import (
    Command,
    PlayResponse,
    ShowTokenRequest,
    TableUpdate,
    WatchRequest,
)
from croupier_console.i18n import Translator
from croupier_console.table_view.nicknames import follow_nicknames
from croupier_console.table_view.public_drawing import PublicDrawing
from croupier_console.table_view.state import EVENTS_BACK, REDRAW_S, TableViewState
from croupier_console.table_view.viewer import Viewer
from croupier_console.tasks import first_of

log = structlog.get_logger()

# More pages than this at one table get another feed, so that opening a stream stays cheap.
MAX_PAGES_PER_FEED = 50
_WATCH = "watch"


class Subscription:
    """One page's share of a feed."""

    def __init__(self, feed: "TableFeed", player_id: str, token: str, viewer: Viewer) -> None:
        self.feed, self.player_id, self.token, self.viewer = feed, player_id, token, viewer
        self.is_over = False
        self.woken = asyncio.Event()

    async def hear(self) -> bool:
        """Waits until the dealer sends a change or a heartbeat. False once it will send no more."""
        await self.woken.wait()
        self.woken.clear()
        return not self.is_over

    def end(self) -> None:
        self.is_over = True
        self.woken.set()


class TableFeed:
    def __init__(self, dealers: Dealers, table_id: str) -> None:
        self.state = TableViewState()
        self.subscriptions: list[Subscription] = []
        self._dealers, self._table_id = dealers, table_id
        # Those whose tokens the open stream has shown.
        self._served: list[Subscription] = []
        self._outdated, self._has_snapshot = asyncio.Event(), asyncio.Event()
        # News that comes too soon after the last is held back until `_redraw_at`.
        self._redraw_at = 0.0
        self._held: asyncio.TimerHandle | None = None
        self._drawings: dict[Translator, PublicDrawing] = {}
        self.task = asyncio.create_task(self._run())

    def drawing(self, t: Translator) -> PublicDrawing:
        """The table as it is now. It is drawn once for all the pages in a language."""
        if t not in self._drawings:
            self._drawings[t] = PublicDrawing(self.state, t)
        return self._drawings[t]

    def has_room_for(self, player_id: str, token: str) -> bool:
        return (
            not self.task.done()
            and len(self.subscriptions) < MAX_PAGES_PER_FEED
            and all(
                each.token == token for each in self.subscriptions if each.player_id == player_id
            )
        )

    def add(self, subscription: Subscription) -> None:
        self.subscriptions.append(subscription)
        self._outdated.set()

    def remove(self, subscription: Subscription) -> None:
        if not subscription.is_over:
            subscription.end()
            self.subscriptions.remove(subscription)
            self._outdated.set()

    async def _run(self) -> None:
        """Serves the pages until the watch ends. They end with it, and their browsers retry."""
        try:
            with suppress(Unanswered, _WatchEnded):
                while self.subscriptions:
                    bearer = self.subscriptions[0]
                    try:
                        await self._serve(self._dealers.as_bearer(bearer.token))
                    except Refused:
                        self.remove(bearer)
        except Exception:
            log.exception("a table's feed failed", table=self._table_id)
        finally:
            for subscription in self.subscriptions:
                subscription.end()
            # They refer back to the feed, and an old cycle waits long to be collected.
            self.subscriptions, self._served = [], []

    async def _serve(self, dealers: Dealers) -> None:
        """Runs one stream, until the pages change."""
        version = self.state.update.version
        if not version:
            # This call also finds the table's dealer, which `channel_for` then knows.
            version = max(0, (await Tables(dealers).get(self._table_id)).version - EVENTS_BACK)
        self._outdated.clear()
        self._has_snapshot.clear()
        self._served = list(self.subscriptions)
        # The stream's own token speaks for its player too, so that must be one of those served.
        if not any(each.token == dealers.bearer.token for each in self._served):
            return
        silent = asyncio.Event()
        stream = PlayStream(dealers, dealers.channel_for(self._table_id), lambda *_: silent.set())
        for place, each in enumerate(self._served):
            stream.send(
                Command(token=each.token, show_token=ShowTokenRequest(request_id=str(place)))
            )
        watch = WatchRequest(
            request_id=_WATCH, table_id=self._table_id, after_version=version, always_snapshot=True
        )
        stream.send(Command(watch=watch))

        async def listen() -> None:
            await first_of(stream.run(self._take), silent.wait())
            raise _WatchEnded

        async def outdated() -> None:
            # Waits for a snapshot first, so that pages that keep coming cannot starve the others.
            await self._has_snapshot.wait()
            await self._outdated.wait()

        nicknames = follow_nicknames(dealers, self._table_id, self.state, self._rename)
        await first_of(listen(), outdated(), nicknames)

    def _take(self, _: PlayStream, frame: PlayResponse) -> None:
        for answer in frame.answers:
            if answer.HasField("refusal"):
                if answer.request_id == _WATCH:
                    raise _WatchEnded
                self.remove(self._served[int(answer.request_id)])
        for update in frame.updates:
            if update.HasField("ended"):
                raise _WatchEnded
            self._apply(update)
        if frame.updates:
            self._tell()
        elif not self._held:
            # A heartbeat starts no pause, which would delay the next action.
            self._wake_pages()

    def _rename(self) -> None:
        self._drawings.clear()
        self._tell()

    def _apply(self, update: TableUpdate) -> None:
        by_player = defaultdict(list)
        for own in update.own:
            by_player[own.player_id].append(own)
        self.state.apply_public(update)
        for each in self._served:
            each.viewer.note(self.state.sittings, by_player[each.player_id])
        self._drawings.clear()
        self._has_snapshot.set()

    def _tell(self) -> None:
        if self._held:
            return
        if (wait_s := self._redraw_at - time.monotonic()) > 0:
            self._held = asyncio.get_running_loop().call_later(wait_s, self._redraw)
        else:
            self._redraw()

    def _redraw(self) -> None:
        self._held = None
        # Otherwise the snapshot that is on its way will be the news.
        if self._has_snapshot.is_set():
            self._redraw_at = time.monotonic() + REDRAW_S
            self._wake_pages()

    def _wake_pages(self) -> None:
        if self._has_snapshot.is_set():
            for each in self._served:
                each.woken.set()


class _WatchEnded(Exception):
    """The dealer ended or refused the watch, was lost, or has gone silent."""


class TableFeeds:
    def __init__(self, dealers: Dealers) -> None:
        self._dealers = dealers
        self._feeds: dict[str, list[TableFeed]] = {}

    @contextmanager
    def subscribe(
        self, table_id: str, player_id: str, token: str, viewer: Viewer
    ) -> Iterator[Subscription]:
        feeds = self._feeds.setdefault(table_id, [])
        feed = next((each for each in feeds if each.has_room_for(player_id, token)), None)
        if feed is None:
            feeds.append(feed := TableFeed(self._dealers, table_id))
            feed.task.add_done_callback(partial(self._forget, table_id, feed))
        feed.add(subscription := Subscription(feed, player_id, token, viewer))
        try:
            yield subscription
        finally:
            feed.remove(subscription)

    def _forget(self, table_id: str, feed: TableFeed, _: object) -> None:
        self._feeds[table_id].remove(feed)
        if not self._feeds[table_id]:
            del self._feeds[table_id]
