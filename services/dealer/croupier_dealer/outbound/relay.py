"""Publishes the tables' committed events on the bus, in order and at least once.

The relay keeps its place in the stream itself: a marker, which says up to where a log has been
published. The bus deletes a stream with a hole in it, so a marker that survives a fault proves all
that came before it. After any trouble the relay reads the markers again and goes on from there, out
of the journal.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import dropwhile, groupby
from operator import attrgetter
from typing import NoReturn

import psycopg
from prometheus_client import Counter, Gauge

from croupier.bus import (
    MARKER_PREFIX,
    TABLE_PREFIX,
    Bus,
    BusError,
    BusFull,
    Message,
    Outage,
    Publisher,
)
from croupier.journal import TABLE_LOGS, Entry
from croupier.runtime.security.identity import now_ms
from croupier_dealer.outbound.retention import Reader, last_expired

# Of one log: the most that is held in memory, read at once or published at once.
BATCH_ENTRIES = 1_000
# Each batch costs a few round trips, so a busy floor lets events gather.
GATHER_SECONDS = 0.1
MARK_SECONDS = 1.0
IDLE_CHECK_SECONDS = 2.0
FLUSH_SECONDS = 2.0

PUBLISHED = Counter("croupier_relay_published", "Table events that the bus has stored")
LAG = Gauge("croupier_relay_lag_entries", "Committed entries that the relay has yet to pass")
CONNECTED = Gauge("croupier_relay_connected", "1 while the relay can publish")
REFUSED = Gauge("croupier_relay_refused", "1 while the bus refuses messages, as a full store does")


@dataclass(slots=True)
class _Feed:
    """One log on its way to the bus."""

    log: str
    committed: int
    published: int
    # The connection through which `published` was learnt. Any other must read the marker first.
    outlet: Publisher | None = None
    unmarked: Entry | None = None
    offered: deque[Entry] = field(default_factory=lambda: deque(maxlen=BATCH_ENTRIES))

    def take_offered(self) -> list[Entry]:
        """The next entries, unless some of them are missing from memory."""
        entries = list(dropwhile(lambda entry: entry.position <= self.published, self.offered))
        self.offered.clear()
        return entries if entries and entries[-1].position == self.published + len(entries) else []


class Relay:
    def __init__(
        self,
        journal: Reader,
        bus: Bus,
        now_ms: Callable[[], int] = now_ms,
    ) -> None:
        self._journal = journal
        self._bus = bus
        self._now_ms = now_ms
        self._feeds: dict[str, _Feed] = {}
        self._woken = asyncio.Event()
        self._turn = asyncio.Lock()
        # Of all logs together. After a refusal it grows from 1, so that a little room is of use.
        self._most_entries = BATCH_ENTRIES * len(TABLE_LOGS)

    @property
    def lag(self) -> int:
        return sum(max(feed.committed - feed.published, 0) for feed in list(self._feeds.values()))

    def follow(self, log: str, head_position: int) -> None:
        self._feeds[log] = _Feed(log, committed=head_position, published=head_position)
        self._woken.set()

    def drop(self, log: str) -> None:
        self._feeds.pop(log, None)

    def offer(self, entries: Iterable[Entry]) -> None:
        """Takes the entries of a commit, which saves reading them back."""
        for log, in_log in groupby(entries, attrgetter("log")):
            if feed := self._feeds.get(log):
                feed.offered.extend(in_log)
                feed.committed = feed.offered[-1].position
        self._woken.set()

    async def run(self) -> NoReturn:
        LAG.set_function(lambda: self.lag)
        outage = Outage("relay")
        while True:
            try:
                async with self._bus.open() as outlet:
                    await self._keep_publishing(outlet, outage)
            except (BusError, psycopg.OperationalError) as error:
                CONNECTED.set(0)
                REFUSED.set(0)
                await outage.wait_out(error)

    async def flush(self) -> None:
        """For a clean stop. Whatever it cannot publish in time, the log's next writer will."""
        with suppress(BusError, psycopg.OperationalError, TimeoutError):
            async with asyncio.timeout(FLUSH_SECONDS), self._turn, self._bus.open() as outlet:
                await self._publish_next(outlet)
                while self.lag:
                    await self._publish_next(outlet)
                await self._mark(outlet)

    async def _keep_publishing(self, outlet: Publisher, outage: Outage) -> NoReturn:
        clock = asyncio.get_running_loop().time
        mark_at = clock()
        while True:
            self._woken.clear()
            try:
                async with self._turn:
                    await self._publish_next(outlet)
                    if clock() >= mark_at:
                        await self._mark(outlet)
                        mark_at = clock() + MARK_SECONDS
            except BusFull as error:
                # A new outlet would go back to the markers, which a full stream does not store.
                self._most_entries = 1
                CONNECTED.set(0)
                REFUSED.set(1)
                await outage.wait_out(error)
                continue
            CONNECTED.set(1)
            REFUSED.set(0)
            outage.end()
            await self._rest()

    async def _rest(self) -> None:
        if self.lag < BATCH_ENTRIES:
            await asyncio.sleep(GATHER_SECONDS)
        if not self.lag:
            with suppress(TimeoutError):
                async with asyncio.timeout(IDLE_CHECK_SECONDS):
                    await self._woken.wait()

    async def _publish_next(self, outlet: Publisher) -> None:
        feeds = list(self._feeds.values())
        await self._resume([feed for feed in feeds if feed.outlet is not outlet], outlet)
        batches, room = [], self._most_entries
        for feed in feeds:
            batches.append((feed, entries := await self._next(feed, min(room, BATCH_ENTRIES))))
            room -= len(entries)
        messages = [
            (f"{TABLE_PREFIX}.{stream}.{kind}", f"{log}:{position}", body)
            for _, entries in batches
            for log, position, stream, _, kind, _, _, body, _, _ in entries
            if stream != log
        ]
        await self._publish(outlet, messages)
        PUBLISHED.inc(len(messages))
        for feed, entries in batches:
            if entries:
                feed.published, feed.unmarked = entries[-1].position, entries[-1]
        self._most_entries = min(2 * self._most_entries, BATCH_ENTRIES * len(TABLE_LOGS))

    async def _resume(self, feeds: list[_Feed], outlet: Publisher) -> None:
        """Learns how much of each log the stream holds."""
        # All markers come first, so that the lag is right even if the stream is full.
        for feed in feeds:
            feed.published = await self._marked_position(feed.log, outlet)
        for feed in feeds:
            if not feed.published:
                # Either clock may be wrong, so an entry has expired only if both say so.
                early_ms, late_ms = sorted((self._now_ms(), await outlet.now_ms()))
                kept_ms = range(early_ms - self._bus.retention_ms, late_ms + 1)
                feed.published = await last_expired(
                    self._journal, feed.log, feed.committed, kept_ms
                )
            feed.outlet, feed.unmarked = outlet, None

    async def _next(self, feed: _Feed, limit: int) -> list[Entry]:
        if feed.published >= feed.committed or not limit:
            return []
        offered = feed.take_offered()[:limit]
        return offered or await self._journal.read(feed.log, feed.published, limit)

    async def _mark(self, outlet: Publisher) -> None:
        feeds = [feed for feed in self._feeds.values() if feed.outlet is outlet]
        if markers := [_marker(feed.unmarked) for feed in feeds if feed.unmarked]:
            await self._publish(outlet, markers)
        for feed in feeds:
            feed.unmarked = None

    async def _publish(self, outlet: Publisher, messages: list[Message]) -> None:
        if messages:
            await outlet.publish(messages, alone=len(self._feeds) == len(TABLE_LOGS))
        else:
            await outlet.check()

    async def _marked_position(self, log: str, outlet: Publisher) -> int:
        marker = await outlet.last(f"{MARKER_PREFIX}.{log}")
        if not marker:
            return 0
        position = int.from_bytes(marker[:8], "big", signed=True)
        entries = await self._journal.read(log, max(position - 1, 0), 1)
        # A marker of another history, such as the one before a restore, proves nothing.
        return position if entries and _marker(entries[0])[2] == marker else 0


def _marker(entry: Entry) -> Message:
    return (
        f"{MARKER_PREFIX}.{entry.log}",
        f"marker:{entry.log}:{entry.position}",
        entry.position.to_bytes(8, "big") + entry.hash,
    )
