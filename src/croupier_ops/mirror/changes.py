"""Reading what is new in a floor since a cursor, as the parts of frames.

    journal             new rows that were vouched for, as binary COPY gives them
    rows/TABLE          changed rows, as JSON by their keys
    gone/TABLE          the keys of deleted rows
    keys/TABLE          the keys of all rows, when the reader is new and cannot tell which are gone
    checkpoints/NAME    new lines of a file of checkpoints
    names               the names of the floor's other files, if any has changed
    file/NAME           each of those

The auditor's index and the archive's catalogue stay as the base has them. A restored floor has all
the journal's rows since, so it brings both up to date by itself.
"""

import hashlib
import json
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from psycopg.sql import SQL, Composable, Identifier

from croupier.journal import LOGS, Connection, Journal
from croupier.journal.proofs import Proofs
from croupier.runtime.security.keys import Keys
from croupier_auditor.offline.reveal_notes import note_files
from croupier_ops.backup.archive import check_size
from croupier_ops.backup.tables import table_names
from croupier_ops.backup.take import begin_between_checkpoints, floor_files
from croupier_ops.mirror.frames import FRAME_BYTES
from croupier_ops.mirror.progress import Cursor

# Derived from the journal. They are copied now and then, so that a restored floor starts quickly.
SNAPSHOT_TABLES = ("table_snapshots", "wallet_books")
# What binary COPY puts before and after its rows.
COPY_START, COPY_END = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"

_AS_IN_THE_BASE = ("journal", "audit_", "archive_")
_ROWS_A_PART = 1_000

_NEW_ROWS = """
    COPY (
        SELECT * FROM croupier.journal WHERE log = %s AND position > %s AND position <= %s
        ORDER BY position
    ) TO STDOUT (FORMAT BINARY)
"""
_NEXT = """
    SELECT position, encode(hash, 'hex') FROM croupier.journal WHERE log = %s AND position > %s
    ORDER BY position LIMIT 1
"""
_HASHES = """
    SELECT log, encode(hash, 'hex') FROM croupier.journal
    JOIN unnest(%s::text[], %s::bigint[]) AS place (log, position) USING (log, position)
"""
_KEY_COLUMNS = """
    SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey)
    WHERE indrelid = %s::regclass AND indisprimary ORDER BY attnum
"""
# A row's xmin is the transaction that last wrote it. Comparing ages is safe when ids wrap around.
_IS_CHANGED = "age(xmin) BETWEEN 0 AND (SELECT age(%s::xid))"
_COUNTS = f"SELECT count(*), count(*) FILTER (WHERE {_IS_CHANGED}) FROM {{}}"
_CHANGED = f"SELECT {{}}, to_json(t)::text FROM {{}} AS t WHERE {_IS_CHANGED}"
_MOMENT = """
    SELECT system_identifier, pg_snapshot_xmin(pg_current_snapshot())::xid::text
    FROM pg_control_system()
"""

AddPart = Callable[[str, bytes], None]
# A position and its hash in hex, by log.
Places = dict[str, tuple[int, str]]


class Diverged(Exception):
    """A generation cannot be continued, so a new one is needed. The message says why."""


class Snapshot(NamedTuple):
    """The floor at one moment, while its connection's transaction is open."""

    connection: Connection
    folder: Path
    cluster: int
    migration: int
    # The oldest transaction that was still running.
    horizon: str
    checkpoint_sizes: dict[Path, int]


async def take_snapshot(connection: Connection, folder: Path) -> Snapshot:
    migration, sizes = await begin_between_checkpoints(connection, folder / "checkpoints")
    ((cluster, horizon),) = await (await connection.execute(_MOMENT)).fetchall()
    return Snapshot(connection, folder, cluster, migration, horizon, sizes)


async def cursor_after_base(snapshot: Snapshot) -> Cursor:
    """The cursor for a base of this snapshot. Call it before the base's files are read."""
    tables = await table_names(snapshot.connection)
    followed = [table for table in tables if not table.startswith(_AS_IN_THE_BASE)]
    heads = await _vouched_heads(snapshot, {})
    return Cursor(
        heads=heads,
        forged=await _entries_past(snapshot.connection, heads),
        horizons=dict.fromkeys(followed, snapshot.horizon),
        checkpoints=_add_checkpoints(snapshot, _last_checkpoint_file(snapshot), lambda *_: None),
        files=_digest(_other_files(snapshot.folder)),
    )


async def row_key(connection: Connection, table: str) -> Composable:
    """An expression for a row's primary key, as text. A row with none is its own key."""
    found = await connection.execute(_KEY_COLUMNS, (f"croupier.{table}",))
    columns = SQL(", ").join(Identifier(column) for (column,) in await found.fetchall())
    return SQL("ROW({})::text").format(columns) if found.rowcount else SQL("t::text")


async def keys_in(connection: Connection, table: str) -> set[str]:
    names = await row_key(connection, table), Identifier("croupier", table)
    listed = await connection.execute(SQL("SELECT json_agg({}) FROM {} AS t").format(*names))
    return set((await listed.fetchall())[0][0] or ())


class ChangeReader:
    """Remembers each table's keys, to notice a deletion. Drop it if a copy is not stored."""

    def __init__(self) -> None:
        self._keys: dict[str, set[str]] = {}
        self._key_expressions: dict[str, Composable] = {}

    async def read(
        self, snapshot: Snapshot, cursor: Cursor, add: AddPart, skip: Collection[str] = ()
    ) -> Cursor:
        """Gives `add` all that follows the cursor, but for the tables to skip."""
        heads = await _add_journal(snapshot, cursor, add)
        horizons = dict(cursor.horizons)
        for table in sorted(horizons.keys() - set(skip)):
            await self._add_table(snapshot.connection, table, horizons[table], add)
            horizons[table] = snapshot.horizon
        return Cursor(
            heads=heads,
            forged=cursor.forged,
            horizons=horizons,
            checkpoints=_add_checkpoints(snapshot, cursor.checkpoints, add),
            files=_add_other_files(snapshot.folder, cursor.files, add),
        )

    async def _add_table(
        self, connection: Connection, table: str, horizon: str, add: AddPart
    ) -> None:
        if table not in self._key_expressions:
            self._key_expressions[table] = await row_key(connection, table)
        key, name = self._key_expressions[table], Identifier("croupier", table)
        counted = await connection.execute(SQL(_COUNTS).format(name), (horizon,))
        ((count, changed_count),) = await counted.fetchall()
        keys = self._keys.get(table, set())
        if changed_count:
            changed = await connection.execute(SQL(_CHANGED).format(key, name), (horizon,))
            while rows := await changed.fetchmany(_ROWS_A_PART):
                add(f"rows/{table}", json.dumps(dict(rows)).encode())
                keys.update(each for each, _ in rows)
        if table not in self._keys:
            self._keys[table] = await keys_in(connection, table)
            add(f"keys/{table}", json.dumps(list(self._keys[table])).encode())
        elif count != len(keys):
            self._keys[table] = await keys_in(connection, table)
            add(f"gone/{table}", json.dumps(list(keys - self._keys[table])).encode())


async def _vouched_heads(snapshot: Snapshot, known: Places) -> Places:
    """A forged entry far past a log's end must not hide the true ones that come below it."""
    journal, heads = Journal.in_transaction(snapshot.connection), dict(known)
    proofs = Proofs(journal.rows, Keys(snapshot.folder / "keys"))
    for log, end in (await journal.heads()).items():
        if end.position > (after := known.get(log, (0, ""))[0]):
            head = await proofs.vouched_head(log, end.position, depth=0)
            if head.position > after:
                heads[log] = head.position, head.hash.hex()
    return heads


async def _entries_past(connection: Connection, heads: Places) -> Places:
    return {
        log: (position, hash_)
        for log in LOGS
        async for position, hash_ in await connection.execute(
            _NEXT, (log, heads.get(log, (0, ""))[0])
        )
    }


async def _holds(connection: Connection, places: Places) -> bool:
    columns = list(places), [position for position, _ in places.values()]
    held: dict[str, str] = dict(await (await connection.execute(_HASHES, columns)).fetchall())
    return held == {log: hash_ for log, (_, hash_) in places.items()}


async def _add_journal(snapshot: Snapshot, cursor: Cursor, add: AddPart) -> Places:
    connection = snapshot.connection
    if not await _holds(connection, cursor.heads):
        raise Diverged("the database no longer holds the entries that were copied last")
    if cursor.forged and not await _holds(connection, cursor.forged):
        raise Diverged("the base holds forged entries that have been set aside")
    heads = await _vouched_heads(snapshot, cursor.heads)
    for log, (last, _) in heads.items():
        after = cursor.heads.get(log, (0, ""))[0]
        if last > after and await _add_rows(connection, log, after, last, add) != last - after:
            raise Diverged(f"the database lacks entries of {log} that were not copied yet")
    return heads


async def _add_rows(connection: Connection, log: str, after: int, last: int, add: AddPart) -> int:
    chunk, cursor = bytearray(), connection.cursor()
    async with cursor.copy(_NEW_ROWS, (log, after, last)) as rows:
        # The server sends a row at a time, and the end by itself.
        chunk += bytes(await rows.read()).removeprefix(COPY_START)
        async for row in rows:
            if len(chunk) >= FRAME_BYTES:
                add("journal", bytes(chunk))
                chunk.clear()
            chunk += row
    add("journal", bytes(chunk[: -len(COPY_END)]))
    return cursor.rowcount


def _last_checkpoint_file(snapshot: Snapshot) -> tuple[str, int]:
    return max((x.name for x in snapshot.checkpoint_sizes if x.suffix == ".jsonl"), default=""), 0


def _add_checkpoints(snapshot: Snapshot, place: tuple[str, int], add: AddPart) -> tuple[str, int]:
    """Adds the whole lines after a place. The auditor appends only to the last file."""
    for file, size in snapshot.checkpoint_sizes.items():
        if file.suffix == ".jsonl" and (file.name, size) > place:
            start = place[1] if file.name == place[0] else 0
            with file.open("rb") as source:
                source.seek(start)
                lines = b"".join(source.read(size - start).rpartition(b"\n")[:2])
            if lines:
                add(f"checkpoints/{file.name}", lines)
            place = file.name, start + len(lines)
    return place


def _other_files(folder: Path) -> list[Path]:
    return [*floor_files(folder), *note_files(folder / "checkpoints")]


def _digest(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with suppress(FileNotFoundError):
            stat = file.stat()
            digest.update(repr((str(file), stat.st_size, stat.st_ctime_ns)).encode())
    return digest.hexdigest()


def _add_other_files(folder: Path, copied: str, add: AddPart) -> str:
    """Adds all the keys, settings, seeds and certificates if one has changed. They are small."""
    files = _other_files(folder)
    if (digest := _digest(files)) != copied:
        names = [file.relative_to(folder).as_posix() for file in files]
        add("names", json.dumps(names).encode())
        for name, file in zip(names, files, strict=True):
            with suppress(FileNotFoundError):
                check_size(name, file.stat().st_size)
                add(f"file/{name}", file.read_bytes())
    return digest
