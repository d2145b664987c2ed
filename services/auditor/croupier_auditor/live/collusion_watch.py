"""Keeps the search for collusion going, and records verdicts, while this process holds the log."""

import asyncio
import pickle
import sys
import time
from asyncio.subprocess import PIPE
from contextlib import suppress
from math import floor
from typing import Any

import structlog

from croupier.journal import AUDIT_LOG, START, TABLE_LOGS, Head
from croupier.ledger import accounts
from croupier.refusals import CallReason, Refused
from croupier.runtime.host import Host
from croupier.runtime.limits import MAX_ID_CHARS, check_text
from croupier.runtime.request_keys import request_key
from croupier.runtime.security.identity import Caller
from croupier.runtime.wall_clock import now_ms
from croupier.v1 import collusion_pb2 as pb
from croupier.v1.audit_log_pb2 import AuditEvent
from croupier_auditor import metrics
from croupier_auditor.collusion.verdicts import VERDICT_KIND, Verdicts
from croupier_auditor.live import collusion_row as row
from croupier_auditor.live.audit_log import AuditLog
from croupier_auditor.live.priority import lower_priority
from croupier_auditor.reasons import HistoryReason

log = structlog.get_logger()

# It is named and not imported, so that the service starts without loading NumPy.
_WORKER = "croupier_auditor.live.collusion_worker"
# Each pass stores the whole analysis, so the rest after it is four times its length, within these.
_LEAST_REST_S, _MOST_REST_S, _RESTS_A_PASS = 60.0, 900.0, 4
# For a caller who waits, a pass that is this small runs at normal priority.
_SMALL_BACKLOG_EVENTS, _FEW_PAIRS = 20_000, 20_000

_VERDICTS = "SELECT * FROM croupier.journal WHERE log = 'audit' AND kind = %s ORDER BY position"


class CollusionWatch:
    def __init__(self, host: Host, audit_log: AuditLog) -> None:
        self._host, self._journal, self._audit_log = host, host.journal, audit_log
        self._seal, self._verdicts = host.keys.auditor_seal(), Verdicts()
        self._report = pb.CollusionReport()
        self._read: dict[str, Any] = row.as_stored(dict.fromkeys(TABLE_LOGS, START))
        self._whole_at = time.monotonic()
        self._wake, self._moved = asyncio.Event(), asyncio.Condition()
        self._is_hurried = False
        # A way to end the pass that runs at the lowest priority, if one does.
        self._slow_pass: asyncio.Timeout | None = None
        self._recording = asyncio.Lock()

    @property
    def report(self) -> pb.CollusionReport:
        return self._verdicts.applied_to(self._report)

    async def load(self) -> None:
        self._verdicts.read(await self._journal.entries(_VERDICTS, (VERDICT_KIND,)))
        await self._load_report()

    async def run(self) -> None:
        metrics.COLLUSION_LAG.set_function(lambda: time.monotonic() - self._whole_at)
        rest_s = _LEAST_REST_S
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(rest_s):
                    await self._wake.wait()
            self._wake.clear()
            began, heads = time.monotonic(), await self._heads()
            is_hurried, self._is_hurried = self._is_hurried, False
            # A long backlog takes several passes.
            while row.as_stored(heads) != self._read and await self._pass(heads, is_hurried):
                pass
            if row.as_stored(heads) == self._read:
                self._whole_at = began
            took_s = time.monotonic() - began
            rest_s = min(max(_RESTS_A_PASS * took_s, _LEAST_REST_S), _MOST_REST_S)

    async def catch_up(self, patience_s: float) -> bool:
        """Waits for all that is committed now to be analysed, and says whether it was in time."""
        heads = await self._heads()
        if (backlog := self._backlog(heads)) and patience_s:
            if backlog <= _SMALL_BACKLOG_EVENTS and self._report.pairs_tested <= _FEW_PAIRS:
                self._hurry()
            self._wake.set()
            with suppress(TimeoutError):
                async with asyncio.timeout(patience_s), self._moved:
                    await self._moved.wait_for(lambda: not self._backlog(heads))
        return not self._backlog(heads)

    async def record(self, request: pb.RecordVerdictRequest, caller: Caller) -> pb.CollusionVerdict:
        key = request_key(caller.subject, request.request_id)
        players = sorted(check_text("players", each, MAX_ID_CHARS) for each in request.players)
        if len(players) != 2 or players[0] == players[1]:
            raise Refused(CallReason.BAD_FIELD, "give two different players")
        if request.ruling not in (pb.RULING_CLEARED, pb.RULING_CONFIRMED):
            raise Refused(CallReason.BAD_FIELD, "the ruling is cleared or confirmed")
        asked = players, request.ruling, check_text("reason", request.reason)
        async with self._recording:
            for entry in (await self._journal.requests([key], [AUDIT_LOG])).values():
                first = AuditEvent.FromString(entry.body).collusion_verdict
                if (first.players[:], first.ruling, first.reason) != asked:
                    raise Refused(CallReason.REQUEST_CONFLICT)
                return first
            scores = [p.score for p in self._report.flagged if sorted(p.players) == players]
            if not scores:
                await self._check_known(players)
            verdict = pb.CollusionVerdict(
                players=players,
                ruling=request.ruling,
                reason=request.reason,
                staff_id=caller.subject,
                time_ms=now_ms(),
                score=floor(scores[0]) if scores else 0,
            )
            await self._audit_log.append([(key, AuditEvent(collusion_verdict=verdict))])
            self._verdicts.add(verdict)
            self._count_open()
        return verdict

    async def _check_known(self, players: list[str]) -> None:
        """A verdict cannot be taken back, so a mistyped id must not get one."""
        for player in players:
            if not await self._journal.stream(accounts.player(player), 0, limit=1):
                raise Refused(HistoryReason.NO_SUCH_PLAYER, player)

    def _hurry(self) -> None:
        """On a full machine the lowest priority gets no CPU, so such a pass starts again."""
        self._is_hurried = True
        if self._slow_pass:
            self._slow_pass.reschedule(0)
            self._slow_pass = None

    async def _pass(self, heads: dict[str, Head], is_hurried: bool) -> bool:
        """Runs the worker once, and says whether it got further."""
        settings, before = self._host.settings, self._read
        request = settings.postgres_dsn, settings.archive, self._host.keys.folder, heads
        command = sys.executable, "-P", "-m", _WORKER
        process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stderr=PIPE)
        try:
            async with asyncio.timeout(None) as patience:
                if not (is_hurried or self._is_hurried):
                    with suppress(ProcessLookupError):
                        lower_priority(process.pid)
                    self._slow_pass = patience
                _, errors = await process.communicate(pickle.dumps(request))
        except TimeoutError:
            return False
        finally:
            self._slow_pass = None
            with suppress(ProcessLookupError):
                process.kill()
        if process.returncode:
            cause = errors.decode(errors="replace").strip().rpartition("\n")[2]
            log.error("the search for collusion failed", status=process.returncode, cause=cause)
        await self._load_report()
        return self._read != before

    async def _load_report(self) -> None:
        rows = await self._journal.rows(row.READ_REPORT, (row.LAYOUT,))
        if (report := row.opened(self._seal, rows, row.REPORT)) is not None:
            self._report, self._read = pb.CollusionReport.FromString(report), rows[0][1]
        self._count_open()
        async with self._moved:
            self._moved.notify_all()

    def _count_open(self) -> None:
        metrics.COLLUSION_OPEN.set(sum(pair.open for pair in self.report.flagged))

    async def _heads(self) -> dict[str, Head]:
        heads = await self._journal.heads()
        return {name: heads[name] for name in TABLE_LOGS}

    def _backlog(self, heads: dict[str, Head]) -> int:
        return sum(max(head.position - int(self._read[name][0]), 0) for name, head in heads.items())
