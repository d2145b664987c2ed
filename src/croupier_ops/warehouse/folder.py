"""A folder of Parquet files that each export adds a batch to.

A batch is a numbered folder with a file for each fact, and the cursor that follows it. It is
written under another name and then renamed, so a query sees all of a batch or none of it.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from croupier.client.feed import Mark
from croupier.journal import Entry
from croupier.plurals import counted
from croupier.runtime.security.private_files import sync_file, sync_folder
from croupier_ops.errors import UsageError
from croupier_ops.local.locks import holding
from croupier_ops.warehouse.columns import tables_of
from croupier_ops.warehouse.cursor_file import read_cursor, write_cursor

LOST = "lost"
# A long export is cut into batches, so that an interruption loses only the last.
BATCH_ENTRIES = 2_000_000
# How many are converted at a time. Each such part is one row group in each of its files.
PART_ENTRIES = 20_000
_CURSOR, _DRAFT, _LOCK = "cursor.json", ".draft", ".lock"
_BATCH = "[0-9]" * 8
# For the way from a worker. Every core is busy, so threads would only add work.
_PACKING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_UNPACKING = pa.ipc.IpcReadOptions(use_threads=False)


class Part(NamedTuple):
    """Some entries as a table for each file, and what they change in the cursor."""

    # In Arrow's stream format, which passes between processes sooner than a pickled table.
    tables: dict[str, pa.Buffer]
    marks: dict[str, Mark]


def part_of(entries: list[Entry]) -> Part:
    lasts = {entry.log: entry for entry in entries}
    marks = {log: Mark(last.position, last.time_ms) for log, last in lasts.items()}
    return Part({name: _as_stream(table) for name, table in tables_of(entries)}, marks)


def _as_stream(table: pa.Table) -> pa.Buffer:
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema, options=_PACKING) as writer:
        writer.write_table(table)
    return stream.getvalue()


class ParquetFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.added, self.rewound = path, 0, 0
        # It is two folders down, where a query of "*/table.showdown.parquet" does not look.
        self._draft = path / _DRAFT / "batch"
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._waiting: list[Entry] = []
        self._in_batch = 0
        self.cursor = self._stored_cursor()

    def add(self, page: Sequence[Entry]) -> None:
        """Takes entries that follow the cursor."""
        self._waiting += page
        if len(self._waiting) >= PART_ENTRIES:
            self._add_waiting()

    def add_part(self, entries: int, part: Part) -> None:
        """As `add`, for entries that are already converted."""
        self._draft.mkdir(parents=True, exist_ok=True)
        for name, stream in part.tables.items():
            table = pa.ipc.open_stream(stream, options=_UNPACKING).read_all()
            if name not in self._writers:
                file = self._draft / f"{name}.parquet"
                # Under zstd, dictionaries make the files larger, and the writing slower.
                self._writers[name] = pq.ParquetWriter(
                    file, table.schema, compression="zstd", use_dictionary=False
                )
            self._writers[name].write_table(table)
        self.cursor |= part.marks
        self._in_batch += entries
        if self._in_batch >= BATCH_ENTRIES:
            self.finish_batch()

    def finish_batch(self) -> None:
        self._add_waiting()
        if not self._in_batch:
            return
        self._close_files()
        for file in self._draft.iterdir():
            with file.open("rb") as written:
                sync_file(written)
        write_cursor(self._draft / _CURSOR, self.cursor)
        # No number is used twice, so a loader that remembers the last one misses nothing.
        used = [*self.path.glob(_BATCH), *self.path.glob(f"{LOST}/{_BATCH}")]
        number = max((int(each.name) for each in used), default=0) + 1
        self._draft.rename(self.path / f"{number:08}")
        sync_folder(self.path)
        self.added, self._in_batch = self.added + self._in_batch, 0

    def rewind(self) -> None:
        """Moves the last batch aside, and goes back to the cursor before it."""
        # What was read before a restore in the middle of this export is lost history too.
        self.finish_batch()
        last = max(self.path.glob(_BATCH))
        (self.path / LOST).mkdir(exist_ok=True)
        last.rename(self.path / LOST / last.name)
        sync_folder(self.path)
        self.cursor, self.rewound = self._stored_cursor(), self.rewound + 1

    def summary(self) -> str:
        moved = f"Batches moved to {self.path / LOST}: {self.rewound}. " if self.rewound else ""
        return f"{moved}Added {counted(self.added, 'event')} to {self.path}."

    def drop_draft(self) -> None:
        self._close_files()
        shutil.rmtree(self._draft.parent, ignore_errors=True)

    def _stored_cursor(self) -> dict[str, Mark]:
        last = max(self.path.glob(_BATCH), default=None)
        return read_cursor(last / _CURSOR) if last else {}

    def _add_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting:
            self.add_part(len(waiting), part_of(waiting))

    def _close_files(self) -> None:
        while self._writers:
            self._writers.popitem()[1].close()


@contextmanager
def adding_to(path: Path) -> Iterator[ParquetFolder]:
    """What was added is kept if the block ends well. A new folder is for its owner alone."""
    if str(path) == "-" or not path.parent.is_dir() or (path.exists() and not path.is_dir()):
        raise UsageError(f"Cannot write Parquet to {path}: give a folder, in one that exists")
    path.mkdir(mode=0o700, exist_ok=True)
    with holding(path / _LOCK, 0, f"Another export is writing to {path}"):
        folder = ParquetFolder(path)
        folder.drop_draft()
        try:
            yield folder
            folder.finish_batch()
        finally:
            folder.drop_draft()
