"""Keeps a mirror up to date. It is a process of its own, so no trouble here can hold up play.

Changes are copied every second. Work that takes longer, such as a new base or a file of the
archive, runs in a second thread, one job at a time.
"""

import asyncio
import shutil
import signal
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import mkdtemp

import psycopg
import structlog

from croupier.journal import Connection, SchemaError
from croupier.runtime.cancellation import within
from croupier.runtime.errors import SetupError
from croupier.runtime.mirror_status import MirrorStatus
from croupier.runtime.wall_clock import now_ms
from croupier_ops.backup.backup_key import fingerprint
from croupier_ops.errors import UsageError
from croupier_ops.local import locks
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.mirror import STATUS_FILE, chosen_mirror
from croupier_ops.mirror.archive_files import copy_files, uncopied
from croupier_ops.mirror.changes import Diverged
from croupier_ops.mirror.frames import mirror_secret
from croupier_ops.mirror.generation import GenerationWriter, Origin
from croupier_ops.mirror.layout import LOCK, floor_of, generations
from croupier_ops.mirror.pruning import DRAFT_PREFIX, GENERATION_MS, outdated, prune

INTERVAL_S = 1.0
# The pause after a failed job doubles, since each try at a base reads the whole database.
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 1.0, 300.0
# Less than the supervisor's patience.
_STOP_S = 15.0
_TROUBLES = (OSError, psycopg.Error, UsageError, SetupError, SchemaError, Diverged)

log = structlog.get_logger()


class Copier:
    def __init__(self, origin: Origin, mirror: Path) -> None:
        self.status = MirrorStatus.read(origin.folder / STATUS_FILE)
        self._origin, self._mirror = origin, mirror
        self._floor, self._secret = fingerprint(origin.keys), mirror_secret(origin.keys)
        # The mirror's lock and the database's connection, which are taken anew after any trouble.
        self._held = AsyncExitStack()
        self._connection: Connection | None = None
        self._writer: GenerationWriter | None = None
        # The generation that cannot be continued, so that it is not tried every second.
        self._ended: Path | None = None
        self._thread = ThreadPoolExecutor(1)
        self._job: Future[GenerationWriter | None] | None = None
        self._job_trouble, self._pause_s, self._next_job_at = "", _FIRST_PAUSE_S, 0.0

    async def run(self) -> None:
        """Copies until SIGINT or SIGTERM, and then once more."""
        stopping = asyncio.Event()
        for stop in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(stop, stopping.set)
        while not stopping.is_set():
            due = time.monotonic() + INTERVAL_S
            await self.step()
            with suppress(TimeoutError):
                await within(stopping.wait(), due - time.monotonic())
        await self.step()
        if self._job and self.wait_for_job(_STOP_S):
            await self.step()
        await self.close()

    async def step(self) -> None:
        """Makes one copy, and records how it went."""
        try:
            await self._copy()
            trouble = self._job_trouble
        except _TROUBLES as error:
            trouble = _describe(error)
            await self.close()
        if trouble and trouble != self.status.trouble:
            log.error("cannot copy", why=trouble)
        elif self.status.trouble and not trouble:
            log.info("copying again")
        self.status.trouble = trouble
        # Goes on if the floor's own disk is full, which is when the mirror matters most.
        with suppress(OSError):
            self.status.save(self._origin.folder / STATUS_FILE)

    async def catch_up(self) -> None:
        """Copies until no job is left, or until there is trouble."""
        await self.step()
        while self._job and not self.status.trouble:
            self.wait_for_job(INTERVAL_S)
            await self.step()

    def wait_for_job(self, patience_s: float) -> bool:
        """Whether a job was under way and has ended."""
        return bool(self._job and wait([self._job], patience_s).done)

    async def close(self) -> None:
        self._connection = self._writer = None
        with suppress(*_TROUBLES):
            await self._held.aclose()

    async def _copy(self) -> None:
        self._check_folder()
        if self._connection is None:
            busy = f"Another floor with the same keys is copying to {self._mirror}"
            self._held.enter_context(locks.holding(self._mirror / LOCK, 0, busy))
            self._connection = await self._held.enter_async_context(self._origin.connect())
        await self._collect_job(self._connection)
        public_key = self._origin.backup_key().public_key
        # Lists them before the copy, so that the rows in each are in the mirror before it is.
        files = uncopied(self._origin.folder, self._mirror, public_key)
        await self._continue_newest(self._connection)
        is_free = self._job is None and time.monotonic() >= self._next_job_at
        if is_free and (job := self._next_job(public_key, files)):
            self._job = self._thread.submit(job)

    def _check_folder(self) -> None:
        """Refuses an empty mount point, which would fill the wrong disk and protect nothing."""
        if (floor := floor_of(self._mirror)) is None:
            raise UsageError(
                f"{self._mirror} is missing or empty. Mount its disk. To begin again on a new"
                f" disk, start the floor with --mirror"
            )
        if floor != self._floor:
            raise UsageError(f"{self._mirror} is the mirror of another floor")
        usage = shutil.disk_usage(self._mirror)
        self.status.disk_size_bytes, self.status.disk_free_bytes = usage.total, usage.free

    async def _continue_newest(self, connection: Connection) -> None:
        newest = next((each.path for each in reversed(generations(self._mirror))), None)
        if newest is None or newest == self._ended:
            self._writer = None
            return
        try:
            if self._writer is None or self._writer.path != newest:
                self._writer = GenerationWriter.resume(self._origin, newest)
            await self._writer.copy(connection)
            self.status.copied_ms = self._writer.progress.copied_ms
        except Diverged as reason:
            log.warning("a new base is needed", why=str(reason))
            self._writer, self._ended = None, newest

    def _next_job(
        self, public_key: str, files: list[Path]
    ) -> Callable[[], GenerationWriter | None] | None:
        writer = self._writer
        if writer and outdated(self._mirror, now_ms()):
            return lambda: prune(self._mirror, public_key, now_ms())
        if (
            writer is None
            or writer.progress.public_key != public_key
            or abs(now_ms() - generations(self._mirror)[-1].base_ms) >= GENERATION_MS
        ):
            return lambda: asyncio.run(self._new_generation(public_key))
        if files:
            return lambda: copy_files(files, self._mirror, public_key, self._secret)
        return None

    async def _new_generation(self, public_key: str) -> GenerationWriter:
        """Builds a generation in a hidden folder, while the one before is still kept up to date."""
        # Clears away drafts that a crash left. At time 0 no generation is out of date.
        prune(self._mirror, public_key, 0)
        number = max((each.number for each in generations(self._mirror)), default=0) + 1
        draft = Path(mkdtemp(prefix=DRAFT_PREFIX, dir=self._mirror))
        try:
            async with self._origin.connect() as connection:
                writer = await GenerationWriter.begin(self._origin, connection, draft, number)
                public_key = writer.progress.public_key
                files = uncopied(self._origin.folder, self._mirror, public_key)
                await writer.copy(connection)
                if files:
                    copy_files(files, self._mirror, public_key, self._secret)
                    await writer.copy(connection)
        except BaseException:
            shutil.rmtree(draft, ignore_errors=True)
            raise
        return writer

    async def _collect_job(self, connection: Connection) -> None:
        if not (self._job and self._job.done()):
            return
        job, self._job = self._job, None
        try:
            if writer := job.result():
                # Catches up first, so that it never holds less than the generation before.
                await writer.copy(connection)
                writer.publish()
                self._writer = writer
                log.info("began a generation", name=writer.path.name)
            self._job_trouble, self._pause_s = "", _FIRST_PAUSE_S
        except _TROUBLES as error:
            self._job_trouble = _describe(error)
            self._next_job_at = time.monotonic() + self._pause_s
            self._pause_s = min(2 * self._pause_s, _LONGEST_PAUSE_S)


async def catch_up(floor: DataFolder, admin_dsn: str) -> None:
    """Brings a stopped floor's mirror up to date, if it has one. Postgres must be running."""
    if setting := chosen_mirror(floor):
        copier = Copier(Origin(floor.path, admin_dsn), setting.folder)
        await copier.catch_up()
        await copier.close()
        if trouble := copier.status.trouble:
            raise UsageError(f"Cannot copy to the mirror: {trouble}")


def _describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error).partition("\n")[0]
