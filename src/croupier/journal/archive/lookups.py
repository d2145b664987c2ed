"""Finding entries in the archive: a query of the catalogue, and what to read with its rows.

A reader asks the journal first and the catalogue after. Rows leave in the transaction that lists
their file, so in that order it misses none.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from hashlib import sha256
from itertools import islice
from typing import Any, LiteralString, NamedTuple

from psycopg.abc import Params

from croupier.journal.archive.folder import ArchiveFolder
from croupier.journal.archive.records import Listed
from croupier.journal.entry import Entry

Rows = Sequence[tuple[Any, ...]]
Place = tuple[str, int]

FILES = "SELECT name, bytes, signed FROM croupier.archive_files ORDER BY number"

# These two pass over the files that a read of `limit` entries cannot reach.
_OF_LOG = """
    SELECT name, bytes, signed FROM croupier.archive_ranges
    JOIN croupier.archive_files ON number = file
    WHERE log = %(log)s AND last_position > %(after)s AND last_position <= coalesce((
        SELECT min(last_position) FROM croupier.archive_ranges
        WHERE log = %(log)s AND last_position >= %(last)s
    ), %(last)s)
    ORDER BY last_position
"""
_OF_STREAM = """
    SELECT name, bytes, signed FROM croupier.archive_streams
    JOIN croupier.archive_files ON number = file
    WHERE stream = %(stream)s AND last_version > %(after)s AND last_version <= coalesce((
        SELECT min(last_version) FROM croupier.archive_streams
        WHERE stream = %(stream)s AND last_version >= %(last)s
    ), %(last)s)
    ORDER BY last_version
"""
_AT = """
    SELECT place.*, name, bytes, signed
    FROM unnest(%s::text[], %s::bigint[]) AS place (log, position), LATERAL (
        SELECT file FROM croupier.archive_ranges
        WHERE log = place.log AND last_position >= position ORDER BY last_position LIMIT 1
    ) AS holder JOIN croupier.archive_files ON number = file
    ORDER BY log, position
"""

_MAX_BIGINT = 2**63 - 1


class Lookup(NamedTuple):
    """Completes a read of the journal. If the query gives no row, that read was whole."""

    query: LiteralString
    params: Params
    complete: Callable[[ArchiveFolder, Rows], list[Entry]]


def in_log(found: list[Entry], log: str, after: int, limit: int) -> Lookup | None:
    # A log's last entry never leaves, so whatever is archived leaves a gap before it.
    if not found or found[-1].position == max(after, 0) + len(found):
        return None

    def complete(folder: ArchiveFolder, files: Rows) -> list[Entry]:
        archived = (e for file in files for e in folder.open(Listed(*file)).after(log, after))
        return _merged(found, archived, limit)

    last = min(max(after, 0) + limit, _MAX_BIGINT)
    return Lookup(_OF_LOG, {"log": log, "after": after, "last": last}, complete)


def in_stream(found: list[Entry], stream: str, after: int, limit: int) -> Lookup | None:
    if limit <= 0 or (len(found) == limit and found[-1].version == after + limit):
        return None

    def complete(folder: ArchiveFolder, files: Rows) -> list[Entry]:
        archived = (e for file in files for e in folder.open(Listed(*file)).stream(stream, after))
        return _merged(found, archived, limit)

    last = min(after + limit, _MAX_BIGINT)
    return Lookup(_OF_STREAM, {"stream": stream, "after": after, "last": last}, complete)


def at(found: list[Entry], places: Collection[Place]) -> Lookup | None:
    if not (missing := set(places).difference((each.log, each.position) for each in found)):
        return None

    def complete(folder: ArchiveFolder, rows: Rows) -> list[Entry]:
        archived = (folder.open(Listed(*file)).at(log, position) for log, position, *file in rows)
        return sorted([*found, *filter(None, archived)])

    return Lookup(_AT, columns_of(missing), complete)


def columns_of(places: Collection[Place]) -> tuple[list[str], list[int]]:
    return [log for log, _ in places], [position for _, position in places]


def request_digest(request: str) -> int:
    return int.from_bytes(sha256(request.encode()).digest()[:8], "big", signed=True)


def _merged(found: list[Entry], archived: Iterable[Entry], limit: int) -> list[Entry]:
    """An entry may be in both places. The file's copy is taken, since that one is signed."""
    by_position = {entry.position: entry for entry in (*found, *islice(archived, limit))}
    return [by_position[position] for position in sorted(by_position)[:limit]]
