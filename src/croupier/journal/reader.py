"""Reading the journal, through a pool of connections. Archived entries come from their files."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    nullcontext,
)
from copy import copy
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, LiteralString, Protocol, Self

from psycopg.abc import Params
from psycopg_pool import AsyncConnectionPool

from croupier.journal import queries
from croupier.journal.archive import ArchiveFolder, Listed, lookups
from croupier.journal.archive.kept import is_kept_voucher
from croupier.journal.entry import (
    CONTROL_LOG,
    LOGS,
    START,
    Entry,
    Head,
    JournalError,
    Page,
    as_entries,
)
from croupier.journal.proofs import Proofs
from croupier.journal.timeouts import TIMEOUTS
from croupier.journal.vouchers import Forgery, Row, UnvouchedEntry, VoucherChecker
from croupier.journal.writer import Connection

# Reads the row at each log's cursor, to check it, and a span of positions after it. Rows of the
# kinds to skip come too, since the chain runs through them. A log whose cursor is in the
# archive gives no row.
_TAIL = """
    SELECT entry.* FROM unnest(%(logs)s::text[], %(after)s::bigint[]) AS place (log, after),
    LATERAL (
        SELECT * FROM croupier.journal
        WHERE log = place.log AND position BETWEEN greatest(after, 1) AND after + %(span)s
        ORDER BY position
    ) AS entry
    WHERE after >= coalesce(
        (SELECT max(last_position) FROM croupier.archive_ranges WHERE log = place.log), 0
    )
"""

# One statement, so that a request is found once if it is archived meanwhile, and a new one costs a
# single round trip. A row with no stream is only a place in the archive. The lists are sent as
# JSON, since psycopg encodes an array in Python.
_REQUESTS = f"""
    SELECT {queries.COLUMNS} FROM croupier.journal
    WHERE request = ANY(array(SELECT json_array_elements_text(%s::json)))
        AND request <> '' AND kind NOT IN ('bet', 'withdraw')
    UNION ALL
    SELECT log, position, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM croupier.archive_requests
    WHERE digest = ANY(array(SELECT json_array_elements_text(%s::json)::bigint))
"""

# Finds each log's last entry by hopping along the index, so it also finds a log nobody expects.
_HEADS = """
    WITH RECURSIVE head AS (
        (SELECT log, position, hash FROM croupier.journal ORDER BY log DESC, position DESC LIMIT 1)
        UNION ALL
        SELECT next.* FROM head, LATERAL (
            SELECT log, position, hash FROM croupier.journal
            WHERE log < head.log ORDER BY log DESC, position DESC LIMIT 1
        ) AS next
    )
    SELECT * FROM head
"""

# How many entries before its end a log is checked for a break, at each look at the heads.
_HEAD_DEPTH = 64

_KEPT = """
    SELECT log, position, voucher FROM unnest(%s::text[], %s::bigint[]) AS place (log, position)
    JOIN croupier.archive_vouchers USING (log, position)
"""

READER_SETTINGS: dict[str, Any] = {
    "autocommit": True,
    **TIMEOUTS,
    # No sequential scans: a plan cached while the journal is small would scan it whole as it grows.
    "options": "-c enable_seqscan=off -c jit=off",
}


class ConnectionSource(Protocol):
    """The part of a connection pool that readers use."""

    def connection(self) -> AbstractAsyncContextManager[Connection]: ...

    async def check(self) -> None:
        """Replaces any dead connections."""


class _OneConnection:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def connection(self) -> AbstractAsyncContextManager[Connection]:
        return nullcontext(self._connection)

    async def check(self) -> None:
        """Replaces nothing, since another connection would not be in the same transaction."""


class Journal:
    """Reads the journal. Any method may raise `psycopg.OperationalError` in an outage.

    Given `keys`, as every service is, its heads and entries are only those that their writers
    vouched for. Without them it gives whatever the database holds.
    """

    def __init__(
        self,
        pool: ConnectionSource,
        archive: Path | None = None,
        keys: VoucherChecker | None = None,
    ) -> None:
        self.pool, self.archive = pool, ArchiveFolder(archive)
        # What kept the last `tail` of each log from going on, if anything did.
        self.held_up: dict[str, Forgery] = {}
        self._keys = keys
        self._proofs = Proofs(self.rows, keys) if keys else None
        self._vouched_heads: dict[str, Head] = {}

    @classmethod
    @asynccontextmanager
    async def connect(
        cls,
        dsn: str,
        connections: int = 4,
        archive: Path | None = None,
        *,
        keys: VoucherChecker | None = None,
    ) -> AsyncIterator[Self]:
        async with AsyncConnectionPool(
            dsn,
            kwargs=READER_SETTINGS,
            min_size=1,
            max_size=connections,
            timeout=5,
            # Past this a new request starts the attempts afresh, so no backoff outlasts an outage.
            reconnect_timeout=2,
            open=False,
        ) as pool:
            yield cls(pool, archive, keys)

    @classmethod
    def in_transaction(
        cls,
        connection: Connection,
        archive: Path | None = None,
        *,
        keys: VoucherChecker | None = None,
    ) -> Self:
        """The journal as the caller's open transaction sees it."""
        return cls(_OneConnection(connection), archive, keys)

    @property
    def checks_vouchers(self) -> bool:
        return self._proofs is not None

    def unchecked(self) -> Self:
        """The same journal without keys, for a caller that looks into damage."""
        journal = copy(self)
        journal._proofs = None
        return journal

    async def rows(self, query: LiteralString, params: Params = ()) -> list[tuple[Any, ...]]:
        """Runs one statement, and gives its rows if it has any."""
        cancellations = _cancellations()
        async with self.pool.connection() as connection:
            # On Python 3.11 the pool loses a cancellation that comes together with its connection.
            if _cancellations() > cancellations:
                raise asyncio.CancelledError
            cursor = await connection.execute(query, params, binary=True)
            return await cursor.fetchall() if cursor.rownumber is not None else []

    @asynccontextmanager
    async def exclusively(self, name: str) -> AsyncIterator[None]:
        """Holds a lock that all processes share. It gives up on a holder that has stalled."""
        async with self.pool.connection() as connection, connection.transaction():
            await connection.execute("SET LOCAL lock_timeout = '3s'")
            await connection.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", (name,))
            yield

    async def entries(
        self, query: LiteralString, params: Params = (), anchors: Collection[lookups.Place] = ()
    ) -> list[Entry]:
        """Runs a query of the database alone, so it finds only what stays there or is recent.

        It leaves out what was forged at a log's end, and raises `UnvouchedEntry` for a change in
        its midst. Rows at `anchors` need no proof, since the caller only compares their hashes.
        """
        return await self._vouched(await self.rows(query, params), anchors)

    async def unproved(self, entries: Sequence[Entry]) -> list[Entry]:
        """Those of the entries that neither a voucher nor a signed file covers."""
        return (
            await self._not_archived(await self._proofs.unproved(entries)) if self._proofs else []
        )

    def remembering_proofs(self) -> AbstractContextManager[None]:
        """Speeds up a block that reads many tables of one log, for some memory."""
        return self._proofs.remembering() if self._proofs else nullcontext()

    async def head(self, log: str) -> Head:
        """The end of one log. Any service may ask for the control log's."""
        return await self._proofs.vouched_head(log) if self._proofs else (await self._ends())[log]

    async def heads(self) -> dict[str, Head]:
        """The end of every log, in one snapshot."""
        ends = await self._ends()
        return {log: await self._head(log, ends[log]) for log in LOGS} if self._proofs else ends

    async def forgeries(self) -> dict[str, Forgery]:
        """The entries that lie outside each log's vouched history. It needs `keys`."""
        found = {}
        for log, end in (await self._ends()).items():
            head = await self._head(log, end)
            if self._proofs and (forgery := await self._proofs.forgery(log, head, end.position)):
                found[log] = forgery
        return found

    async def read(self, log: str, after: int, limit: int = 2_000) -> list[Entry]:
        rows = await self.rows(queries.OF_LOG, (log, after, limit))
        return await self._page(rows, lookups.in_log(as_entries(rows), log, after, limit))

    async def at(self, places: Collection[lookups.Place]) -> list[Entry]:
        """The entries at these logs and positions, in order."""
        found = await self.entries(queries.AT, lookups.columns_of(places))
        return await self._completed(found, lookups.at(found, places))

    async def from_files(self, places: Collection[lookups.Place]) -> list[Entry]:
        """The signed copies of those entries that are archived, whatever the database holds."""
        return await self._completed([], lookups.at([], places))

    async def files(self) -> list[Listed]:
        return list(map(Listed._make, await self.rows(lookups.FILES)))

    async def tail(
        self, cursors: Mapping[str, Head], skip: Collection[str] = (), span: int = 2_000
    ) -> dict[str, Page]:
        """What follows each cursor, less the kinds to skip. A page ends before a forged entry.

        Raises `JournalError` if the entry at a cursor is not the one that was read before.
        """
        found: dict[str, list[Row]] = {log: [] for log in cursors}
        after = [cursor.position for cursor in cursors.values()]
        rows = await self.rows(_TAIL, {"logs": list(cursors), "after": after, "span": span})
        for log, in_log in groupby(rows, itemgetter(0)):
            found[log] += in_log
        if self._proofs:
            anchors = {(log, cursor.position) for log, cursor in cursors.items()}
            unproved = await self._proofs.unproved(rows, anchors)
            self._cut_short(found, await self._not_archived(unproved))
        for log, (position, _) in cursors.items():
            if not found[log] and log not in self.held_up:
                found[log] += await self.read(log, max(position - 1, 0), span + bool(position))
        return {log: _page(log, cursors[log], found[log], skip, span) for log in cursors}

    async def stream(self, stream: str, after: int, limit: int = 2_000) -> list[Entry]:
        """A table's entries that follow a version."""
        rows = await self.rows(queries.OF_STREAM, (stream, after, limit))
        return await self._page(rows, lookups.in_stream(as_entries(rows), stream, after, limit))

    async def stream_ends(self, after: Mapping[str, int], limit: int) -> dict[str, list[Entry]]:
        """All that follows a version in each of many streams, at the cost of a few queries.

        It leaves out any stream that has `limit` entries there or more, or some that are archived.
        """
        sought = list(after), list(after.values())
        rows = await self.rows(queries.OF_STREAMS, (*sought, limit))
        counts = Counter(row[2] for row in rows)
        ends: dict[str, list[Entry]] = {name: [] for name in after if counts[name] < limit}
        # Asked second, so that it also finds entries that were archived during the read.
        for (stream,) in await self.rows(queries.ARCHIVED_STREAMS, sought):
            ends.pop(stream, None)
        for entry in await self._vouched([row for row in rows if row[2] in ends]):
            ends[entry.stream].append(entry)
        return ends

    async def streams(self, log: str) -> list[str]:
        """The ids of all tables that were ever opened in a log."""
        rows = await self.rows(
            "SELECT stream FROM croupier.journal WHERE log = %s AND stream <> log AND version = 1",
            (log,),
        )
        return [stream for (stream,) in rows]

    async def requests(self, requests: Collection[str], logs: Collection[str]) -> dict[str, Entry]:
        """The entries that these requests caused, actions at a table aside."""
        digests = list(map(lookups.request_digest, requests))
        rows = await self.rows(_REQUESTS, (json.dumps(list(requests)), json.dumps(digests)))
        if not rows:
            return {}
        stored = await self._vouched([row for row in rows if row[0] in logs and row[2]])
        found = {entry.request: entry for entry in stored}
        if places := [(log, at) for log, at, stream, *_ in rows if log in logs and not stream]:
            # Two requests may share a digest.
            wanted = set(requests)
            found |= {e.request: e for e in await self.from_files(places) if e.request in wanted}
        return found

    async def _completed(self, found: list[Entry], lookup: lookups.Lookup | None) -> list[Entry]:
        if lookup and (rows := await self.rows(lookup.query, lookup.params)):
            # In a thread, so that a slow disk holds up no table.
            return await asyncio.to_thread(lookup.complete, self.archive, rows)
        return found

    async def _page(self, rows: list[Row], lookup: lookups.Lookup | None) -> list[Entry]:
        """Completes a run of rows from the files, and then proves only those that are left in it.

        The rows may be ones that stayed from many later files, each of which a proof would open.
        """
        if not (lookup and (files := await self.rows(lookup.query, lookup.params))):
            return await self._vouched(rows)
        page = await asyncio.to_thread(lookup.complete, self.archive, files)
        used = [row for row in rows if page and row[1] <= page[-1].position]
        forged = set(as_entries(used)).difference(await self._vouched(used))
        return [entry for entry in page if entry not in forged]

    async def _ends(self) -> dict[str, Head]:
        found = {log: Head(position, hash_) for log, position, hash_ in await self.rows(_HEADS)}
        return dict.fromkeys(LOGS, START) | found

    async def _head(self, log: str, end: Head) -> Head:
        known = self._vouched_heads.get(log, START)
        if not self._proofs or end == known:
            return end
        head = await self._proofs.vouched_head(log, end.position, known, _HEAD_DEPTH)
        self._vouched_heads[log] = head
        return head

    def _cut_short(self, pages: dict[str, list[Row]], unproved: list[Entry]) -> None:
        """Ends each log's page before its first unproved entry."""
        for log, page in pages.items():
            self.held_up.pop(log, None)
            if in_log := [entry for entry in unproved if entry.log == log]:
                self.held_up[log] = Forgery(in_log[0], len(in_log))
                pages[log] = [row for row in page if row[1] < in_log[0].position]

    async def _vouched(
        self, rows: list[Row], anchors: Collection[lookups.Place] = ()
    ) -> list[Entry]:
        entries = as_entries(rows)
        if not self._proofs or not (in_doubt := await self._proofs.unproved(rows, anchors)):
            return entries
        forged = set(await self._not_archived(in_doubt))
        for log in {entry.log for entry in forged}:
            head = await self._proofs.vouched_head(log, depth=0)
            for entry in sorted(each for each in forged if each.log == log):
                # Look again, since it may just have been set aside, and its position used anew.
                if 0 < entry.position <= head.position and await self._proofs.is_stored(entry):
                    raise UnvouchedEntry(entry)
        return [entry for entry in entries if entry not in forged]

    async def _not_archived(self, rows: Sequence[Row]) -> list[Entry]:
        """Leaves out rows that the archiver vouched for, or that left while they were read."""
        entries = as_entries(rows)
        in_doubt = {(each.log, each.position): each for each in entries if each.log != CONTROL_LOG}
        if not (in_doubt and self._keys):
            return entries
        proved = {
            in_doubt.pop((log, position))
            for log, position, voucher in await self.rows(_KEPT, lookups.columns_of(in_doubt))
            if is_kept_voucher(self._keys, in_doubt[log, position], voucher)
        }
        proved.update(await self.from_files(in_doubt))
        return [entry for entry in entries if entry not in proved]


def _cancellations() -> int:
    task = asyncio.current_task()
    return task.cancelling() if task else 0


def _page(log: str, cursor: Head, rows: list[Row], skip: Collection[str], span: int) -> Page:
    if cursor.position and (not rows or _head_of(rows.pop(0)) != cursor):
        raise JournalError(f"{log} no longer holds what was read at position {cursor.position}")
    end, skipped = _head_of(rows[-1]) if rows else cursor, frozenset(skip)
    kept = as_entries([row for row in rows if row[4] not in skipped])
    return Page(kept, end, caught_up=end.position < cursor.position + span)


def _head_of(row: Row) -> Head:
    return Head(row[1], row[9])
