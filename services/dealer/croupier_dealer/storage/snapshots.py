"""Stored snapshots of tables. They only shorten recovery, so losing any costs nothing but time.

Each has the dealer's tag, and one that was changed in the database counts as lost.
"""

import asyncio
from contextlib import suppress

import psycopg
import structlog

from croupier.games.table.snapshot import LAYOUT, load_table
from croupier.games.table.state import Table
from croupier.journal import Entry, Journal, JournalError
from croupier.runtime.forgeries import FORGED_RECORDS
from croupier.runtime.security.keys import Tagger

log = structlog.get_logger()

_SAVE = """
    INSERT INTO croupier.table_snapshots (table_id, version, hash, state, tag, layout)
    SELECT *, %s FROM unnest(%b::text[], %b::bigint[], %b::bytea[], %b::bytea[], %b::bytea[])
    ON CONFLICT (table_id) DO UPDATE
    SET (version, hash, state, tag, layout)
        = (excluded.version, excluded.hash, excluded.state, excluded.tag, excluded.layout)
"""

# With the hash that the journal has at the snapshot's version, unless that entry is archived.
_LOAD = """
    SELECT table_id, snapshot.version, snapshot.hash, state, tag, journal.hash
    FROM croupier.table_snapshots AS snapshot
    LEFT JOIN croupier.journal ON stream = table_id AND stream <> log
        AND journal.version = snapshot.version
    WHERE table_id = ANY(%s) AND layout = %s
"""

_SAVE_EVERY_S = 1.0


class Snapshots:
    def __init__(self, journal: Journal, keys: Tagger) -> None:
        self._journal, self._keys = journal, keys
        self._unsaved: dict[str, tuple[str, int, bytes, bytes]] = {}
        self._work = asyncio.Event()

    def keep(self, snapshot: tuple[Entry, bytes]) -> None:
        """Queues a snapshot to be saved: a committed entry, and the table's state after it."""
        entry, state = snapshot
        self._unsaved[entry.stream] = (entry.stream, entry.version, entry.hash, state)
        self._work.set()

    async def load(self, table_ids: list[str]) -> dict[str, Table]:
        tables = {}
        rows = await self._journal.rows(_LOAD, (table_ids, LAYOUT))
        for table_id, version, hash_, state, tag, stored_hash in rows:
            # It may be of a history that the journal does not hold, as after a restore.
            if hash_ != (stored_hash or await self._archived_hash(table_id, version)):
                continue
            if not self._keys.is_tag("dealer", _tagged(table_id, hash_, state), tag):
                log.error("forged snapshot ignored", table=table_id)
                FORGED_RECORDS.labels("snapshots").inc()
                continue
            with suppress(ValueError):
                table = load_table(state)
                tables[table.id] = table
        return tables

    async def run(self) -> None:
        tag = self._keys.tag
        while True:
            await self._work.wait()
            await asyncio.sleep(_SAVE_EVERY_S)
            self._work.clear()
            rows = [
                (table_id, version, hash_, state, tag("dealer", _tagged(table_id, hash_, state)))
                for table_id, version, hash_, state in self._unsaved.values()
            ]
            self._unsaved = {}
            with suppress(psycopg.Error):
                await self._journal.rows(_SAVE, (LAYOUT, *map(list, zip(*rows, strict=True))))

    async def _archived_hash(self, table_id: str, version: int) -> bytes | None:
        # If the file cannot be read, the table's recovery says so.
        with suppress(JournalError):
            for entry in await self._journal.stream(table_id, version - 1, 1):
                return entry.hash
        return None


def _tagged(table_id: str, hash_: bytes, state: bytes) -> bytes:
    return f"snapshot {[table_id, hash_.hex(), LAYOUT]!a}".encode() + state
