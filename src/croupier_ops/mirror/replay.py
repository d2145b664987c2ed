"""Applying a mirror's changes to what its base gave: to the files, and to the database."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from psycopg.sql import SQL, Identifier

from croupier.journal import Connection
from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier_auditor.offline.reveal_notes import note_files
from croupier_ops.backup.archive import is_floor_file
from croupier_ops.backup.take import floor_files
from croupier_ops.errors import UsageError
from croupier_ops.mirror.changes import COPY_END, COPY_START, row_key

Parts = Iterable[tuple[str, bytes]]

_DELETE = "DELETE FROM {} AS t WHERE {} IN (SELECT unnest(%s::text[]))"
_INSERT = """
    INSERT INTO {0} OVERRIDING SYSTEM VALUE
    SELECT * FROM json_populate_recordset(NULL::{0}, %s::json)
"""


def apply_to_files(parts: Parts, folder: Path) -> None:
    new_lines: defaultdict[Path, bytearray] = defaultdict(bytearray)
    for name, content in parts:
        kind, _, inside = name.partition("/")
        if kind == "checkpoints":
            new_lines[_place(folder, name)] += content
        elif kind == "file":
            write_private(_place(folder, inside), content)
        elif kind == "names":
            kept = {folder / each for each in json.loads(content)}
            for file in {*floor_files(folder), *note_files(folder / "checkpoints")} - kept:
                file.unlink()
    for file, lines in new_lines.items():
        write_private(file, (file.read_bytes() if file.exists() else b"") + lines)


def _place(folder: Path, name: str) -> Path:
    if not is_floor_file(name):
        raise UsageError(f"The mirror holds {name[:100]!r}, which is not one of a floor's files")
    make_private_folder((folder / name).parent)
    return folder / name


async def apply_to_database(parts: Parts, connection: Connection) -> None:
    """Appends to the journal as it reads. Of other rows it writes only the last state."""
    changed: defaultdict[str, dict[str, str]] = defaultdict(dict)
    kept: dict[str, list[str]] = {}
    statement = "COPY croupier.journal FROM STDIN (FORMAT BINARY)"
    async with connection.cursor().copy(statement) as journal:
        await journal.write(COPY_START)
        for name, content in parts:
            kind, _, table = name.partition("/")
            if kind == "journal":
                await journal.write(content)
            elif kind == "rows":
                changed[table] |= json.loads(content)
            elif kind == "keys":
                kept[table] = json.loads(content)
                rows = changed[table]
                changed[table] = {key: rows[key] for key in kept[table] if key in rows}
        await journal.write(COPY_END)
    for table, rows in changed.items():
        await _write_rows(connection, table, rows, kept.get(table))
    await connection.execute("ANALYZE croupier.journal")


async def _write_rows(
    connection: Connection, table: str, rows: dict[str, str], kept: list[str] | None
) -> None:
    """Makes a table hold the changed rows, and those of the base's others that were kept."""
    name, key = Identifier("croupier", table), await row_key(connection, table)
    listed = await connection.execute(SQL("SELECT {} FROM {} AS t").format(key, name))
    held = {each for (each,) in await listed.fetchall()}
    gone = held & rows.keys() | (set() if kept is None else held - set(kept))
    if gone:
        await connection.execute(SQL(_DELETE).format(name, key), (list(gone),))
    await connection.execute(SQL(_INSERT).format(name), (f"[{','.join(rows.values())}]",))
