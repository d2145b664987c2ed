"""Group commit: whatever is decided during one commit goes into the next.

The tables in memory run ahead of the journal. So all that the dealer sends, refusals and
snapshots too, is queued here and leaves only once everything decided before it is stored.

A dealer that has lost its logs may not know it yet, and would answer from tables that have since
moved on. A commit would fail and stop it, so with nothing to commit it asks the database instead.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from operator import attrgetter
from typing import Any, TypeVar

from croupier.journal import Chain, Connection, Entry, Writer
from croupier.refusals import CallReason, Refused
from croupier_dealer import metrics

MAX_QUEUED = 50_000
# The dealer counts as busy after a commit for this many tables. Only then does it delay the next
# commit to gather entries.
_BUSY_TABLES = 3
_ENOUGH_ENTRIES = 150
# Gathering stops at these sizes, past which terminals and Postgres would stand idle for longer than
# a commit costs.
_FULL_TABLES, _FULL_ENTRIES = 120, 600
# Gathering stops after this many turns of the event loop with no new entry. gRPC takes a few turns
# to hand a call over.
_IDLE_TURNS = 32

_LOG, _KIND = attrgetter("log"), attrgetter("kind")
_Value = TypeVar("_Value")


class GroupCommit:
    def __init__(self, writer: Writer, publish: Callable[[Sequence[Entry]], None]) -> None:
        self._writer, self._publish = writer, publish
        self._entries: list[Entry] = []
        self._preparations: list[Callable[[], None]] = []
        self._deliveries: list[tuple[Callable[[Any], None], Any]] = []
        self._derived: list[Callable[[Connection], Awaitable[None]]] = []
        self._waiters: set[asyncio.Future[bool]] = set()
        self._work = asyncio.Event()
        self._busy = self._closed = False

    def check_room(self) -> None:
        if len(self._entries) + len(self._deliveries) > MAX_QUEUED:
            raise Refused(CallReason.OVERLOADED)

    def add(self, entry: Entry) -> None:
        self._entries.append(entry)

    @contextmanager
    def all_or_none(self, chain: Chain) -> Iterator[None]:
        """Drops the log's entries that the block has added, if it raises. The block must not wait.

        The caller must then discard whatever in memory has applied them.
        """
        head = chain.position, chain.hash
        entries = len(self._entries)
        try:
            yield
        except Exception:
            chain.position, chain.hash = head
            del self._entries[entries:]
            raise

    def before_commit(self, prepare: Callable[[], None]) -> None:
        """Asks for a commit, and calls `prepare` just before it."""
        self._preparations.append(prepare)
        self._work.set()

    def write_too(self, write: Callable[[Connection], Awaitable[None]]) -> None:
        """Adds derived rows to the commit that is being prepared."""
        self._derived.append(write)

    def after_commit(self, deliver: Callable[[_Value], None], value: _Value) -> None:
        """Asks for a commit, and calls `deliver(value)` once it has succeeded."""
        self._deliveries.append((deliver, value))
        self._work.set()

    async def committed(self) -> None:
        """Returns once everything decided so far is in the journal."""
        if not self._closed:
            waiter = asyncio.get_running_loop().create_future()
            self._waiters.add(waiter)
            self.after_commit(_succeed, waiter)
            try:
                if await waiter:
                    return
            finally:
                self._waiters.discard(waiter)
        raise Refused(CallReason.NOT_READY, "the dealer is reloading its tables")

    @asynccontextmanager
    async def holding_refusals(self) -> AsyncIterator[None]:
        """Delays a refusal until the next commit, since it too depends on uncommitted state."""
        try:
            yield
        except Refused:
            await self.committed()
            raise

    async def run(self) -> None:
        while True:
            await self._work.wait()
            await self._gather()
            preparations, self._preparations = self._preparations, []
            for prepare in preparations:
                prepare()
            self._work.clear()
            # Sort by log, so that entries which are read together are stored together.
            entries, deliveries = sorted(self._entries, key=_LOG), self._deliveries
            self._entries, self._deliveries = [], []
            self._busy = len(preparations) >= _BUSY_TABLES
            if entries or self._derived:
                await self._commit(entries)
            elif deliveries:
                await self._writer.confirm()
            for deliver, value in deliveries:
                deliver(value)
            if entries:
                self._publish(entries)

    def close(self) -> None:
        """Fails every wait for a commit. Whatever was queued for after it is never sent."""
        self._closed = True
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_result(False)

    async def _gather(self) -> None:
        """When busy, waits for commands that are already arriving, so that they share a commit."""
        idle_turns = 0
        while self._busy and idle_turns < _IDLE_TURNS:
            before = len(self._entries)
            if before >= _FULL_ENTRIES or len(self._preparations) >= _FULL_TABLES:
                return
            await asyncio.sleep(0)
            if len(self._entries) > before:
                idle_turns = 0
            elif before >= _ENOUGH_ENTRIES:
                return
            else:
                idle_turns += 1

    async def _commit(self, entries: list[Entry]) -> None:
        derived, self._derived = self._derived, []

        async def derive(connection: Connection) -> None:
            for write in derived:
                await write(connection)

        # Counted first, while the entries are still in the processor's cache.
        kinds = Counter(map(_KIND, entries))
        with metrics.COMMIT_SECONDS.time():
            await self._writer.append(entries, derive if derived else None)
        metrics.COMMIT_ENTRIES.observe(len(entries))
        for kind, count in kinds.items():
            metrics.EVENTS.labels(kind).inc(count)


def _succeed(waiter: asyncio.Future[bool]) -> None:
    if not waiter.done():
        waiter.set_result(True)
