"""Reading archive files. Each part is checked against the file's record before it is used."""

import os
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from croupier.journal.archive.blocks import decode_block
from croupier.journal.archive.records import MAGIC, ArchiveError, Listed, ending
from croupier.journal.entry import Entry
from croupier.v1.archive_pb2 import ArchiveContents, ArchivePart

MAX_PART_BYTES = 256 << 20

# For each process. A decoded block takes about half a megabyte.
_CACHED_FILES, _CACHED_BLOCKS = 16, 64


@dataclass(frozen=True)
class ArchiveFolder:
    """The folder of a floor's archive files. `path` is None if the caller was given none."""

    path: Path | None

    def open(self, listed: Listed) -> "ArchiveFile":
        path, changed_ns = self.check_present(listed)
        return _opened(path, listed, changed_ns)

    def check_present(self, listed: Listed) -> tuple[Path, int]:
        """Checks a file's size without reading it. Gives its path, and when it last changed."""
        # The name is worked out again, so that no catalogue can lead out of the folder.
        if listed != Listed.of(listed.signed):
            raise ArchiveError(f"The catalogue's row for {listed.name!a:.80} has been changed")
        if self.path is None:
            raise ArchiveError(
                f"This history is in the archive file {listed.name}. Set CROUPIER_ARCHIVE to its"
                " folder"
            )
        path = self.path / listed.name
        try:
            status = path.stat()
        except OSError as error:
            raise _unreadable(path, error) from None
        if status.st_size != listed.size:
            raise _changed(path)
        return path, status.st_ctime_ns


class ArchiveFile:
    def __init__(self, path: Path, listed: Listed) -> None:
        self.path, self.listed = path, listed
        end = ending(listed.signed)
        if (
            self._bytes(0, len(MAGIC)) + self._bytes(listed.size - len(end), len(end))
            != MAGIC + end
        ):
            raise _changed(path)
        self._contents = ArchiveContents.FromString(self._read(listed.record.contents))

    @property
    def part_names(self) -> list[str]:
        return sorted(self._contents.named)

    @property
    def logs(self) -> list[str]:
        """The logs of which it holds any entry."""
        return sorted(self._contents.logs)

    def part(self, name: str) -> bytes:
        if name not in self._contents.named:
            raise ArchiveError(f"The archive file {self.path} has no part {name}")
        return self._read(self._contents.named[name])

    def check(self) -> None:
        """Checks every byte, and expands nothing."""
        blocks = (part for log in self._contents.logs.values() for part in log.parts)
        for part in (*blocks, *self._contents.named.values()):
            self._stored(part)

    def pages(self, log: str) -> Iterator[list[Entry]]:
        """All of a log's entries, each block read from the disk afresh."""
        return (self.block(log, number) for number in range(len(self._blocks(log).parts)))

    def after(self, log: str, position: int) -> Iterator[Entry]:
        ends = self._blocks(log).last_positions
        for number in range(bisect_right(ends, position), len(ends)):
            block = _cached_block(self, log, number)
            yield from block[bisect_right(block, position, key=lambda entry: entry.position) :]

    def at(self, log: str, position: int) -> Entry | None:
        entry = next(self.after(log, position - 1), None)
        return entry if entry and entry.position == position else None

    def stream(self, name: str, after: int) -> Iterator[Entry]:
        """A table's or an account's entries that follow a version."""
        stream = self._contents.streams.get(name) or ArchiveContents.Stream()
        for number in stream.blocks[bisect_left(stream.last_versions, after + 1) :]:
            block = _cached_block(self, stream.log, number)
            yield from (each for each in block if each.stream == name and each.version > after)

    def block(self, log: str, number: int) -> list[Entry]:
        return decode_block(log, self._read(self._blocks(log).parts[number]))

    def _blocks(self, log: str) -> ArchiveContents.Blocks:
        return self._contents.logs.get(log) or ArchiveContents.Blocks()

    def _stored(self, part: ArchivePart) -> bytes:
        stored = self._bytes(part.offset, min(part.stored_bytes, MAX_PART_BYTES))
        if sha256(stored).digest() != part.sha256:
            raise _changed(self.path)
        return stored

    def _read(self, part: ArchivePart) -> bytes:
        expander = zlib.decompressobj()
        content = expander.decompress(self._stored(part), MAX_PART_BYTES)
        if not expander.eof:
            raise ArchiveError(f"A part of {self.path} is over {MAX_PART_BYTES:,} bytes")
        return content

    def _bytes(self, offset: int, count: int) -> bytes:
        try:
            with self.path.open("rb") as file:
                return os.pread(file.fileno(), count, offset)
        except OSError as error:
            raise _unreadable(self.path, error) from None


@lru_cache(_CACHED_FILES)
def _opened(path: Path, listed: Listed, changed_ns: int) -> ArchiveFile:
    """The time is part of the key, so that a file which has been touched is read again."""
    return ArchiveFile(path, listed)


_cached_block = lru_cache(_CACHED_BLOCKS)(ArchiveFile.block)


def _changed(path: Path) -> ArchiveError:
    return ArchiveError(f"The archive file {path} has been changed. Put it back from a backup")


def _unreadable(path: Path, error: OSError) -> ArchiveError:
    if isinstance(error, FileNotFoundError):
        return ArchiveError(f"The archive file {path} is missing. Put it back from a backup")
    return ArchiveError(f"Cannot read the archive file {path}: {error.strerror}")
