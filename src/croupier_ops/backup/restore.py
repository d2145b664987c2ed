"""Restoring a backup. All is built beside what is there, which is then set aside and kept."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from psycopg import AsyncConnection

from croupier.bus import NatsBus
from croupier.journal import Connection, Journal, Writer, migrate
from croupier.journal.schema import migrate_in_transaction
from croupier.runtime.calendars import read_calendar
from croupier.runtime.security.key_ids import check_keys, recorded_ids
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import make_private_folder
from croupier.runtime.wall_clock import now_ms
from croupier.v1.audit_log_pb2 import Checkpoint, Restore
from croupier_auditor.checkpoints.files import CheckpointFolder, record_restore
from croupier_ops.backup.archive import ARCHIVE, FOLDERS, SETTINGS, Backup
from croupier_ops.backup.backup_key import fingerprint
from croupier_ops.backup.carry_over import Carried, carry_over
from croupier_ops.backup.draft import new_draft, swap_in
from croupier_ops.backup.later_copy import later_files, latest_checkpoints, or_later_copy
from croupier_ops.backup.old_database import (
    READ_ERRORS,
    OldDatabase,
    database_in,
    has_database,
    named_database,
    read_only_snapshot,
)
from croupier_ops.backup.open_hands import Voids, void_open_hands
from croupier_ops.backup.surviving_files import (
    carry_archive,
    carry_checkpoints,
    carry_keys,
    carry_settings,
    gather_archives,
)
from croupier_ops.backup.survivors import Replaced
from croupier_ops.backup.tables import check_unused, load_tables
from croupier_ops.backup.vouching import keeping_mark, leave_only_vouched
from croupier_ops.errors import UsageError
from croupier_ops.interruption import point_of_no_return
from croupier_ops.local import locks, ports
from croupier_ops.local.data_folder import CONFIG_FILE, DRAFTS, REPLACED, DataFolder, check_owner
from croupier_ops.local.database import create_database, prepare_database
from croupier_ops.local.first_vouchers import end_vouching
from croupier_ops.local.postgres import DATABASE
from croupier_ops.local.processes import start_group
from croupier_ops.time_text import when

_FLOOR_MARKERS = (CONFIG_FILE, DRAFTS, "keys/token.*.pub", "checkpoints/*.jsonl", "postgres/data")
_FILES = (*FOLDERS, *SETTINGS)
# In the draft: links to the files of every archive that survives.
_ALL_ARCHIVES = "all-archives"
# With its store set aside, NATS starts empty and the dealer fills it from the journal.
_SERVERS = ("postgres", "nats", "logs")


@dataclass
class Restored:
    record: Restore
    later_checkpoints: int
    voids: Voids
    old: OldDatabase
    carried: Carried
    fingerprint: str
    # When the backup was taken, in the floor's time zone.
    taken: str
    # Each log's last position in the backup.
    positions: dict[str, int]
    # Where all that was replaced is now.
    kept: Path | None = None
    # The databases that earlier restores set aside, if some history is missing.
    earlier_copies: Sequence[Path] = ()
    # How many entries in the backup were set aside, because no writer had vouched for them.
    forged_entries: int = 0


@dataclass(frozen=True)
class RestoreRequest:
    backup: Backup
    folder: Path
    # The floor's checkpoints as they were at its end, if any survive.
    checkpoints: Path
    reason: str
    # What is left of the floor, if that is not in `folder`: its data folder, or its database.
    old_folder: Path | None = None
    old_dsn: str = ""
    # A mirror's end, when it is restored to an earlier moment.
    later: Backup | None = None
    # The old floor's archive, if that is not in its folder.
    old_archive: Path | None = None

    def earlier_copies(self) -> list[Path]:
        """The folders in which earlier restores kept the databases that they replaced."""
        return sorted(filter(has_database, (self.old_folder or self.folder).glob(f"{REPLACED}*")))


async def restore_floor(request: RestoreRequest) -> Restored:
    """Restores into a data folder for `croupier up`."""
    folder, parts = request.folder, (*_SERVERS, *_FILES)
    if (request.old_folder or request.old_dsn) and has_database(folder):
        raise UsageError(
            f"{folder} has a database of its own, which a restore there carries over from. To carry"
            " over from another, restore into a new folder"
        )
    _claim(folder, parts)
    with _stopped(folder) as parts_lock, _drafted(request) as draft:
        floor = DataFolder.create(draft)
        async with _old_database(request, draft, parts_lock) as old:
            with _new_database(floor, parts_lock) as dsn:
                async with (
                    or_later_copy(old, request.later, dsn) as survivor,
                    _refilled(dsn, request, draft, survivor) as restored,
                ):
                    pass
        point_of_no_return()
        restored.kept = swap_in(draft, parts)
    return restored


async def restore_deployment(request: RestoreRequest, admin_dsn: str, nats_url: str) -> Restored:
    """Restores into an empty database, and the folder of `prepare` or `deploy secrets`."""
    if (request.folder / "postgres").exists():
        raise UsageError(f"{request.folder} has a Postgres of its own. Give it as --data")
    async with await AsyncConnection.connect(admin_dsn, connect_timeout=5) as connection:
        await check_unused(connection)
    _claim(request.folder, _FILES)
    with _drafted(request) as draft:
        # The commit comes last, so that after any failure the same command can be run again.
        async with (
            _old_database(request, draft, None) as old,
            _refilled(admin_dsn, request, draft, old) as restored,
        ):
            await NatsBus(nats_url).reset()
            point_of_no_return()
            restored.kept = swap_in(draft, _FILES)
    return restored


def _claim(folder: Path, parts: Sequence[str]) -> None:
    found = {path.name for path in folder.glob("*") if path.suffix != ".lock"}
    is_floor = any(any(folder.glob(sign)) for sign in _FLOOR_MARKERS)
    if found - {"lost+found", "tls"} and not is_floor:
        raise UsageError(f"{folder} holds other files, and no floor. Name a new folder")
    for part in map(folder.joinpath, parts):
        if part.is_symlink() or part.is_mount():
            raise UsageError(
                f"{part} is a link or a mount, which cannot be set aside. Restore into a new"
                f" folder, with --old-data {folder}"
            )
    check_owner(folder)
    make_private_folder(folder)


@contextmanager
def _stopped(folder: Path) -> Iterator[int]:
    """Keeps a floor from starting. Gives the lock that a Postgres on its files must inherit."""
    running = f"The floor in {folder} is running. Stop it first"
    busy = f"Another command is using the database in {folder}. Try again when it has ended"
    with (
        locks.holding(folder / "up.lock", 0.3, running),
        locks.holding(folder / "parts.lock", 10, busy) as parts_lock,
    ):
        yield parts_lock


@contextmanager
def _drafted(request: RestoreRequest) -> Iterator[Path]:
    with new_draft(request.folder) as draft:
        request.backup.unpack_files(draft)
        later = later_files(request.later, draft) if request.later else None
        with keeping_mark(Keys(draft / "keys")):
            for survivor in filter(None, (later, request.old_folder, request.folder)):
                carry_keys(survivor / "keys", draft / "keys")
                carry_settings(survivor, draft)
        floors = draft, later, request.old_folder, request.folder, *request.earlier_copies()
        archives = (*(floor / ARCHIVE for floor in floors if floor), request.old_archive)
        gather_archives(filter(None, archives), draft / _ALL_ARCHIVES)
        yield draft


@asynccontextmanager
async def _old_database(
    request: RestoreRequest, draft: Path, parts_lock: int | None
) -> AsyncIterator[OldDatabase]:
    with ExitStack() as cleanup:
        if request.old_dsn:
            yield await named_database(request.old_dsn, request.folder, draft)
        elif request.old_folder:
            old_lock = cleanup.enter_context(_stopped(request.old_folder))
            yield cleanup.enter_context(database_in(request.old_folder, draft, old_lock))
        elif parts_lock is not None:
            yield cleanup.enter_context(database_in(request.folder, draft, parts_lock))
        else:
            yield OldDatabase()


@contextmanager
def _new_database(floor: DataFolder, parts_lock: int) -> Iterator[str]:
    floor.check_keys()
    server = replace(floor.postgres, port=ports.free_block())
    with ExitStack() as cleanup, start_group(floor.logs, [parts_lock]) as processes:
        processes.start(cleanup.enter_context(server.process_spec(processes)))
        create_database(server.dsn(database="postgres"), DATABASE)
        yield server.dsn()
        prepare_database(server.dsn(), server.passwords)


@asynccontextmanager
async def _refilled(
    admin_dsn: str, request: RestoreRequest, draft: Path, old: OldDatabase
) -> AsyncIterator[Restored]:
    """Loads and repairs the database in one transaction, so no service sees hands still open."""
    # An older release's rows go into its own schema, and are migrated as its floor would be.
    await migrate(admin_dsn, up_to=request.backup.about.migration)
    async with await AsyncConnection.connect(admin_dsn, connect_timeout=5) as connection:
        # Turns off the check of who writes which log: the owner may lack the services' roles.
        await connection.execute("ALTER TABLE croupier.journal DISABLE TRIGGER own_logs_only")
        await load_tables(connection, request.backup)
        await migrate_in_transaction(connection)
        restored = await _record_and_repair(connection, request, draft, old)
        await connection.execute("ALTER TABLE croupier.journal ENABLE ALWAYS TRIGGER own_logs_only")
        yield restored


async def _record_and_repair(
    connection: Connection, request: RestoreRequest, draft: Path, old: OldDatabase
) -> Restored:
    keys = Keys(draft / "keys")
    journal = Journal.in_transaction(connection, draft / _ALL_ARCHIVES, keys=keys)
    check_keys(keys, await recorded_ids(connection))
    await carry_archive(journal, draft / ARCHIVE)
    request.backup.lost_files = [x for x in request.backup.lost_files if not (draft / x).exists()]
    checkpoints = draft / "checkpoints"
    forged = await leave_only_vouched(connection, keys, checkpoints)
    last = (CheckpointFolder(checkpoints).last() or Checkpoint()).number
    latest = latest_checkpoints(request.checkpoints, draft)
    later = await carry_checkpoints(latest, checkpoints, last, keys, journal)
    taken = when(request.backup.about.taken_ms, await read_calendar(journal))
    notes = (
        request.reason,
        f"backup of {taken}",
        "" if later else "no later checkpoint was found",
    )
    reason = "; ".join(filter(None, notes))
    signed = record_restore(checkpoints, keys, await journal.heads(), reason, now_ms(), last)
    voids = await void_open_hands(journal, keys, reason)
    await Writer.in_transaction(connection, keys).append(voids.entries)
    copies = request.earlier_copies()
    replaced = partial(_replaced_database, copies, draft)
    carried = await _carry_over(connection, old, draft, signed.number, replaced)
    positions = {head.log: head.position for head in signed.heads}
    restored = Restored(
        signed.restore, later, voids, old, carried, fingerprint(keys), taken, positions
    )
    restored.forged_entries = forged
    end_vouching(keys)
    restored.earlier_copies = () if carried.survived else copies
    return restored


@asynccontextmanager
async def _replaced_database(
    copies: Sequence[Path], draft: Path, checkpoint: int
) -> AsyncIterator[Journal | None]:
    """Connects to the database that a restore replaced, if it was kept and now starts.

    That is the copy whose checkpoints end just before the restore's own.
    """
    for copy in copies:
        if (CheckpointFolder(copy / "checkpoints").last() or Checkpoint()).number == checkpoint - 1:
            with _stopped(copy) as lock, database_in(copy, draft, lock) as old:
                if old.dsn:
                    async with read_only_snapshot(
                        old, Keys(draft / "keys"), draft / _ALL_ARCHIVES
                    ) as source:
                        yield source
                    return
    yield None


async def _carry_over(
    connection: Connection, old: OldDatabase, draft: Path, checkpoint: int, replaced: Replaced
) -> Carried:
    """Carries over from the old database, or goes on without it if it is damaged."""
    keys, archive = Keys(draft / "keys"), draft / _ALL_ARCHIVES
    if old.dsn:
        try:
            async with read_only_snapshot(old, keys, archive) as source, connection.transaction():
                return await carry_over(
                    connection,
                    source,
                    keys,
                    checkpoint=checkpoint,
                    replaced=replaced,
                    complete=not old.is_copy,
                    archive=archive,
                )
        except READ_ERRORS as error:
            old.trouble = str(error)
    return await carry_over(connection, None, keys, checkpoint=checkpoint, archive=archive)
