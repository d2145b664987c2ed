"""Runs the worker process, commits what it finds, and measures how far behind it is."""

import asyncio
import pickle
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

import structlog

from croupier.journal import LEDGER_LOG, LOGS, START, Head
from croupier.journal.archive import ArchiveError
from croupier.runtime.host import Host
from croupier.v1.audit_log_pb2 import Checkpoint, Finding
from croupier_auditor import metrics
from croupier_auditor.checks.ledger_state import Freeze
from croupier_auditor.index.batch import READ_CURSOR, IndexBatch, stored_cursor
from croupier_auditor.index.places import CUT
from croupier_auditor.live import worker
from croupier_auditor.live.open_findings import OpenFindings

log = structlog.get_logger()

# The pause between batches. Each rewrites the stored cursor, so a few large ones take less from
# play than many small ones.
_REST_S = 2.0
_LEAST_REST_S = 0.05
_LAG_STEP_S = 4.0
_ARCHIVE_RETRY_S = 10.0
# On a full machine the worker gets no CPU at all. If a caller waits, the backlog is this small and
# the worker has not replied in this time, a new one checks it at normal priority.
STARVED_S, _SMALL_BACKLOG_EVENTS = 2.0, 20_000

# A reversal or a corrected count changes the figures of an earlier day.
_DATED_BEFORE = """
    SELECT 1 FROM croupier.journal
    WHERE log = %s AND position > %s AND position <= %s
        AND (time_ms < %s OR kind IN ('receipt_reversed', 'count_corrected'))
    LIMIT 1
"""


class Lag(NamedTuple):
    checked: int
    events: int
    ms: int


class AuditWorkerSupervisor:
    def __init__(self, host: Host, findings: OpenFindings, restores: Sequence[Checkpoint]) -> None:
        self._host, self._journal, self._findings = host, host.journal, findings
        self._restores = restores
        self._checked = dict.fromkeys(LOGS, START)
        # A table has a hand of a version that this release lacks, so the index cannot be whole.
        self.is_too_old = False
        self._freezes: dict[str, Freeze] = {}
        self._wake, self._moved = asyncio.Event(), asyncio.Condition()
        # When the worker was asked at the lowest priority, and a way to stop waiting for it.
        self._asking: tuple[float, asyncio.Timeout] | None = None
        # Heads that have yet to be reached, and when each was first seen.
        self._unchecked_heads: deque[tuple[float, Mapping[str, Head]]] = deque()
        self._exiting: set[asyncio.Task[object]] = set()

    async def load(self) -> None:
        if cursor := stored_cursor(await self._journal.rows(READ_CURSOR)):
            self._checked = {name: cursor.head(name) for name in LOGS}
            self._freezes = cursor.projection.freezes
            self.is_too_old = bool(cursor.outdated_release)
        await self._findings.close_freezes(self._saw_released)

    async def run(self) -> None:
        while True:
            try:
                async with self._worker_process() as process:
                    await self._keep_checking(process)
            except TimeoutError:
                log.info("the worker is starved, and a new one checks the backlog")
            except (asyncio.IncompleteReadError, ConnectionError):
                log.warning("the worker stopped, and starts again from its stored place")
                await asyncio.sleep(_REST_S)
            except ArchiveError as error:
                log.error("the audit waits for an archive file", cause=str(error))
                await asyncio.sleep(_ARCHIVE_RETRY_S)

    async def workers_ended(self) -> None:
        """Waits for killed workers to exit. That needs CPU, so nothing urgent may wait for it."""
        await asyncio.gather(*self._exiting)

    async def catch_up(self, patience_s: float) -> bool:
        """Waits for all that is committed now to be checked, and says whether it was in time."""
        heads, until = await self._journal.heads(), time.monotonic() + patience_s
        while (behind := self._behind(heads)) and (left_s := until - time.monotonic()) > 0:
            self._wake.set()
            if sum(behind.values()) <= _SMALL_BACKLOG_EVENTS:
                self._replace_if_starved()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(left_s, STARVED_S / 2)), self._moved:
                    await self._moved.wait_for(lambda: not self._behind(heads))
        return not behind

    async def has_checked_until(self, end_ms: int, patience_s: float) -> bool:
        """Whether the index holds all that is committed now and dated before that moment."""
        heads = await self._journal.heads()
        if await self._waits_before(heads, end_ms):
            await self.catch_up(patience_s)
            if await self._waits_before(heads, end_ms):
                return False
        return not self.is_too_old

    async def _waits_before(self, heads: Mapping[str, Head], end_ms: int) -> bool:
        for name in self._behind(heads):
            span = name, self._checked[name].position, heads[name].position, end_ms
            if await self._journal.rows(_DATED_BEFORE, span):
                return True
        # That query sees no archived entry.
        return any(
            self._checked[name].position < end for name, end in await self._journal.rows(CUT)
        )

    async def lag(self) -> Lag:
        heads = await self._journal.heads()
        lag = Lag(
            checked=sum(head.position for head in self._checked.values()),
            events=sum(self._behind(heads).values()),
            ms=self._waited_ms(heads),
        )
        metrics.EVENTS_CHECKED.set(lag.checked)
        metrics.LAG_EVENTS.set(lag.events)
        metrics.LAG_SECONDS.set(lag.ms / 1000)
        return lag

    def _saw_released(self, freeze: Finding) -> bool:
        if freeze.position > self._checked[LEDGER_LOG].position:
            return False
        freeze_now = self._freezes.get(freeze.table_id)
        return freeze_now is None or freeze_now.position != freeze.position

    def _waited_ms(self, heads: Mapping[str, Head]) -> int:
        """How long the oldest unchecked entry has waited.

        It is timed from when this process first saw it, since its writer's clock may be wrong.
        """
        seen, now = self._unchecked_heads, time.monotonic()
        if not seen or now >= seen[-1][0] + _LAG_STEP_S:
            seen.append((now, heads))
        while seen and not self._behind(seen[0][1]):
            seen.popleft()
        return round((now - seen[0][0]) * 1000) if seen else 0

    def _behind(self, heads: Mapping[str, Head]) -> dict[str, int]:
        gaps = {name: heads[name].position - self._checked[name].position for name in LOGS}
        return {name: gap for name, gap in gaps.items() if gap > 0}

    def _replace_if_starved(self) -> None:
        if self._asking and time.monotonic() > self._asking[0] + STARVED_S:
            self._asking[1].reschedule(0)
            self._asking = None

    async def _keep_checking(self, process: Process) -> None:
        ask: Callable[[Process, Mapping[str, Head]], Awaitable[IndexBatch]] = _ask
        while True:
            self._wake.clear()
            heads = await self._journal.heads()
            while self._behind(heads):
                before = self._checked
                await self._commit(await ask(process, heads))
                ask = self._ask_at_low_priority
                if self._checked == before:
                    # The worker can go no further until the wallet catches up.
                    break
            await asyncio.sleep(_LEAST_REST_S)
            with suppress(TimeoutError):
                async with asyncio.timeout(_REST_S):
                    await self._wake.wait()

    async def _ask_at_low_priority(self, process: Process, heads: Mapping[str, Head]) -> IndexBatch:
        async with asyncio.timeout(None) as patience:
            self._asking = time.monotonic(), patience
            try:
                return await _ask(process, heads)
            finally:
                self._asking = None

    async def _commit(self, batch: IndexBatch) -> None:
        await self._findings.record(batch.findings, batch.store)
        self._checked, self._freezes = batch.heads, batch.freezes
        self.is_too_old = batch.is_too_old
        await self._findings.close_freezes(self._saw_released)
        async with self._moved:
            self._moved.notify_all()

    @asynccontextmanager
    async def _worker_process(self) -> AsyncIterator[Process]:
        command = sys.executable, "-P", "-m", worker.__name__
        process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
        try:
            dsn = self._host.settings.postgres_dsn
            _send(
                process, (dsn, self._host.settings.archive, self._host.keys.folder, self._restores)
            )
            yield process
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            self._exiting.add(end := asyncio.create_task(process.communicate()))
            end.add_done_callback(self._exiting.discard)


def _send(process: Process, request: object) -> None:
    if process.stdin is None or process.stdin.is_closing():
        raise BrokenPipeError
    process.stdin.write(pickle.dumps(request))


async def _ask(process: Process, heads: Mapping[str, Head]) -> IndexBatch:
    _send(process, heads)
    if process.stdout is None:
        raise BrokenPipeError
    length = int.from_bytes(await process.stdout.readexactly(worker.LENGTH_BYTES))
    outcome: IndexBatch | ArchiveError = pickle.loads(await process.stdout.readexactly(length))
    if isinstance(outcome, ArchiveError):
        raise outcome
    return outcome
