"""Applying a mirror's changes to what its base gave: to the files, and to the database."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from psycopg.sql import SQL, Identifier

from croupier.journal import Connection
from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier_auditor.offline.reveal_notes import note_files
from croupier_ops.backup.archive import is_floor_file
from croupier_ops.backup.take import floor_files
from croupier_ops.errors import UsageError
from croupier_ops.mirror.changes import COPY_END, COPY_START, keys_in, row_key

Parts = Iterable[tuple[str, bytes]]

_ROWS = "SELECT {1}, to_json(t)::text FROM {0} AS t WHERE {1} IN (SELECT unnest(%s::text[]))"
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


@dataclass
class _TableChanges:
    """What became of a table since the base."""

    # The last state of each changed row that is still there, as JSON by its key.
    rows: dict[str, str] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)
    # The last list of all keys. A row of the base that is not on it was deleted.
    listed: set[str] | None = None

    def apply(self, kind: str, content: bytes) -> None:
        if kind == "rows":
            self.rows |= json.loads(content)
        elif kind == "gone":
            for key in json.loads(content):
                self.gone.add(key)
                self.rows.pop(key, None)
        else:
            self.listed = set(json.loads(content))
            self.rows = {key: row for key, row in self.rows.items() if key in self.listed}

    async def write(self, connection: Connection, table: str) -> None:
        name, key = Identifier("croupier", table), await row_key(connection, table)
        held = await keys_in(connection, table)
        found = await connection.execute(SQL(_ROWS).format(name, key), (list(self.rows),))
        same = {each for each, row in await found.fetchall() if self.rows[each] == row}
        deleted = self.gone | (set() if self.listed is None else held - self.listed)
        # Deletes nothing that it need not, since an append-only table refuses the statement.
        if outdated := (held - same) & (deleted | self.rows.keys()):
            await connection.execute(SQL(_DELETE).format(name, key), (list(outdated),))
        new = ",".join(row for each, row in self.rows.items() if each not in same)
        await connection.execute(SQL(_INSERT).format(name), (f"[{new}]",))


async def apply_to_database(parts: Parts, connection: Connection) -> None:
    """Appends to the journal as it reads. Of other rows it writes only the last state."""
    tables: defaultdict[str, _TableChanges] = defaultdict(_TableChanges)
    statement = "COPY croupier.journal FROM STDIN (FORMAT BINARY)"
    async with connection.cursor().copy(statement) as journal:
        await journal.write(COPY_START)
        for name, content in parts:
            kind, _, table = name.partition("/")
            if kind == "journal":
                await journal.write(content)
            elif kind in ("rows", "gone", "keys"):
                tables[table].apply(kind, content)
        await journal.write(COPY_END)
    for table, changes in tables.items():
        await changes.write(connection, table)
    await connection.execute("ANALYZE croupier.journal")
