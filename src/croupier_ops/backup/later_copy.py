"""A mirror's end, standing in for the old floor in a restore to an earlier moment.

It gives what a surviving floor would: newer keys, the checkpoints that say what is given up, and
the bars, erasures and cash to carry over.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import psycopg
from psycopg import AsyncConnection
from psycopg.conninfo import make_conninfo

from croupier.journal import migrate
from croupier.runtime.security.private_files import make_private_folder
from croupier.v1.audit_log_pb2 import Checkpoint
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_ops.backup.archive import Backup
from croupier_ops.backup.old_database import OldDatabase
from croupier_ops.backup.tables import load_tables
from croupier_ops.local.database import create_database

_FOLDER, _DATABASE = "later", "later"


def later_files(later: Backup, draft: Path) -> Path:
    """Unpacks its files inside the draft, and gives their folder."""
    make_private_folder(draft / _FOLDER)
    later.unpack_files(draft / _FOLDER)
    return draft / _FOLDER


def latest_checkpoints(surviving: Path, draft: Path) -> Path:
    """The surviving checkpoints, or the later copy's if those go further."""
    folders = surviving, draft / _FOLDER / "checkpoints"
    return max(folders, key=lambda path: (CheckpointFolder(path).last() or Checkpoint()).number)


@asynccontextmanager
async def or_later_copy(
    old: OldDatabase, later: Backup | None, admin_dsn: str
) -> AsyncIterator[OldDatabase]:
    """The old database if it runs. Otherwise the later copy, in a second database of the server."""
    if old.dsn or later is None:
        yield old
        return
    create_database(admin_dsn, _DATABASE)
    dsn = make_conninfo(admin_dsn, dbname=_DATABASE)
    await migrate(dsn, up_to=later.about.migration)
    async with await AsyncConnection.connect(dsn) as connection:
        await load_tables(connection, later)
    yield OldDatabase(dsn, old.trouble, is_copy=True)
    with psycopg.connect(admin_dsn, autocommit=True) as server:
        server.execute(f"DROP DATABASE {_DATABASE} WITH (FORCE)")
