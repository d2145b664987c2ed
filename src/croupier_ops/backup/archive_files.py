"""Adding the archive's files to a backup, so that it needs nothing else."""

import shutil
from pathlib import Path
from zipfile import ZipInfo

from croupier.journal import ArchiveError, Connection, Journal
from croupier_ops.backup.archive import ARCHIVE, Backup

_HAS_CATALOGUE = "SELECT 1 WHERE to_regclass('croupier.archive_files') IS NOT NULL"


async def add_archive(
    backup: Backup, connection: Connection, folder: Path, *, incomplete: bool
) -> None:
    """Adds the files that the connection's snapshot lists, and checks each.

    One that is missing or changed fails the backup, unless that may be `incomplete`.
    """
    journal = Journal.in_transaction(connection, folder)
    for listed in await journal.files() if await journal.rows(_HAS_CATALOGUE) else ():
        try:
            (file := journal.archive.open(listed)).check()
        except ArchiveError as error:
            if incomplete:
                continue
            raise ArchiveError(f"{error}. If it is lost for good, give --incomplete") from None
        backup.about.files.append(name := f"{ARCHIVE}/{listed.name}")
        # A ZipInfo of its own is stored as it is, since the file is compressed already.
        member = backup.zip_file.open(ZipInfo(f"files/{name}"), "w", force_zip64=True)
        with member, file.path.open("rb") as source:
            shutil.copyfileobj(source, member)
