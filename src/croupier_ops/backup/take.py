"""Taking a backup: the database at one moment, with the keys and checkpoints of that moment."""

from contextlib import suppress
from pathlib import Path
from typing import IO

from psycopg import AsyncConnection, IsolationLevel

from croupier.journal import AUDIT_LOG, Connection, Journal, check_schema
from croupier.journal.schema import migrations
from croupier.runtime.security.key_ids import check_keys, recorded_ids
from croupier.runtime.security.keys import Keys
from croupier.runtime.wall_clock import now_ms
from croupier_ops.backup.archive import ARCHIVE, FOLDERS, SETTINGS, Backup, check_size, new_backup
from croupier_ops.backup.archive_files import add_archive
from croupier_ops.backup.tables import dump_tables
from croupier_ops.errors import UsageError


async def take_backup(
    dsn: str,
    folder: Path,
    checkpoints: Path,
    out: IO[bytes],
    archive: Path | None = None,
    *,
    incomplete: bool = False,
) -> int:
    """Writes a backup to `out`, and gives the number of events that it holds."""
    async with await AsyncConnection.connect(dsn, connect_timeout=5) as connection:
        await connection.set_isolation_level(IsolationLevel.REPEATABLE_READ)
        migration, sizes = await begin_between_checkpoints(connection, checkpoints)
        heads = await Journal.in_transaction(connection).heads()
        if not sizes and heads[AUDIT_LOG].position:
            raise UsageError(
                f"{checkpoints} has none of the floor's checkpoints. Name their folder"
            )
        with new_backup(out, now_ms(), migration) as backup:
            await add_archive(
                backup, connection, archive or folder / ARCHIVE, incomplete=incomplete
            )
            await add_floor(backup, connection, folder, sizes)
    return sum(head.position for head in heads.values())


async def add_floor(
    backup: Backup, connection: Connection, folder: Path, checkpoint_sizes: dict[Path, int]
) -> None:
    """Adds the floor's files, and the checkpoints and tables of the connection's snapshot."""
    await _check_keys(connection, Keys(folder / "keys"))
    for file in floor_files(folder):
        name = file.relative_to(folder).as_posix()
        check_size(name, file.stat().st_size)
        backup.add_file(name, file.read_bytes())
    _add_checkpoints(backup, checkpoint_sizes)
    await dump_tables(connection, backup)


async def begin_between_checkpoints(
    connection: Connection, checkpoints: Path
) -> tuple[int, dict[Path, int]]:
    """Takes the snapshot while no checkpoint is written. Gives its migration and the files' sizes.

    The two must match: a later checkpoint would sign entries that the snapshot lacks, and the
    snapshot's audit log counts every earlier one.
    """
    while True:
        sizes = _sizes(checkpoints)
        # The transaction's first statement takes the snapshot.
        migration = await _migration(connection)
        if _sizes(checkpoints) == sizes:
            return migration, sizes
        await connection.rollback()


async def _migration(connection: Connection) -> int:
    """The schema's number. An older one will do, so a floor can be backed up before it migrates."""
    found = await connection.execute("SELECT max(number) FROM croupier.migrations")
    ((number,),) = await found.fetchall()
    if number > max(migrations()):
        await check_schema(connection)
    return int(number)


def _sizes(checkpoints: Path) -> dict[Path, int]:
    sizes = {}
    for file in sorted(checkpoints.glob("[!.]*.*")):
        # A file may vanish: the auditor removes an export's note once it has journalled it.
        with suppress(FileNotFoundError):
            sizes[file] = file.stat().st_size
    return sizes


async def _check_keys(connection: Connection, keys: Keys) -> None:
    """Refuses wrong or missing keys now. At a restore it would be too late to learn of them."""
    recorded = await recorded_ids(connection)
    check_keys(keys, recorded)
    keys.token_issuer()
    for name in sorted({*recorded, *dict(keys.ids())}):
        if name.purpose != "token" and not (keys.folder / f"{name}.key").exists():
            raise UsageError(f"A backup needs all the private keys, and {keys.folder} lacks {name}")


def floor_files(folder: Path) -> list[Path]:
    """The floor's settings, keys, seeds and certificates."""
    inside = (
        folder.glob(f"{name}/**/*") for name in FOLDERS if name not in ("checkpoints", ARCHIVE)
    )
    return [
        file
        for file in sorted(set().union(map(folder.joinpath, SETTINGS), *inside))
        if file.is_file() and not any(x.startswith(".") for x in file.relative_to(folder).parts)
    ]


def _add_checkpoints(backup: Backup, sizes: dict[Path, int]) -> None:
    for file, size in sizes.items():
        if file.suffix in (".jsonl", ".pb"):
            check_size(f"checkpoints/{file.name}", size)
        if file.suffix == ".jsonl":
            whole_lines, line_end, _ = file.read_bytes()[:size].rpartition(b"\n")
            backup.add_file(f"checkpoints/{file.name}", whole_lines + line_end)
        elif file.suffix == ".pb":
            with suppress(FileNotFoundError):
                backup.add_file(f"checkpoints/{file.name}", file.read_bytes())
