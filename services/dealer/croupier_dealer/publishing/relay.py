"""Publishes the tables' committed events on the bus, in order and at least once.

The relay keeps its place in the stream itself: a marker, which says up to where a log has been
published. The bus deletes a stream with a hole in it, so a marker that survives a fault proves all
that came before it. After any trouble the relay reads the markers again and goes on from there, out
of the journal.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, NoReturn, Self

import psycopg
from prometheus_client import Counter, Gauge

from croupier.bus import (
    MARKER_PREFIX,
    Bus,
    BusError,
    BusFull,
    BusOutage,
    Message,
    Publisher,
    subject_of,
)
from croupier.bus.markers import decode_marker, encode_marker
from croupier.journal import TABLE_LOGS, ArchiveError, Entry
from croupier.runtime.wall_clock import now_ms
from croupier_dealer.publishing.retention import Reader, last_expired
from croupier_dealer.publishing.traces import UnpublishedTraces

# Of one log: the most that is read or published at once.
BATCH_ENTRIES = 1_000
# How many such batches wait in memory. A large tournament puts a whole floor's load on one log.
_HELD_BATCHES = 4
# How long events gather between batches, since each batch costs a few round trips.
GATHER_SECONDS = 0.1
MARK_SECONDS = 1.0
IDLE_CHECK_SECONDS = 2.0
FLUSH_SECONDS = 2.0

PUBLISHED = Counter("croupier_relay_published", "Table events that the bus has stored")
LAG = Gauge("croupier_relay_lag_entries", "Committed entries that the relay has yet to pass")
CONNECTED = Gauge("croupier_relay_connected", "1 while the relay can publish")
REFUSED = Gauge("croupier_relay_refused", "1 while the bus refuses messages, as a full store does")


class _Run(NamedTuple):
    """The messages of a log's entries, from the one after a position to the last."""

    after: int
    last: Entry
    messages: list[Message]

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Self:
        messages = [
            (subject_of(stream, kind), f"{log}:{position}", body)
            for log, position, stream, _, kind, _, _, body, _, _ in entries
            if stream != log
        ]
        return cls(entries[0].position - 1, entries[-1], messages)


@dataclass(slots=True)
class _LogCursor:
    """How far one log has been committed and published."""

    log: str
    committed: int
    published: int
    # The connection through which `published` was learnt. Any other must read the marker first.
    publisher: Publisher | None = None
    unmarked: Entry | None = None
    offered: deque[_Run] = field(default_factory=deque)

    def offer(self, run: _Run) -> None:
        self.offered.append(run)
        self.committed = run.last.position
        forgotten = self.committed - _HELD_BATCHES * BATCH_ENTRIES
        while self.offered and self.offered[0].after < forgotten:
            self.offered.popleft()

    def take_offered(self, limit: int) -> list[_Run]:
        """The runs that come next and fit in the limit, as far as they are in memory."""
        offered, runs, reached = self.offered, [], self.published
        while offered and offered[0].after < reached:
            offered.popleft()
        end = reached + limit
        while offered and offered[0].after == reached and offered[0].last.position <= end:
            runs.append(offered.popleft())
            reached = runs[-1].last.position
        return runs


class Relay:
    def __init__(
        self,
        journal: Reader,
        bus: Bus,
        now_ms: Callable[[], int] = now_ms,
    ) -> None:
        self.traces = UnpublishedTraces()
        self._journal = journal
        self._bus = bus
        self._now_ms = now_ms
        self._cursors: dict[str, _LogCursor] = {}
        self._woken = asyncio.Event()
        self._lock = asyncio.Lock()
        # The most entries in a batch, of all logs together. After the bus refuses one it grows
        # again from 1, so that even a little free space is used.
        self._most_entries = BATCH_ENTRIES * len(TABLE_LOGS)

    @property
    def lag(self) -> int:
        return sum(
            max(cursor.committed - cursor.published, 0) for cursor in list(self._cursors.values())
        )

    def follow(self, log: str, head_position: int) -> None:
        self._cursors[log] = _LogCursor(log, committed=head_position, published=head_position)
        self._woken.set()

    def drop(self, log: str) -> None:
        self._cursors.pop(log, None)

    def offer(self, entries: Iterable[Entry]) -> None:
        """Takes the entries of a commit, which saves reading them back.

        They become messages at once, while they are still in the processor's cache.
        """
        for log, in_log in groupby(entries, attrgetter("log")):
            if cursor := self._cursors.get(log):
                offered = list(in_log)
                for at in range(0, len(offered), BATCH_ENTRIES):
                    cursor.offer(_Run.of(offered[at : at + BATCH_ENTRIES]))
        self._woken.set()

    async def run(self) -> NoReturn:
        LAG.set_function(lambda: self.lag)
        outage = BusOutage("relay")
        while True:
            try:
                async with self._bus.open() as publisher:
                    await self._keep_publishing(publisher, outage)
            except (BusError, ArchiveError, psycopg.OperationalError) as error:
                CONNECTED.set(0)
                REFUSED.set(0)
                await outage.wait_to_retry(error)

    async def flush(self) -> None:
        """Publishes what is left, before a stop or a hand-over.

        Whatever it cannot publish in time, the log's next writer will.
        """
        with suppress(BusError, ArchiveError, psycopg.OperationalError, TimeoutError):
            async with asyncio.timeout(FLUSH_SECONDS), self._lock, self._bus.open() as publisher:
                await self._publish_next(publisher)
                while self.lag:
                    await self._publish_next(publisher)
                await self._mark(publisher)

    async def _keep_publishing(self, publisher: Publisher, outage: BusOutage) -> NoReturn:
        clock = asyncio.get_running_loop().time
        mark_at = clock()
        while True:
            self._woken.clear()
            try:
                async with self._lock:
                    await self._publish_next(publisher)
                    if clock() >= mark_at:
                        await self._mark(publisher)
                        mark_at = clock() + MARK_SECONDS
            except BusFull as error:
                # Keep this connection. A new one would go back to the markers, which a full stream
                # cannot update.
                self._most_entries = 1
                CONNECTED.set(0)
                REFUSED.set(1)
                await outage.wait_to_retry(error)
                continue
            CONNECTED.set(1)
            REFUSED.set(0)
            outage.end()
            await self._wait_for_entries()

    async def _wait_for_entries(self) -> None:
        if self.lag < BATCH_ENTRIES:
            await asyncio.sleep(GATHER_SECONDS)
        if not self.lag:
            with suppress(TimeoutError):
                async with asyncio.timeout(IDLE_CHECK_SECONDS):
                    await self._woken.wait()

    async def _publish_next(self, publisher: Publisher) -> None:
        cursors = list(self._cursors.values())
        await self._resume(
            [cursor for cursor in cursors if cursor.publisher is not publisher], publisher
        )
        messages, ends, room = list[Message](), [], self._most_entries
        for cursor in cursors:
            for run in await self._next(cursor, min(room, BATCH_ENTRIES)):
                messages += run.messages
                ends.append((cursor, run.last))
                room -= run.last.position - run.after
        await self._publish(publisher, messages)
        PUBLISHED.inc(len(messages))
        for cursor, last in ends:
            cursor.published, cursor.unmarked = last.position, last
        self._most_entries = min(2 * self._most_entries, BATCH_ENTRIES * len(TABLE_LOGS))

    async def _resume(self, cursors: list[_LogCursor], publisher: Publisher) -> None:
        """Learns how much of each log the stream holds."""
        # All markers come first, so that the lag is right even if the stream is full.
        for cursor in cursors:
            cursor.published = await self._marked_position(cursor.log, publisher)
        for cursor in cursors:
            if not cursor.published:
                # Either clock may be wrong, so an entry has expired only if both say so.
                early_ms, late_ms = sorted((self._now_ms(), await publisher.now_ms()))
                kept_ms = range(early_ms - self._bus.retention_ms, late_ms + 1)
                cursor.published = await last_expired(
                    self._journal, cursor.log, cursor.committed, kept_ms
                )
            cursor.publisher, cursor.unmarked = publisher, None

    async def _next(self, cursor: _LogCursor, limit: int) -> list[_Run]:
        if cursor.published >= cursor.committed or not limit:
            return []
        if runs := cursor.take_offered(limit):
            return runs
        if cursor.offered and (missing := cursor.offered[0].after - cursor.published):
            limit = min(limit, missing)
        entries = await self._journal.read(cursor.log, cursor.published, limit)
        return [_Run.of(entries)] if entries else []

    async def _mark(self, publisher: Publisher) -> None:
        cursors = [cursor for cursor in self._cursors.values() if cursor.publisher is publisher]
        if markers := [_marker(cursor.unmarked) for cursor in cursors if cursor.unmarked]:
            await self._publish(publisher, markers)
        for cursor in cursors:
            cursor.unmarked = None

    async def _publish(self, publisher: Publisher, messages: list[Message]) -> None:
        if messages:
            is_alone = len(self._cursors) == len(TABLE_LOGS)
            with self.traces.publishing(messages) as traces:
                await publisher.publish(messages, is_alone, traces)
        else:
            await publisher.check()

    async def _marked_position(self, log: str, publisher: Publisher) -> int:
        marker = await publisher.last(f"{MARKER_PREFIX}.{log}")
        if not marker:
            return 0
        position, _ = decode_marker(marker)
        entries = await self._journal.read(log, max(position - 1, 0), 1)
        # Ignore a marker that does not match the journal, such as one from before a restore.
        return position if entries and _marker(entries[0])[2] == marker else 0


def _marker(entry: Entry) -> Message:
    return (
        f"{MARKER_PREFIX}.{entry.log}",
        f"marker:{entry.log}:{entry.position}",
        encode_marker(*entry.head),
    )
