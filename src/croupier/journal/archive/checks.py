"""Checks of the archive, for audits and for the archiver. Each raises `ArchiveError`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from psycopg import Connection

from croupier.journal.archive.catalogue import CatalogueRows
from croupier.journal.archive.folder import ArchiveFolder
from croupier.journal.archive.kept import kept_digest
from croupier.journal.archive.records import LABEL, ArchiveError, Listed
from croupier.journal.entry import Entry, Head, as_entries
from croupier.journal.queries import COLUMNS
from croupier.v1.archive_pb2 import SignedArchiveRecord

_PAGE = f"""
    SELECT {COLUMNS} FROM croupier.journal WHERE log = %s AND position > %s AND position <= %s
    ORDER BY position LIMIT 2000
"""
_BEFORE_ALL = -(2**63)


def check_records(files: Sequence[Listed], public_keys: Mapping[str, bytes]) -> None:
    """Checks that the floor signed each record, and that none is left out. It reads no file."""
    previous = b""
    for number, listed in enumerate(files, 1):
        record, signed = listed.record, SignedArchiveRecord.FromString(listed.signed)
        try:
            key = Ed25519PublicKey.from_public_bytes(public_keys[signed.key_id])
            key.verify(signed.signature, LABEL + signed.record)
        except (KeyError, InvalidSignature):
            raise ArchiveError(f"The floor did not sign archive file {number}") from None
        if (record.number, record.previous) != (number, previous):
            raise ArchiveError(f"The catalogue lacks archive file {number}, or has another")
        if listed != Listed.of(listed.signed):
            raise ArchiveError(f"The catalogue's row for archive file {number} has been changed")
        previous = listed.digest


def check_kept(connection: Connection[Any], last: Listed) -> None:
    """Checks the rows that stay in the database up to the last file's heads.

    Read the catalogue in the same snapshot, since the next file changes them.
    """
    if kept_digest(rows_up_to(connection, last.heads)) != last.record.kept:
        raise ArchiveError(
            f"The entries that stay in the database are not those that {last.name} signed"
        )


def check_file(connection: Connection[Any], folder: ArchiveFolder, listed: Listed) -> None:
    """Checks every byte of a file, and that the catalogue leads to all that it holds."""
    if not CatalogueRows.of(folder.open(listed)).are_in(connection):
        raise ArchiveError(f"The catalogue's rows for {listed.name} have been changed")


def rows_up_to(connection: Connection[Any], heads: Mapping[str, Head]) -> Iterator[Entry]:
    for log, head in sorted(heads.items()):
        yield from rows_between(connection, log, _BEFORE_ALL, head.position)


def rows_between(connection: Connection[Any], log: str, after: int, last: int) -> Iterator[Entry]:
    """The database's own rows, with none from files."""
    while page := connection.execute(_PAGE, (log, after, last), binary=True).fetchall():
        yield from as_entries(page)
        after = page[-1][1]
