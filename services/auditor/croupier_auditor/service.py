"""Starts the auditor, which waits for the audit log's lease and then signs, checks and answers."""

import asyncio
from datetime import timedelta
from functools import partial
from pathlib import Path

import psycopg
import structlog
from google.protobuf.descriptor import ServiceDescriptor

from croupier.journal import AUDIT_LOG, RENEW_SECONDS, Journal, Writer
from croupier.runtime.calendars import read_calendar
from croupier.runtime.cancellation import within
from croupier.runtime.errors import SetupError
from croupier.runtime.host import Host
from croupier.runtime.lease import Lease, hold_logs
from croupier.runtime.security.private_files import check_writable
from croupier.runtime.wall_clock import now_ms
from croupier.v1 import auditor_pb2, collusion_pb2, feed_pb2, own_hands_pb2
from croupier_auditor import metrics
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.collusion_rpc import CollusionServicer
from croupier_auditor.feed.rpc import FeedServicer
from croupier_auditor.live.archive_metrics import update_archive_metrics
from croupier_auditor.live.audit_log import AuditLog
from croupier_auditor.live.checkpoint_signer import CheckpointSigner
from croupier_auditor.live.collusion_watch import CollusionWatch
from croupier_auditor.live.forgery_watch import ForgeryWatch
from croupier_auditor.live.open_findings import OpenFindings
from croupier_auditor.live.upkeep_recorder import UpkeepRecorder
from croupier_auditor.live.worker_supervisor import AuditWorkerSupervisor
from croupier_auditor.own_hands.rpc import OwnHandsServicer
from croupier_auditor.queries.days import Days
from croupier_auditor.queries.reports import Reporter
from croupier_auditor.rpc import AuditorServicer, AuditorWriter

log = structlog.get_logger()

_METRICS_S = 5.0
_LAST_CHECKPOINT_S = 5.0


async def serve(host: Host) -> None:
    if host.settings.checkpoints is None:
        raise SetupError("The auditor needs CROUPIER_CHECKPOINTS, a folder outside the database")
    check_writable(host.settings.checkpoints)
    # Tries the key, so that a standby that lacks it stops now and not when it takes over.
    host.keys.sign_checkpoint(b"")
    service = auditor_pb2.DESCRIPTOR.services_by_name["AuditorService"]
    dsn, archive = host.settings.postgres_dsn, host.settings.archive
    # Calls have connections of their own, so that many searches cannot hold up a checkpoint.
    async with Journal.connect(dsn, archive=archive, keys=host.keys) as journal:
        watch = ForgeryWatch(host.journal)
        servicer = AuditorServicer(journal, host, host.settings.checkpoints, watch)
        servicers: dict[ServiceDescriptor, object] = {service: servicer}
        feed = feed_pb2.DESCRIPTOR.services_by_name["FeedService"]
        own_hands = own_hands_pb2.DESCRIPTOR.services_by_name["OwnHandsService"]
        servicers[feed] = FeedServicer(journal)
        servicers[own_hands] = OwnHandsServicer(journal, servicer, host.settings.currency)
        collusion = collusion_pb2.DESCRIPTOR.services_by_name["CollusionService"]
        servicers[collusion] = CollusionServicer(servicer)
        async with host.grpc(servicers), asyncio.TaskGroup() as tasks:
            tasks.create_task(watch.run())
            await hold_logs(
                partial(Writer.connect, dsn, host.keys, host.address),
                partial(_hold_audit_log, host, servicer, host.settings.checkpoints),
                set_ready=host.set_ready,
                readers=[host.journal, journal],
                warning="lost the audit log",
            )


async def _hold_audit_log(
    host: Host, servicer: AuditorServicer, checkpoints: Path, lease: Lease
) -> None:
    """Takes the audit log, and works until the database or the lease is lost."""
    audit_log = AuditLog(lease.writer, await lease.take(AUDIT_LOG, now_ms))
    upkeep = UpkeepRecorder(host.journal, audit_log, host.keys, checkpoints)
    async with asyncio.TaskGroup() as tasks:
        loading = tasks.create_task(_start_writer(host, audit_log, checkpoints, upkeep))
        # Renews meanwhile, or a standby would take the log back during a slow start.
        while not loading.done():
            await lease.writer.renew()
            await asyncio.wait([loading], timeout=RENEW_SECONDS)
    writer = servicer.writer = loading.result()
    try:
        lease.mark_ready()
        await _work(host, lease, writer, upkeep)
    finally:
        servicer.writer = None


async def _start_writer(
    host: Host, audit_log: AuditLog, checkpoints: Path, upkeep: UpkeepRecorder
) -> AuditorWriter:
    findings = OpenFindings(host.journal, audit_log, host.keys)
    await findings.load()
    folder = CheckpointFolder(checkpoints)
    restores = folder.restores(host.keys.checkpoint_public_keys())
    worker_supervisor = AuditWorkerSupervisor(host, findings, restores)
    await worker_supervisor.load()
    signer = CheckpointSigner(host.journal, audit_log, findings, folder, host.keys)
    collusion = CollusionWatch(host, audit_log)
    await collusion.load()
    await upkeep.record_new()
    await signer.begin()
    return AuditorWriter(audit_log, findings, signer, worker_supervisor, collusion)


async def _work(host: Host, lease: Lease, writer: AuditorWriter, upkeep: UpkeepRecorder) -> None:
    """Signs checkpoints and checks the journal. When cancelled, it signs one last checkpoint."""
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(writer.signer.run())
            tasks.create_task(upkeep.run())
            tasks.create_task(writer.worker_supervisor.run())
            tasks.create_task(writer.collusion.run())
            tasks.create_task(_keep_metrics(host, writer.worker_supervisor))
            await lease.keep_renewing()
    except asyncio.CancelledError:
        try:
            await within(writer.signer.sign(), _LAST_CHECKPOINT_S)
        except (psycopg.Error, TimeoutError) as error:
            log.warning("no checkpoint at the stop", cause=repr(error))
        await writer.worker_supervisor.workers_ended()
        raise


async def _keep_metrics(host: Host, worker_supervisor: AuditWorkerSupervisor) -> None:
    known = None
    while True:
        await update_archive_metrics(host.journal)
        calendar = await read_calendar(host.journal)
        today = calendar.day_of(now_ms())
        if known != (known := (today, (await worker_supervisor.lag()).checked)):
            days = Days(calendar, [today - timedelta(1), today])
            returns = await Reporter(host.journal, days).returns()
            above = {each.pay_table for each in returns if each.actual_return > each.band_high}
            below = {each.pay_table for each in returns if each.actual_return < each.band_low}
            metrics.OUTSIDE_BAND.labels("above").set(len(above))
            metrics.OUTSIDE_BAND.labels("below").set(len(below))
        await asyncio.sleep(_METRICS_S)
