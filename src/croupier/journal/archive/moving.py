"""Moving entries out of the database: write their file, read it back, list it and delete them."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import IO, Any, NamedTuple, Protocol

from psycopg import Connection

from croupier.journal.archive.catalogue import CatalogueRows
from croupier.journal.archive.checks import check_kept, rows_between, rows_up_to
from croupier.journal.archive.folder import ArchiveFolder
from croupier.journal.archive.kept import kept_digest, stays, vouch_for_kept
from croupier.journal.archive.lookups import Place
from croupier.journal.archive.records import ArchiveError, Listed, heads_of
from croupier.journal.archive.writing import FileWriter
from croupier.journal.entry import CONTROL_LOG, Entry, Head
from croupier.journal.vouchers import VoucherKeys
from croupier.v1.archive_pb2 import ArchiveRecord

_LEAVING = "WHERE log = %s AND position < %s AND position <> ALL(%s::bigint[])"
_DELETE_ENTRIES = f"DELETE FROM croupier.journal {_LEAVING}"
_DELETE_VOUCHERS = f"DELETE FROM croupier.archive_vouchers {_LEAVING}"


class Signer(VoucherKeys, Protocol):
    """Holds the auditor's keys, as `Keys` does."""

    def sign_checkpoint(self, data: bytes) -> tuple[str, bytes]: ...


class Source(Protocol):
    """The part of `BlockingJournal` that is used here."""

    connection: Connection[Any]
    archive: ArchiveFolder

    def files(self) -> list[Listed]: ...


class Written(NamedTuple):
    listed: Listed
    # The previous file's heads.
    starts: dict[str, Head]
    # By log: the positions up to the file's heads that stay in the database.
    kept: dict[str, list[int]]
    # The log, position and voucher of each of those that is new in this file.
    vouchers: list[tuple[str, int, bytes]]
    # The entries that do not follow from the one before.
    breaks: list[Place]

    def read_back(self, journal: Source) -> CatalogueRows:
        """Checks that the file on the disk holds exactly the database's entries."""
        file, catalogue = journal.archive.open(self.listed), CatalogueRows(self.listed)
        file.check()
        for log, head in self.listed.heads.items():
            rows = rows_between(journal.connection, log, self.starts[log].position, head.position)
            differs = ArchiveError(f"{file.path} does not read back as the entries of {log}")
            for page in file.pages(log):
                if page != list(islice(rows, len(page))):
                    raise differs
                catalogue.add_page(page)
            if next(rows, None):
                raise differs
        return catalogue


def write_file(
    journal: Source,
    out: IO[bytes],
    record: ArchiveRecord,
    parts: Mapping[str, bytes],
    is_held: Callable[[Entry], bool],
    keys: Signer,
) -> Written:
    """Writes the entries from the last file's heads to the record's, and fills in the record.

    An entry that `is_held` stays in the database until some later file lets it go. Call it
    in one snapshot.
    """
    connection, files = journal.connection, journal.files()
    # The new record signs these rows again, so a change to them must be caught first.
    if files:
        check_kept(connection, files[-1])
    starts, heads = heads_of(files[-1].record if files else ArchiveRecord()), heads_of(record)
    record.number, record.previous = len(files) + 1, files[-1].digest if files else b""
    writer = FileWriter(out)
    for log, head in heads.items():
        start = starts[log]
        entries = rows_between(connection, log, start.position, head.position)
        writer.add_log(start.hash, _chained(log, start, entries, head))
    for name, content in parts.items():
        writer.add_part(name, content)
    kept: dict[str, list[int]] = {log: [] for log in heads}
    vouchers: list[tuple[str, int, bytes]] = []

    def kept_entries() -> Iterator[Entry]:
        for entry in rows_up_to(connection, heads):
            # The row at a head stays, since it may be its log's last.
            if (entry.position, entry.hash) == heads[entry.log] or stays(entry) or is_held(entry):
                kept[entry.log].append(entry.position)
                if entry.log != CONTROL_LOG and entry.position > starts[entry.log].position:
                    vouchers.append((entry.log, entry.position, vouch_for_kept(keys, entry)))
                yield entry

    record.kept = kept_digest(kept_entries())
    listed = writer.finish(record, keys.sign_checkpoint)
    return Written(listed, starts, kept, vouchers, writer.breaks)


def add_file(connection: Connection[Any], rows: CatalogueRows, written: Written) -> int:
    """Lists the file and deletes its entries, in the caller's transaction. Gives their number."""
    rows.insert(connection)
    with connection.cursor().copy("COPY croupier.archive_vouchers FROM STDIN") as copy:
        for voucher in written.vouchers:
            copy.write_row(voucher)
    deleted = 0
    for log, head in written.listed.heads.items():
        leaving = log, head.position, written.kept[log]
        # Not prepared, so that Postgres sees the list and hashes it.
        deleted += connection.execute(_DELETE_ENTRIES, leaving, prepare=False).rowcount
        connection.execute(_DELETE_VOUCHERS, leaving, prepare=False)
    check_kept(connection, written.listed)
    return deleted


def _chained(log: str, start: Head, entries: Iterator[Entry], end: Head) -> Iterator[Entry]:
    """Passes the entries on, and raises unless they lead to the head that was signed."""
    last = None
    for last in entries:
        yield last
    if (last.head if last else start) != end:
        raise ArchiveError(f"{log} does not hold what was signed at position {end.position}")
