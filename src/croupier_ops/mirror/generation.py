"""Writing one generation of a mirror: its base, and then the changes as they come."""

import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from psycopg import AsyncConnection, IsolationLevel

from croupier.journal import Connection, Journal
from croupier.journal.timeouts import TIMEOUTS
from croupier.runtime.calendars import read_calendar
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import private_draft, sync_file, sync_folder
from croupier.runtime.wall_clock import now_ms
from croupier_ops.backup.age import encrypting
from croupier_ops.backup.archive import new_backup
from croupier_ops.backup.backup_key import BackupKey
from croupier_ops.backup.take import add_floor
from croupier_ops.errors import UsageError
from croupier_ops.mirror.changes import (
    SNAPSHOT_TABLES,
    ChangeReader,
    Diverged,
    cursor_after_base,
    take_snapshot,
)
from croupier_ops.mirror.frames import FrameWriter, first_tag, mirror_secret
from croupier_ops.mirror.layout import (
    ARCHIVE_MEMBER,
    BASE,
    SECRET_MEMBER,
    changes_file,
    generation_name,
)
from croupier_ops.mirror.progress import Progress

CHANGES_FILE_BYTES = 64 << 20
SNAPSHOTS_EVERY_S = 600


@dataclass(frozen=True)
class Origin:
    """The floor that is copied."""

    folder: Path
    dsn: str

    @property
    def keys(self) -> Keys:
        return Keys(self.folder / "keys")

    def backup_key(self) -> BackupKey:
        if key := BackupKey.read(self.folder):
            return key
        raise UsageError("The floor's backup key is gone. Set one: croupier keys backup")

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Connection]:
        async with await AsyncConnection.connect(self.dsn, **TIMEOUTS) as connection:
            await connection.set_isolation_level(IsolationLevel.REPEATABLE_READ)
            await connection.set_read_only(True)
            # Plans each query anew: one planned for a small journal would go on scanning it whole.
            connection.prepare_threshold = None
            yield connection


class GenerationWriter:
    """After an error, drop it and `resume`, since the files then say what was stored."""

    def __init__(self, origin: Origin, path: Path, progress: Progress) -> None:
        self.path, self.progress = path, progress
        self._origin, self._secret = origin, mirror_secret(origin.keys)
        self._changes = ChangeReader()
        self._snapshots_due = 0.0

    @classmethod
    async def begin(cls, origin: Origin, connection: Connection, path: Path, number: int) -> Self:
        """Writes a base into an empty folder."""
        key = origin.backup_key()
        snapshot, base_ms = await take_snapshot(connection, origin.folder), now_ms()
        cursor = await cursor_after_base(snapshot)
        archived = [file.name for file in await Journal.in_transaction(connection).files()]
        with (
            private_draft(path / BASE) as out,
            encrypting(out, key.public_key, key.stanza) as plain,
            new_backup(plain, base_ms, snapshot.migration) as backup,
        ):
            await add_floor(backup, connection, origin.folder, snapshot.checkpoint_sizes)
            backup.zip_file.writestr(SECRET_MEMBER, mirror_secret(origin.keys))
            backup.zip_file.writestr(ARCHIVE_MEMBER, json.dumps(archived))
        await connection.rollback()
        progress = Progress(
            name=(name := generation_name(number, base_ms)),
            cluster=snapshot.cluster,
            migration=snapshot.migration,
            public_key=key.public_key,
            cursor=cursor,
            copied_ms=base_ms,
            base_bytes=(path / BASE).stat().st_size,
            changes_bytes=[],
            last_tag=first_tag(mirror_secret(origin.keys), name).hex(),
        )
        return cls(origin, path, progress)

    @classmethod
    def resume(cls, origin: Origin, path: Path) -> Self:
        progress = Progress.read(path)
        if not (progress and progress.is_signed(path.name, mirror_secret(origin.keys))):
            raise Diverged(f"the record of progress in {path} is missing or damaged")
        return cls(origin, path, progress)

    def publish(self) -> None:
        """Gives a new generation its name, and so makes it the one that a restore reads."""
        self.path = self.path.rename(self.path.with_name(self.progress.name))
        sync_folder(self.path.parent)

    async def copy(self, connection: Connection) -> None:
        """Stores all that has changed since the last copy."""
        progress = self.progress
        self._check_files()
        try:
            snapshot, time_ms = await take_snapshot(connection, self._origin.folder), now_ms()
            if (snapshot.cluster, snapshot.migration) != (progress.cluster, progress.migration):
                raise Diverged("the database was restored or migrated")
            with self._last_file().open("r+b") as out:
                # Drops what a failed copy left. The database still has it.
                start = out.seek(progress.changes_bytes[-1])
                out.truncate()
                tag = bytes.fromhex(progress.last_tag)
                frames = FrameWriter(out, progress.public_key, self._secret, tag)
                progress.cursor = await self._changes.read(
                    snapshot, progress.cursor, frames.add, self._tables_to_skip()
                )
                frames.finish(time_ms)
                if out.tell() > start:
                    sync_file(out)
                progress.changes_bytes[-1], progress.last_tag = out.tell(), frames.tag.hex()
            calendar = await read_calendar(Journal.in_transaction(connection))
        finally:
            await connection.rollback()
        progress.copied_ms, progress.time_zone = time_ms, str(calendar.local(time_ms).tzinfo)
        progress.save(self.path, self._secret)

    def _tables_to_skip(self) -> tuple[str, ...]:
        if time.monotonic() < self._snapshots_due:
            return SNAPSHOT_TABLES
        self._snapshots_due = time.monotonic() + SNAPSHOTS_EVERY_S
        return ()

    def _last_file(self) -> Path:
        sizes = self.progress.changes_bytes
        if not sizes or sizes[-1] >= CHANGES_FILE_BYTES:
            sizes.append(0)
            changes_file(self.path, len(sizes)).touch(mode=0o600)
            sync_folder(self.path)
        return changes_file(self.path, len(sizes))

    def _check_files(self) -> None:
        """Notices a file that was deleted or cut short, which would spoil all that follows it."""
        sizes = enumerate(self.progress.changes_bytes, 1)
        expected = {changes_file(self.path, number): size for number, size in sizes}
        for file, size in {self.path / BASE: self.progress.base_bytes, **expected}.items():
            if not file.exists() or file.stat().st_size < size:
                raise Diverged(f"{file} is missing or cut short")
