"""The one task that changes the books. Jobs that arrive during one commit go into the next.

Each batch settles what the tables have journalled, runs the waiting jobs, commits, and only then
answers. After any error the books in memory are in doubt, so a new `WalletWriter` loads them again.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from croupier import tracing
from croupier.journal import ArchiveError
from croupier.refusals import CallReason, Refused
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.state import Books
from croupier_wallet.engine.security_events import log_security_events
from croupier_wallet.engine.settlement_traces import SettlementTraces
from croupier_wallet.engine.writer_session import WalletWriter

Result = TypeVar("Result")
Needs = Sequence[str] | Callable[[Books], Iterable[str]]

MAX_WAITING = 50_000

# After a batch of at least `_BURST_JOBS` jobs, the loop waits briefly for more, up to
# `_FULL_BATCH`. After a smaller batch it never waits, so a quiet floor is answered at once.
_BURST_JOBS, _FULL_BATCH = 3, 48
_GATHER_STEPS, _GATHER_STEP_S = 20, 0.001
# Callers who have just been answered take a moment to call again. So while fewer wait than last
# time, the burst is over only after this many steps with no new job.
_QUIET_STEPS = 3


@dataclass(slots=True)
class _Job:
    work: Callable[[LedgerWriter], Any]
    needs: Needs
    requests: Sequence[str]
    catch_up: bool
    answer: asyncio.Future[Any]
    trace: str


class CommandLoop:
    def __init__(
        self, now_ms: Callable[[], int], on_control: Callable[[], Awaitable[None]]
    ) -> None:
        """`on_control` runs after a commit to the control log, before anyone is answered."""
        self.now_ms, self._on_control = now_ms, on_control
        self.running = False
        self.lag_ms = 0
        self.settlement_traces = SettlementTraces()
        self._queue: list[_Job] = []
        self._batch_jobs: list[_Job] = []
        self._waiting = 0
        self._woken = asyncio.Event()
        self._settlement_due = False

    def submit(
        self,
        work: Callable[[LedgerWriter], Result],
        needs: Needs = (),
        requests: Sequence[str] = (),
        *,
        catch_up: bool = False,
    ) -> asyncio.Future[Result]:
        """Queues work, whose result comes once all that it saw and did is committed.

        `needs` are the keys of the records that it reads, and `requests` those that it may repeat.
        With `catch_up`, every table event committed before now is settled first.
        """
        if not self.running:
            raise Refused(CallReason.NOT_READY)
        if self._waiting >= MAX_WAITING:
            raise Refused(CallReason.OVERLOADED)
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._enqueue(_Job(work, needs, requests, catch_up, answer, tracing.sampled()))
        return answer

    def wake(self) -> None:
        """Asks for the tables' logs to be settled, since they may have grown."""
        self._settlement_due = True
        self._woken.set()

    async def run(self, writer: WalletWriter) -> NoReturn:
        """Runs batches until it is cancelled or the store fails."""
        self.running = True
        self.wake()
        try:
            while True:
                await self._wait_for_jobs(writer)
                await self._run_batch(writer)
        finally:
            self.running = False
            detail = "the outcome is not known, so send the same request again"
            for job in (*self._batch_jobs, *self._queue):
                _reply(job, Refused(CallReason.NOT_READY, detail))
            self._queue, self._batch_jobs, self._waiting = [], [], 0

    def _enqueue(self, job: _Job) -> None:
        self._queue.append(job)
        self._waiting += len(job.requests) or 1
        self._woken.set()

    async def _wait_for_jobs(self, writer: WalletWriter) -> None:
        try:
            await self._woken.wait()
            await self._gather()
        except asyncio.CancelledError:
            # Between batches the books match the ledger, so a clean stop can save them.
            self.running = False
            await writer.save_at_stop()
            raise
        self._woken.clear()

    async def _gather(self) -> None:
        """Waits while a burst of calls is still arriving, so that they share one commit.

        gRPC delivers calls one at a time, and each batch has a high fixed cost.
        """
        if len(self._batch_jobs) < _BURST_JOBS:
            return
        quiet_steps = 0
        for _ in range(_GATHER_STEPS):
            before = self._waiting
            if before >= _FULL_BATCH:
                return
            await asyncio.sleep(_GATHER_STEP_S)
            quiet_steps = quiet_steps + 1 if self._waiting == before else 0
            if quiet_steps >= (_QUIET_STEPS if before < len(self._batch_jobs) else 1):
                return

    async def _run_batch(self, writer: WalletWriter) -> None:
        jobs = self._batch_jobs = [job for job in self._queue if not job.answer.done()]
        self._queue, self._waiting = [], 0
        started_ns = time.time_ns()
        batch = await writer.begin_batch(self.now_ms)
        if self._settlement_due or any(job.catch_up for job in jobs):
            self._settlement_due = False
            caught_up, self.lag_ms = await writer.settle()
            if not caught_up:
                self.wake()
                for job in jobs:
                    if job.catch_up:
                        self._enqueue(job)
                jobs = [job for job in jobs if not job.catch_up]
        jobs = await _look_up(writer, jobs)
        results = [_result(job, writer.ledger_writer) for job in jobs]
        with tracing.shared("commit", (job.trace for job in jobs if batch.entries)):
            await writer.commit()
        log_security_events(batch.entries)
        if tracing.tracer:
            self.settlement_traces.note_commit(batch.entries, started_ns)
        if batch.has_control:
            await self._on_control()
        for job, result in zip(jobs, results, strict=True):
            _reply(job, result)
        await writer.save_if_due()


async def _look_up(writer: WalletWriter, jobs: list[_Job]) -> list[_Job]:
    """Loads what the jobs need, and gives those that can run.

    A retry whose first answer is in an archive file that cannot be read fails by itself.
    """
    try:
        await writer.look_up(
            [key for job in jobs for key in _keys(job.needs, writer.ledger_writer.books)],
            [request for job in jobs for request in job.requests],
        )
    except ArchiveError as error:
        if len(jobs) > 1:
            return [ready for job in jobs for ready in await _look_up(writer, [job])]
        _reply(jobs[0], error)
        return []
    return jobs


def _keys(needs: Needs, books: Books) -> Iterable[str]:
    return needs(books) if callable(needs) else needs


def _result(job: _Job, ledger_writer: LedgerWriter) -> Any:
    """Runs a job, and returns its result or its error."""
    changes = ledger_writer.changes
    try:
        return job.work(ledger_writer)
    except Exception as error:
        # An unexpected error after a change leaves the books in doubt, so it stops the loop. Any
        # other error fails only its own job.
        if ledger_writer.changes != changes and not isinstance(error, Refused):
            raise
        return error


def _reply(job: _Job, result: Any) -> None:
    if job.answer.done():
        return
    if isinstance(result, Exception):
        job.answer.set_exception(result)
    else:
        job.answer.set_result(result)
