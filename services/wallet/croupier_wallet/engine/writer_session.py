"""Loads, commits and saves the books, for as long as one lease on the ledger lasts."""

import asyncio
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Self

import psycopg
import structlog

from croupier.journal import LEDGER_LOG, LOG_TAKEN, Chain, Head, JournalError
from croupier.ledger import accounts
from croupier.runtime.cancellation import within
from croupier.seeds import DemoPlayer
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.ledger_pb2 import ClockReading
from croupier_wallet import demo, metrics
from croupier_wallet.books import bans, cage, player_limits, settlement_merge
from croupier_wallet.books.evolve import records_for
from croupier_wallet.books.ledger_writer import LedgerRecord, LedgerWriter, PendingCommit
from croupier_wallet.books.records import FLOOR_KEY
from croupier_wallet.books.state import IN_USE_KEY, LAYOUT, LAYOUT_KEY, Books
from croupier_wallet.engine import clocks
from croupier_wallet.engine.store import Store

log = structlog.get_logger()

# The books are saved after this many entries or this long. A start replays only what came later.
_SAVE_ENTRIES, _SAVE_MS = 25_000, 30_000
_SAVE_AT_STOP_S = 2.0
_TIME_CHECK_MS = 1_000


class StaleBooks(Exception):
    """The store has changed under the books in memory, so they must be loaded again."""


class WalletWriter:
    """Does the I/O for a `LedgerWriter`, which is pure. After any error it is thrown away."""

    def __init__(self, store: Store, ledger_writer: LedgerWriter) -> None:
        self._store, self.ledger_writer = store, ledger_writer
        self._books = ledger_writer.books
        self._committed = self._head
        # On the monotonic clock.
        self._saved_ms = self._time_check_due_ms = 0

    @classmethod
    async def begin(cls, store: Store, ledger: Chain, control: Chain) -> Self:
        """Brings the saved books up to the end of the ledger, or rebuilds them from its start."""
        books = Books.restored(await store.records([FLOOR_KEY, IN_USE_KEY, LAYOUT_KEY]))
        if books is None:
            await store.drop_records()
            await store.save({LAYOUT_KEY: LAYOUT})
        writer = cls(store, LedgerWriter(books or Books(), ledger, control))
        await writer._read(writer._books.tables_in_use)
        await writer._replay()
        await writer._save(writer._head)
        metrics.update_gauges(writer._books)
        return writer

    async def begin_batch(self, wall_clock: Callable[[], int]) -> PendingCommit:
        """Starts the next commit. If the clocks have changed, a reading is its first entry."""
        now_ms, reading = self._read_clocks(wall_clock)
        if reading:
            # Yield and read again. uvloop caches its clock for each pass of the event loop, so a
            # stall in this pass would look like a step of the wall clock.
            await asyncio.sleep(0)
            now_ms, reading = self._read_clocks(wall_clock)
        return self.ledger_writer.begin(now_ms, reading)

    async def open_floor(self, players: Sequence[DemoPlayer], *, is_demo: bool) -> None:
        """Records the first events of a new ledger."""
        await self._read(accounts.player(demo.seeded_id(player)) for player in players)
        self.ledger_writer.record(cage.open_floor(demo=is_demo))
        demo.seed(players, self.ledger_writer)

    async def settle(self) -> tuple[bool, int]:
        """Settles a page of each table log. Returns whether it reached their ends, and the lag."""
        ledger_writer, floor, head = self.ledger_writer, self._books.floor, self._committed
        pages = await self._store.tail(
            {**floor.cursors, LEDGER_LOG: head}, settlement_merge.SKIPPED_KINDS
        )
        # Check that nobody else has added to the ledger. A query commits nothing, so without this a
        # wallet that had lost its lease could answer with a stale balance.
        if pages.pop(LEDGER_LOG).cursor != head:
            raise StaleBooks("another wallet has taken the ledger")
        await self._read(settlement_merge.records_in(pages))
        caught_up = settlement_merge.SettlementMerge(ledger_writer, pages).settle()
        times_ms = [page.entries[0].time_ms for page in pages.values() if page.entries]
        lag_ms = ledger_writer.now_ms - min([ledger_writer.now_ms, *times_ms])
        metrics.SETTLEMENT_LAG.set(lag_ms / 1000)
        if caught_up:
            metrics.SETTLEMENT_READ_AT.set(ledger_writer.now_ms / 1000)
            await self._check_times()
        return caught_up, lag_ms

    async def look_up(self, keys: Iterable[str], requests: Collection[str]) -> None:
        """Loads the records with these keys, and any earlier answers to these requests."""
        await self._read(keys)
        outcomes = self.ledger_writer.batch.outcomes
        if unknown := [request for request in requests if request not in outcomes]:
            for request, entry in (await self._store.answers(unknown)).items():
                outcomes[request] = LedgerRecord.of(entry)

    async def commit(self) -> None:
        batch = self.ledger_writer.batch
        if not batch.entries:
            return
        started = time.perf_counter()
        await self._store.commit(batch.entries, batch.personal_changes)
        self._committed = self._head
        metrics.count_commit(batch, time.perf_counter() - started)
        if (first := batch.entries[0]).kind == "clock_stepped":
            step_ms = LedgerRecord.of(first).event.clock_stepped.step_ms
            log.warning("the wall clock was set", by_seconds=step_ms / 1000)
        if batch.has_control:
            for entry in batch.entries:
                if entry.kind == "table_frozen":
                    frozen = ControlEvent.FromString(entry.body).table_frozen
                    log.error("table frozen", table=frozen.table_id, cause=frozen.cause)

    async def save_if_due(self) -> None:
        least_entries = 1 if clocks.monotonic_ms() >= self._saved_ms + _SAVE_MS else _SAVE_ENTRIES
        if self._books.over_capacity or self._is_worth_saving(self._head, least_entries):
            await self._save(self._head)

    async def save_at_stop(self) -> None:
        """Saves the books if it can do so quickly. A save only speeds up the next start."""
        with suppress(TimeoutError, psycopg.Error):
            await within(self._save(self._head), _SAVE_AT_STOP_S)

    @property
    def _head(self) -> Head:
        return Head(self.ledger_writer.ledger.position, self.ledger_writer.ledger.hash)

    def _is_worth_saving(self, head: Head, least_entries: int) -> bool:
        """Whether enough entries have been added since the last save."""
        return head.position - self._books.floor.position >= least_entries

    async def _read(self, keys: Iterable[str]) -> None:
        if not (unread := self._books.unread(keys)):
            return
        saved = await self._store.records([*unread, LAYOUT_KEY])
        # Check that the saved books are still there. If they were dropped, a player with no record
        # would seem to have no account.
        if saved.get(LAYOUT_KEY) != LAYOUT:
            raise StaleBooks("the saved books were dropped")
        self._books.load(unread, saved)

    def _read_clocks(self, wall_clock: Callable[[], int]) -> tuple[int, ClockReading | None]:
        floor, now_ms = self._books.floor, wall_clock()
        monotonic = clocks.boot_id(), clocks.monotonic_ms()
        return now_ms, floor.timeline.reading(floor.time_ms, now_ms, *monotonic)

    async def _check_times(self) -> None:
        """At most once a second, records time limits that are reached and bars that end."""
        if clocks.monotonic_ms() < self._time_check_due_ms:
            return
        self._time_check_due_ms = clocks.monotonic_ms() + _TIME_CHECK_MS
        now_ms = self.ledger_writer.now_ms
        await self._read(map(accounts.player, self._books.floor.timed_players))
        for event in player_limits.time_limits_reached(self._books, now_ms):
            self.ledger_writer.record(event)
        changes = [
            *player_limits.bar_changes(self._books.floor, now_ms),
            *bans.changes(self._books.floor, now_ms),
        ]
        await self._read(accounts.player(event.player_id) for event in changes)
        for event in changes:
            self.ledger_writer.record(event)
        metrics.update_gauges(self._books)

    async def _replay(self) -> None:
        """Applies the ledger's entries that came after the last save."""
        floor = self._books.floor
        cursor = Head(floor.position, floor.hash)
        while cursor.position < self._head.position:
            page = (await self._store.tail({LEDGER_LOG: cursor}, [LOG_TAKEN]))[LEDGER_LOG]
            if page.cursor == cursor:
                raise JournalError(
                    f"The ledger after entry {cursor.position} is not what the wallet vouched for,"
                    " so the database has been changed. Run `croupier audit verify`"
                )
            outcomes = list(map(LedgerRecord.of, page.entries))
            await self._read(key for _, event in outcomes for key in records_for(event))
            for entry, event in outcomes:
                self.ledger_writer.replay(entry, event)
            cursor = page.cursor
            if self._is_worth_saving(cursor, _SAVE_ENTRIES):
                log.info("rebuilding the books", at=cursor.position, of=self._head.position)
                await self._save(cursor)
        if cursor != self._head:
            if (await self._store.tail({LEDGER_LOG: self._head}, ()))[LEDGER_LOG].entries:
                raise StaleBooks("another wallet has taken the ledger")
            raise JournalError(
                "The saved books are ahead of the ledger: entries have gone from the journal"
            )

    async def _save(self, head: Head) -> None:
        self._books.floor.position, self._books.floor.hash = head
        self._saved_ms = clocks.monotonic_ms()
        await self._store.save(self._books.dump_changes())
