"""Reading the journal and its archive through one blocking connection."""

from collections.abc import Callable, Collection
from functools import cached_property, partial
from pathlib import Path
from typing import Any, LiteralString

from psycopg import Connection
from psycopg.abc import Params

from croupier.journal import queries
from croupier.journal.archive import ArchiveFolder, Listed, lookups
from croupier.journal.entry import Entry

# Unlike `Entry._make`, it runs no Python for each row.
_as_entry: Callable[[Any], Entry] = partial(tuple.__new__, Entry)


class BlockingJournal:
    """For audits and other work outside an event loop. Its methods are those of `Journal`."""

    def __init__(self, connection: Connection[Any], archive: Path | None) -> None:
        self.connection, self.archive = connection, ArchiveFolder(archive)

    def files(self) -> list[Listed]:
        return list(map(Listed._make, self._rows(lookups.FILES, ()) if self._has_catalogue else ()))

    def read(self, log: str, after: int, limit: int = 2_000) -> list[Entry]:
        found = self._entries(queries.OF_LOG, (log, after, limit))
        return self._completed(found, lookups.in_log(found, log, after, limit))

    def stream(self, stream: str, after: int, limit: int = 2_000) -> list[Entry]:
        found = self._entries(queries.OF_STREAM, (stream, after, limit))
        return self._completed(found, lookups.in_stream(found, stream, after, limit))

    def at(self, places: Collection[lookups.Place]) -> list[Entry]:
        found = self._entries(queries.AT, lookups.columns_of(places))
        return self._completed(found, lookups.at(found, places))

    @cached_property
    def _has_catalogue(self) -> bool:
        """A database of release 0.1.0 has none, and may be audited before it is migrated."""
        return bool(
            self._rows("SELECT WHERE to_regclass('croupier.archive_files') IS NOT NULL", ())
        )

    def _completed(self, found: list[Entry], lookup: lookups.Lookup | None) -> list[Entry]:
        if lookup and self._has_catalogue and (rows := self._rows(lookup.query, lookup.params)):
            return lookup.complete(self.archive, rows)
        return found

    def _entries(self, query: LiteralString, params: Params) -> list[Entry]:
        return list(map(_as_entry, self._rows(query, params)))

    def _rows(self, query: LiteralString, params: Params) -> list[Any]:
        return self.connection.execute(query, params, binary=True).fetchall()
