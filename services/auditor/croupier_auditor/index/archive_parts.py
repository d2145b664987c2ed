"""The index's hands and snapshots as parts of an archive file. docs/formats.md gives the format.

The file's signed record, which is in the catalogue too, has a summary of them. So a query opens
only the files that may hold its answer.
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from pydantic import TypeAdapter

from croupier.games.table import snapshot
from croupier.journal.archive import ArchiveError, ArchiveFile, Listed
from croupier.typed_json import BYTES_AS_BASE64
from croupier_auditor.index.batch import BOOKS, LAYOUT, HandRow, SnapshotRow

_HANDS_PER_PART = 2_000


class Mark(NamedTuple):
    """Where a snapshot stands."""

    version: int
    hand: int
    time_ms: int


class HandsPart(NamedTuple):
    earliest_ms: int
    latest_ms: int
    largest_cents: int


@dataclass
class IndexSummary:
    __pydantic_config__ = BYTES_AS_BASE64

    hands: list[HandsPart] = field(default_factory=list)
    # The CRC-32 of the id of each table and player in those hands.
    ids: bytes = b""
    # By subject: its first and last snapshot, and those on both sides of a step back in time.
    marks: dict[str, list[Mark]] = field(default_factory=dict)
    table_layout: str = ""
    books_layout: str = ""

    @classmethod
    def of(cls, listed: Listed) -> "IndexSummary":
        if not (stored := listed.record.index_summary):
            return cls()
        try:
            return _SUMMARY_JSON.validate_json(zlib.decompress(stored))
        except (ValueError, zlib.error):
            raise ArchiveError(f"The catalogue's row for {listed.name} has been changed") from None

    def encode(self) -> bytes:
        return zlib.compress(_SUMMARY_JSON.dump_json(self))

    def may_have(self, id_: str) -> bool:
        return _crc(id_) in self.ids

    def marks_of(self, subject: str) -> list[Mark]:
        """None of another layout, so the reader replays from an earlier point."""
        if subject == BOOKS:
            is_readable = self.books_layout == LAYOUT
        else:
            is_readable = self.table_layout == snapshot.LAYOUT
        return self.marks.get(subject, []) if is_readable else []


_SUMMARY_JSON = TypeAdapter(IndexSummary)


def index_parts(
    hands: Iterable[HandRow], snapshots: Iterable[SnapshotRow]
) -> tuple[dict[str, bytes], IndexSummary]:
    parts, summary = {}, IndexSummary(table_layout=snapshot.LAYOUT, books_layout=LAYOUT)
    rows = sorted(hands, key=lambda row: row.order)
    for number, start in enumerate(range(0, len(rows), _HANDS_PER_PART)):
        some = rows[start : start + _HANDS_PER_PART]
        parts[f"hands/{number}"] = b"\n".join(map(_hand_line, some))
        largest_cents = max(row.size_cents for row in some)
        summary.hands.append(HandsPart(some[0].ended_ms, some[-1].ended_ms, largest_cents))
    ids = {id_ for row in rows for id_ in (row.table_id, *row.player_ids)}
    summary.ids = b"".join(sorted(map(_crc, ids)))
    by_subject: dict[str, dict[Mark, bytes]] = defaultdict(dict)
    for each in snapshots:
        by_subject[each.subject][Mark(each.version, each.hand, each.time_ms)] = each.state
    for subject, states in by_subject.items():
        marks = sorted(states)
        lines = (b"%d %d %d %s" % (*mark, states[mark]) for mark in marks)
        parts[f"snapshots/{subject}"] = b"\n".join(lines)
        steps_back = [mark for a, b in pairwise(marks) if b.time_ms < a.time_ms for mark in (a, b)]
        summary.marks[subject] = sorted({marks[0], *steps_back, marks[-1]})
    return parts, summary


def read_hands(file: ArchiveFile, number: int, ids: Sequence[str]) -> Iterator[HandRow]:
    """The hands of one part. It may leave out those that lack one of the ids."""
    lines = file.part(f"hands/{number}").splitlines()
    for id_ in ids:
        quoted = json.dumps(id_).encode()
        lines = [line for line in lines if quoted in line]
    for columns in json.loads(b"[%s]" % b",".join(lines)):
        row = HandRow._make(columns)
        yield row._replace(board=bytes(row.board))


def read_snapshots(file: ArchiveFile, subject: str) -> dict[Mark, bytes]:
    lines = (line.split(b" ", 3) for line in file.part(f"snapshots/{subject}").splitlines())
    return {Mark._make(map(int, numbers)): state for *numbers, state in lines}


def _hand_line(row: HandRow) -> bytes:
    return json.dumps(row, separators=(",", ":"), default=list).encode()


def _crc(id_: str) -> bytes:
    return zlib.crc32(id_.encode()).to_bytes(4)
