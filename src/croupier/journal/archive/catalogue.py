"""The catalogue's rows for one file, as worked out from the file itself."""

from dataclasses import dataclass, field
from typing import Any, Self

from psycopg import Connection

from croupier.journal.archive.folder import ArchiveFile
from croupier.journal.archive.kept import stays
from croupier.journal.archive.lookups import request_digest
from croupier.journal.archive.records import Listed
from croupier.journal.entry import Entry

# A repeated action is found from its decision, as it is in the journal.
_ACTIONS = ("bet", "withdraw")


@dataclass
class CatalogueRows:
    listed: Listed
    ranges: dict[str, int] = field(default_factory=dict)
    # The first and last version of each stream, and its earliest and latest time.
    streams: dict[str, tuple[int, int, int, int]] = field(default_factory=dict)
    requests: list[tuple[int, int, str]] = field(default_factory=list)

    @classmethod
    def of(cls, file: ArchiveFile) -> Self:
        """Reads every part of the file, so it raises `ArchiveError` if any byte has changed."""
        rows = cls(file.listed)
        file.check()
        for log in file.logs:
            for page in file.pages(log):
                rows.add_page(page)
        return rows

    def add_page(self, page: list[Entry]) -> None:
        for entry in page:
            self._add(entry)
        self.ranges[page[-1].log] = page[-1].position

    def insert(self, connection: Connection[Any]) -> None:
        number, cursor = self.listed.record.number, connection.cursor()
        cursor.execute(
            "INSERT INTO croupier.archive_files VALUES (%s, %s, %s, %s)", (number, *self.listed)
        )
        with cursor.copy("COPY croupier.archive_ranges FROM STDIN") as copy:
            for log, position in self.ranges.items():
                copy.write_row((log, position, number))
        with cursor.copy("COPY croupier.archive_streams FROM STDIN") as copy:
            for stream, span in self.streams.items():
                copy.write_row((*span, number, stream))
        with cursor.copy("COPY croupier.archive_requests FROM STDIN") as copy:
            for request in self.requests:
                copy.write_row(request)

    def are_in(self, connection: Connection[Any]) -> bool:
        """Whether the database has them all."""
        number = self.listed.record.number
        ranges = connection.execute(
            "SELECT log, last_position FROM croupier.archive_ranges WHERE file = %s", (number,)
        )
        streams = connection.execute(
            "SELECT stream, first_version, last_version, earliest_ms, latest_ms"
            " FROM unnest(%s::text[], %s::bigint[]) AS own (stream, last_version)"
            " JOIN croupier.archive_streams USING (stream, last_version) WHERE file = %s",
            (list(self.streams), [span[1] for span in self.streams.values()], number),
        )
        requests = connection.execute(
            "SELECT * FROM croupier.archive_requests WHERE digest = ANY(%s::bigint[])",
            ([digest for digest, _, _ in self.requests],),
        )
        return (
            dict(ranges.fetchall()) == self.ranges
            and {stream: tuple(span) for stream, *span in streams} == self.streams
            and set(requests).issuperset(self.requests)
        )

    def _add(self, entry: Entry) -> None:
        log, position, stream, version, kind, time_ms, request = entry[:7]
        if stream != log:
            first, _, earliest, latest = self.streams.get(stream) or (version, 0, time_ms, time_ms)
            self.streams[stream] = first, version, min(earliest, time_ms), max(latest, time_ms)
        if request and kind not in _ACTIONS and not stays(entry):
            self.requests.append((request_digest(request), position, log))
