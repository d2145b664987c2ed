"""Stored snapshots of tables. They only shorten recovery, so losing any costs nothing but time."""

import asyncio
from contextlib import suppress

import psycopg

from croupier.games.table.snapshot import LAYOUT, load_table
from croupier.games.table.state import Table
from croupier.journal import Entry, Journal

_SAVE = """
    INSERT INTO croupier.table_snapshots (table_id, version, hash, state, layout)
    SELECT *, %s FROM unnest(%b::text[], %b::bigint[], %b::bytea[], %b::bytea[])
    ON CONFLICT (table_id) DO UPDATE
    SET (version, hash, state, layout)
        = (excluded.version, excluded.hash, excluded.state, excluded.layout)
"""

# The join drops a snapshot of a history that the journal does not hold, as after a restore.
_LOAD = """
    SELECT state FROM croupier.table_snapshots AS snapshot
    JOIN croupier.journal ON stream = table_id AND stream <> log
        AND journal.version = snapshot.version AND journal.hash = snapshot.hash
    WHERE table_id = ANY(%s) AND layout = %s
"""

_SAVE_EVERY_S = 1.0


class Snapshots:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._unsaved: dict[str, tuple[str, int, bytes, bytes]] = {}
        self._work = asyncio.Event()

    def keep(self, snapshot: tuple[Entry, bytes]) -> None:
        """Queues a snapshot to be saved: a committed entry, and the table's state after it."""
        entry, state = snapshot
        self._unsaved[entry.stream] = (entry.stream, entry.version, entry.hash, state)
        self._work.set()

    async def load(self, table_ids: list[str]) -> dict[str, Table]:
        tables = {}
        for (state,) in await self._journal.rows(_LOAD, (table_ids, LAYOUT)):
            with suppress(ValueError):
                table = load_table(state)
                tables[table.id] = table
        return tables

    async def run(self) -> None:
        while True:
            await self._work.wait()
            await asyncio.sleep(_SAVE_EVERY_S)
            self._work.clear()
            rows, self._unsaved = self._unsaved.values(), {}
            with suppress(psycopg.Error):
                await self._journal.rows(_SAVE, (LAYOUT, *map(list, zip(*rows, strict=True))))
