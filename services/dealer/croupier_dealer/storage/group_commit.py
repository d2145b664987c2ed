"""Group commit: whatever is decided during one commit goes into the next.

The tables in memory run ahead of the journal. So all that the dealer says, refusals and snapshots
too, is queued here and leaves only once everything decided before it is stored.

A dealer that has lost its logs may not know it yet, and would answer from tables that have since
moved on. A commit would fail and stop it, so with nothing to commit it asks the database instead.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from operator import attrgetter
from typing import Any, TypeVar

from croupier.journal import Entry, Writer
from croupier.refusals import CallReason, Refused
from croupier_dealer import metrics

MAX_QUEUED = 50_000
# Only a commit that follows one for this many tables waits, so a quiet floor never does.
_RUSH_TABLES = 3
_WORTH_A_COMMIT = 150
# Past these, terminals and Postgres would stand idle for longer than a commit costs.
_FULL_TABLES, _FULL_ENTRIES = 160, 800
# gRPC takes a few turns of the event loop to hand a call over.
_IDLE_TURNS = 32

_LOG = attrgetter("log")
_News = TypeVar("_News")


class GroupCommit:
    def __init__(self, writer: Writer, publish: Callable[[Sequence[Entry]], None]) -> None:
        self._writer, self._publish = writer, publish
        self._entries: list[Entry] = []
        self._preparations: list[Callable[[], None]] = []
        self._deliveries: list[tuple[Callable[[Any], None], Any]] = []
        self._waiters: set[asyncio.Future[bool]] = set()
        self._work = asyncio.Event()
        self._in_a_rush = self._closed = False

    def check_room(self) -> None:
        if len(self._entries) + len(self._deliveries) > MAX_QUEUED:
            raise Refused(CallReason.OVERLOADED)

    def add(self, entry: Entry) -> None:
        self._entries.append(entry)

    def before(self, prepare: Callable[[], None]) -> None:
        """Asks for a commit, and is called back just before it."""
        self._preparations.append(prepare)
        self._work.set()

    def after(self, deliver: Callable[[_News], None], news: _News) -> None:
        """Asks for a commit, and is called back if it succeeds."""
        self._deliveries.append((deliver, news))
        self._work.set()

    async def stored(self) -> None:
        """Returns once everything decided so far is in the journal."""
        if not self._closed:
            waiter = asyncio.get_running_loop().create_future()
            self._waiters.add(waiter)
            self.after(_succeed, waiter)
            try:
                if await waiter:
                    return
            finally:
                self._waiters.discard(waiter)
        raise Refused(CallReason.NOT_READY, "the dealer is reloading its tables")

    @asynccontextmanager
    async def holding_refusals(self) -> AsyncIterator[None]:
        """A refusal rests on the tables in memory as much as a receipt does, so it waits too."""
        try:
            yield
        except Refused:
            await self.stored()
            raise

    async def run(self) -> None:
        while True:
            await self._work.wait()
            await self._gather()
            preparations, self._preparations = self._preparations, []
            for prepare in preparations:
                prepare()
            self._work.clear()
            # A log's entries are read together, so they are stored together.
            entries, deliveries = sorted(self._entries, key=_LOG), self._deliveries
            self._entries, self._deliveries = [], []
            self._in_a_rush = len(preparations) >= _RUSH_TABLES
            if entries:
                await self._commit(entries)
            elif deliveries:
                await self._writer.confirm()
            for deliver, news in deliveries:
                deliver(news)
            if entries:
                self._publish(entries)

    def close(self) -> None:
        """Whatever was not committed is never told."""
        self._closed = True
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_result(False)

    async def _gather(self) -> None:
        """In a rush, lets the commands that are already coming in join, since a commit is dear."""
        idle_turns = 0
        while self._in_a_rush and idle_turns < _IDLE_TURNS:
            before = len(self._entries)
            if before >= _FULL_ENTRIES or len(self._preparations) >= _FULL_TABLES:
                return
            await asyncio.sleep(0)
            if len(self._entries) > before:
                idle_turns = 0
            elif before >= _WORTH_A_COMMIT:
                return
            else:
                idle_turns += 1

    async def _commit(self, entries: list[Entry]) -> None:
        with metrics.COMMIT_SECONDS.time():
            await self._writer.append(entries)
        metrics.COMMIT_ENTRIES.observe(len(entries))
        for kind, count in Counter([entry.kind for entry in entries]).items():
            metrics.EVENTS.labels(kind).inc(count)


def _succeed(waiter: asyncio.Future[bool]) -> None:
    if not waiter.done():
        waiter.set_result(True)
