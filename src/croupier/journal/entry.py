"""An entry of the journal, and the hash that chains it to the one before. Pure."""

import struct
import zlib
from collections.abc import Iterable
from hashlib import sha256
from typing import Any, NamedTuple

from croupier.tournament_ids import series_of, tournament_of

TABLE_LOGS = tuple(f"tables-{number}" for number in range(8))
LEDGER_LOG, CONTROL_LOG, AUDIT_LOG = "ledger", "control", "audit"
LOGS = (*TABLE_LOGS, LEDGER_LOG, CONTROL_LOG, AUDIT_LOG)

LOG_TAKEN, REFUSAL = "log_taken", "refusal"

_NUMBERS_AND_LENGTHS = struct.Struct(">3q6I").pack
# A copy is quicker than `sha256()`, which has OpenSSL look the algorithm up each time.
_new_sha256 = sha256().copy


class Head(NamedTuple):
    """The end of a log, or a reader's place in it."""

    position: int
    hash: bytes


START = Head(0, bytes(32))


class Entry(NamedTuple):
    log: str
    position: int
    # A table's id and version. An entry of no such stream repeats its log and position.
    stream: str
    version: int
    kind: str
    time_ms: int
    # "<caller>/<request id>" on the first entry that a request caused, and otherwise empty.
    request: str
    body: bytes
    private: bytes
    hash: bytes

    @property
    def head(self) -> Head:
        return Head(self.position, self.hash)

    def follows(self, previous_hash: bytes) -> bool:
        return self.hash == chain_hash(previous_hash, *self[:-1])


class Page(NamedTuple):
    """One read of a log: its entries, where the next read starts, and whether this was the end."""

    entries: list[Entry]
    cursor: Head
    caught_up: bool


class JournalError(Exception):
    """The journal holds something that its reader must not go past."""


def as_entries(rows: Iterable[tuple[Any, ...]]) -> list[Entry]:
    """Rows of the journal as entries, which leave out the column of vouchers."""
    new = tuple.__new__
    return [new(Entry, row[:10]) for row in rows]


def table_log(table_id: str) -> str:
    """The tournaments of a series, and all their tables, share the log of the series' name."""
    if tournament := tournament_of(table_id):
        table_id = series_of(tournament)
    return TABLE_LOGS[zlib.crc32(table_id.encode()) % len(TABLE_LOGS)]


def chain_hash(
    previous: bytes,
    log: str,
    position: int,
    stream: str,
    version: int,
    kind: str,
    time_ms: int,
    request: str,
    body: bytes,
    private: bytes,
) -> bytes:
    """Hashes the previous hash and every column.

    The columns' lengths are hashed too, so that no byte can move from one column to the next. A
    text's length is in code points.
    """
    sizes = _NUMBERS_AND_LENGTHS(
        position, version, time_ms,
        len(log), len(stream), len(kind), len(request), len(body), len(private),
    )  # fmt: skip
    texts = f"{log}{stream}{kind}{request}".encode()
    hasher = _new_sha256()
    hasher.update(b"".join((previous, sizes, texts, body, private)))
    return hasher.digest()


class Chain:
    """Numbers and hashes the next entries of one log."""

    __slots__ = ("hash", "log", "position")

    def __init__(self, log: str, head: Head = START) -> None:
        self.log = log
        self.position, self.hash = head

    def add(
        self,
        kind: str,
        time_ms: int,
        body: bytes,
        private: bytes = b"",
        request: str = "",
        stream: str = "",
        version: int = 0,
    ) -> Entry:
        log, position = self.log, self.position + 1
        stream, version = stream or log, version or position
        self.position = position
        self.hash = hash_ = chain_hash(
            self.hash, log, position, stream, version, kind, time_ms, request, body, private
        )
        # Bypass the named tuple's own constructor, which is written in Python and takes twice as
        # long.
        return tuple.__new__(
            Entry, (log, position, stream, version, kind, time_ms, request, body, private, hash_)
        )
