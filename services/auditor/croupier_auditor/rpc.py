"""The gRPC calls of a running auditor. Those that read the past are in `history_rpc`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import NamedTuple

from croupier.games.events import Fact, seal_context
from croupier.journal import Journal
from croupier.journal.positions import parse_positions, positions_text
from croupier.refusals import CallReason, Refused
from croupier.runtime.errors import MissingKey
from croupier.runtime.host import Host
from croupier.runtime.security.identity import Caller
from croupier.runtime.security.seals import BrokenSeal
from croupier.runtime.wall_clock import now_ms
from croupier.v1 import auditor_pb2 as pb
from croupier.v1.audit_log_pb2 import AuditEvent, ExportFetched
from croupier_auditor.history_rpc import HistoryServicer
from croupier_auditor.live.audit_log import AuditLog, to_the_end
from croupier_auditor.live.checkpoint_signer import CheckpointSigner
from croupier_auditor.live.collusion_watch import CollusionWatch
from croupier_auditor.live.export_worker import export_bytes
from croupier_auditor.live.forgery_watch import ForgeryWatch
from croupier_auditor.live.open_findings import OpenFindings
from croupier_auditor.live.worker_supervisor import AuditWorkerSupervisor
from croupier_auditor.offline.parts import Since, positions_of
from croupier_auditor.offline.source import DatabaseSource
from croupier_auditor.queries.days import Days
from croupier_auditor.reasons import HistoryReason

_PATIENCE_S = 5.0
# How long a search waits for the index: enough on a quiet floor, and no hindrance on a busy one.
_SEARCH_PATIENCE_S = 0.3
_RECENT_ACKNOWLEDGEMENTS = 10
_EXPORTS_AT_ONCE = 2


class AuditorWriter(NamedTuple):
    """What exists only while this process holds the audit log."""

    audit_log: AuditLog
    findings: OpenFindings
    signer: CheckpointSigner
    worker_supervisor: AuditWorkerSupervisor
    collusion: CollusionWatch


class AuditorServicer(HistoryServicer):
    def __init__(
        self, journal: Journal, host: Host, checkpoints: Path, watch: ForgeryWatch
    ) -> None:
        super().__init__(journal)
        self.writer: AuditorWriter | None = None
        self._host, self._checkpoints, self._watch = host, checkpoints, watch
        self._seal, self._tokens = host.keys.auditor_seal(), host.tokens
        self._exports = asyncio.Semaphore(_EXPORTS_AT_ONCE)

    @property
    def _active_writer(self) -> AuditorWriter:
        if self.writer is None:
            raise Refused(CallReason.NOT_READY)
        return self.writer

    async def GetAuditStatus(
        self, request: pb.GetAuditStatusRequest, caller: Caller
    ) -> pb.GetAuditStatusResponse:
        _, findings, signer, worker_supervisor, _ = self._active_writer
        caught_up = request.catch_up and await worker_supervisor.catch_up(_PATIENCE_S)
        lag, forged = await worker_supervisor.lag(), await self._watch.look()
        return pb.GetAuditStatusResponse(
            events_checked=lag.checked,
            lag_events=lag.events,
            lag_ms=lag.ms,
            finding_count=len(forged) + findings.count,
            findings=[*forged, *findings.recent],
            acknowledged_count=len(findings.on_record.acknowledged_ids),
            acknowledgements=findings.on_record.acknowledgements[::-1][:_RECENT_ACKNOWLEDGEMENTS],
            last_checkpoint=signer.last,
            caught_up=caught_up or not lag.events,
        )

    async def AcknowledgeFindings(
        self, request: pb.AcknowledgeFindingsRequest, caller: Caller
    ) -> pb.AcknowledgeFindingsResponse:
        # Finishes even if the caller hangs up, so that the count of open findings stays right.
        done = self._active_writer.findings.acknowledge(request, caller, self._tokens)
        return pb.AcknowledgeFindingsResponse(acknowledgement=await to_the_end(done))

    async def FetchExport(
        self, request: pb.FetchExportRequest, caller: Caller
    ) -> AsyncIterator[pb.FetchExportResponse]:
        since = parse_positions(",".join(f"{log}:{at}" for log, at in request.since.items()))
        if self._exports.locked():
            raise Refused(CallReason.OVERLOADED, f"{_EXPORTS_AT_ONCE} exports are being fetched")
        async with self._exports:
            fetch = ExportFetched(staff_id=caller.subject, since=positions_text(since))
            await self._record(AuditEvent(export_fetched=fetch))
            settings, keys = self._host.settings, self._host.keys
            whole = await asyncio.to_thread(
                DatabaseSource.now, settings.postgres_dsn, self._checkpoints, keys, settings.archive
            )
            source = Since.of(whole, since)
            yield pb.FetchExportResponse(positions=positions_of(whole))
            async with aclosing(export_bytes(source, keys.folder)) as chunks:
                async for chunk in chunks:
                    yield pb.FetchExportResponse(data=chunk)

    async def _is_behind(self) -> bool:
        worker_supervisor = self._active_writer.worker_supervisor
        caught_up = await worker_supervisor.catch_up(_SEARCH_PATIENCE_S)
        return not caught_up or worker_supervisor.is_too_old

    async def _has_checked(self, days: Days) -> bool:
        worker_supervisor = self._active_writer.worker_supervisor
        return await worker_supervisor.has_checked_until(days.end_ms, _PATIENCE_S)

    def _now_ms(self) -> int:
        return now_ms()

    def _secret(self, end: Fact) -> bytes:
        event, private = end
        sealed = private.sealed_secret if private else b""
        try:
            return self._seal.open(sealed, seal_context(event.table_id, event.hand))
        except (BrokenSeal, MissingKey):
            raise Refused(HistoryReason.SECRET_LOST) from None

    async def _record(self, event: AuditEvent) -> None:
        await self._active_writer.audit_log.record(event)
