"""Reading the journal, through a pool of connections. Archived entries come from their files."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any, LiteralString, Protocol, Self

from psycopg.abc import Params
from psycopg_pool import AsyncConnectionPool

from croupier.journal import queries
from croupier.journal.archive import ArchiveFolder, Listed, lookups
from croupier.journal.entry import LOGS, START, Entry, Head, JournalError, Page
from croupier.journal.timeouts import TIMEOUTS
from croupier.journal.writer import Connection

# Reads a span of positions after each log's cursor, less the skipped kinds. The first and the last
# row always come: the first checks the cursor, and the last is the next cursor. A log whose
# cursor is in the archive gives no row.
_TAIL = """
    SELECT entry.* FROM unnest(%(logs)s::text[], %(after)s::bigint[]) AS place (log, after),
    LATERAL (
        SELECT position AS last FROM croupier.journal
        WHERE log = place.log AND position <= after + %(span)s ORDER BY position DESC LIMIT 1
    ) AS span,
    LATERAL (
        SELECT * FROM croupier.journal
        WHERE log = place.log AND position BETWEEN after AND last
            AND (position IN (after, last) OR kind <> ALL(%(skip)s))
        ORDER BY position
    ) AS entry
    WHERE after >= coalesce(
        (SELECT max(last_position) FROM croupier.archive_ranges WHERE log = place.log), 0
    )
"""

# One statement, so that a request is found once if it is archived meanwhile, and a new one costs a
# single round trip. A row with no stream is only a place in the archive.
_REQUESTS = f"""
    SELECT {queries.COLUMNS} FROM croupier.journal
    WHERE request = ANY(%b) AND request <> '' AND kind NOT IN ('bet', 'withdraw')
    UNION ALL
    SELECT log, position, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM croupier.archive_requests WHERE digest = ANY(%b::bigint[])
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
    """Reads the journal. Any method may raise `psycopg.OperationalError` in an outage."""

    def __init__(self, pool: ConnectionSource, archive: Path | None = None) -> None:
        self.pool, self.archive = pool, ArchiveFolder(archive)

    @classmethod
    @asynccontextmanager
    async def connect(
        cls, dsn: str, connections: int = 4, archive: Path | None = None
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
            yield cls(pool, archive)

    @classmethod
    def in_transaction(cls, connection: Connection, archive: Path | None = None) -> Self:
        """The journal as the caller's open transaction sees it."""
        return cls(_OneConnection(connection), archive)

    async def rows(self, query: LiteralString, params: Params = ()) -> list[tuple[Any, ...]]:
        """Runs one statement, and gives its rows if it has any."""
        cancellations = _cancellations()
        async with self.pool.connection() as connection:
            # On Python 3.11 the pool loses a cancellation that comes together with its connection.
            if _cancellations() > cancellations:
                raise asyncio.CancelledError
            cursor = await connection.execute(query, params, binary=True)
            return await cursor.fetchall() if cursor.description else []

    async def entries(self, query: LiteralString, params: Params = ()) -> list[Entry]:
        """Runs a query of the database alone, so it finds only what stays there or is recent."""
        return list(map(Entry._make, await self.rows(query, params)))

    async def heads(self) -> dict[str, Head]:
        """The end of every log, in one snapshot."""
        found = {log: Head(position, hash_) for log, position, hash_ in await self.rows(_HEADS)}
        return dict.fromkeys(LOGS, START) | found

    async def read(self, log: str, after: int, limit: int = 2_000) -> list[Entry]:
        found = await self.entries(queries.OF_LOG, (log, after, limit))
        return await self._completed(found, lookups.in_log(found, log, after, limit))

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
        """What follows each cursor, less the kinds to skip.

        Raises `JournalError` if the entry at a cursor is not the one that was read before.
        """
        found: dict[str, list[Entry]] = {log: [] for log in cursors}
        after = [cursor.position for cursor in cursors.values()]
        params = {"logs": list(cursors), "after": after, "skip": list(skip), "span": span}
        for entry in await self.entries(_TAIL, params):
            found[entry.log].append(entry)
        for log, (position, _) in cursors.items():
            found[log] = found[log] or await self._archived_span(log, position, skip, span)
        return {log: _page(log, cursors[log], found[log], skip, span) for log in cursors}

    async def stream(self, stream: str, after: int, limit: int = 2_000) -> list[Entry]:
        """A table's entries that follow a version."""
        found = await self.entries(queries.OF_STREAM, (stream, after, limit))
        return await self._completed(found, lookups.in_stream(found, stream, after, limit))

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
        rows = await self.entries(_REQUESTS, (list(requests), digests))
        found = {entry.request: entry for entry in rows if entry.log in logs and entry.stream}
        if places := [(log, at) for log, at, stream, *_ in rows if log in logs and not stream]:
            # Two requests may share a digest.
            wanted = set(requests)
            found |= {e.request: e for e in await self.from_files(places) if e.request in wanted}
        return found

    async def _archived_span(
        self, log: str, after: int, skip: Collection[str], span: int
    ) -> list[Entry]:
        """The rows that `_TAIL` would give if none had been archived."""
        entries = await self.read(log, max(after - 1, 0), span + bool(after))
        ends = after, entries[-1].position if entries else 0
        return [entry for entry in entries if entry.position in ends or entry.kind not in skip]

    async def _completed(self, found: list[Entry], lookup: lookups.Lookup | None) -> list[Entry]:
        if lookup and (rows := await self.rows(lookup.query, lookup.params)):
            # In a thread, so that a slow disk holds up no table.
            return await asyncio.to_thread(lookup.complete, self.archive, rows)
        return found


def _cancellations() -> int:
    task = asyncio.current_task()
    return task.cancelling() if task else 0


def _page(log: str, cursor: Head, entries: list[Entry], skip: Collection[str], span: int) -> Page:
    if cursor.position and (not entries or entries.pop(0).head != cursor):
        raise JournalError(f"{log} no longer holds what was read at position {cursor.position}")
    end = entries[-1].head if entries else cursor
    if entries and entries[-1].kind in skip:
        entries.pop()
    return Page(entries, end, caught_up=end.position < cursor.position + span)
