"""Reaching a floor's journal to verify or export it. The floor need not be running."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import psycopg

from croupier.journal.archive import ArchiveError
from croupier.runtime.security.keys import Keys
from croupier_auditor.offline.journal_file import DamagedFile, ExportFile, NotAnExport
from croupier_auditor.offline.source import DatabaseSource, count_events
from croupier_cli.render.progress import progress_bar
from croupier_ops.errors import UsageError
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.supervisor import database

# The checks are imported only for an audit, so that an export starts sooner.
if TYPE_CHECKING:
    from croupier_auditor.offline.verify import Verdict


class Records(NamedTuple):
    """A floor's journal as it stands now, and its keys."""

    source: DatabaseSource
    keys: Keys


@contextmanager
def records_of(
    floor: DataFolder,
    keys: Path | None = None,
    checkpoints: Path | None = None,
    archive: Path | None = None,
) -> Iterator[Records]:
    """Opens a data folder's journal. The other folders replace the floor's own."""
    with (
        database(floor, "auditor") as dsn,
        records_at(
            dsn,
            keys or floor.keys.folder,
            checkpoints or floor.checkpoints,
            archive or floor.archive,
        ) as records,
    ):
        yield records


@contextmanager
def records_at(
    dsn: str, keys: Path, checkpoints: Path, archive: Path | None = None
) -> Iterator[Records]:
    try:
        yield Records(DatabaseSource.now(dsn, checkpoints, Keys(keys), archive), Keys(keys))
    except psycopg.Error as error:
        raise UsageError(f"Cannot read the journal: {error}") from None
    except ArchiveError as error:
        raise UsageError(str(error)) from None


def verify_floor(floor: DataFolder, *, full: bool = False) -> "Verdict":
    with records_of(floor) as records:
        return verify_records(records, full=full)


def verify_records(records: Records, *, full: bool = False) -> "Verdict":
    from croupier_auditor.offline.verify_database import verify_database

    source, keys = records
    with progress_bar("Verifying", count_events(source)) as progress:
        public_keys = keys.checkpoint_public_keys()
        return verify_database(source, public_keys, with_auditors_key(keys), progress, full=full)


def verify_file(path: Path, keys: Keys) -> "Verdict":
    from croupier_auditor.offline.verify import Verdict, verify

    try:
        file = ExportFile.signed_by(path, keys.folder)
        with progress_bar("Verifying", count_events(file)) as progress:
            return verify(file, file.public_keys, with_auditors_key(keys), progress)
    except NotAnExport as error:
        raise UsageError(str(error)) from None
    except DamagedFile as damage:
        return Verdict([damage.finding])


def with_auditors_key(keys: Keys) -> Path | None:
    """The key folder, if it has the key that opens hidden cards."""
    return keys.folder if any(keys.folder.glob("auditor-seal.*.key")) else None
