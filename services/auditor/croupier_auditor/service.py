"""Wires the auditor: it waits for the audit log's lease, and then signs, checks and answers."""

import asyncio
from datetime import timedelta
from pathlib import Path

import psycopg
import structlog

from croupier.journal import AUDIT_LOG, RENEW_SECONDS, Chain, Journal, Writer
from croupier.runtime.cancellation import preserve_cancellation
from croupier.runtime.errors import SetupError, first_error
from croupier.runtime.host import Host
from croupier.runtime.security.identity import now_ms
from croupier.runtime.security.private_files import check_writable
from croupier.v1 import auditor_pb2
from croupier_auditor import metrics
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checkpoints.signer import CheckpointSigner
from croupier_auditor.live.audit_log import AuditLog
from croupier_auditor.live.open_findings import OpenFindings
from croupier_auditor.live.worker_supervisor import AuditWorkerSupervisor
from croupier_auditor.queries.calendars import read_calendar
from croupier_auditor.queries.reports import Reporter
from croupier_auditor.rpc import AuditorServicer, AuditorWriter

log = structlog.get_logger()

_METRICS_S = 5.0
_LAST_CHECKPOINT_S = 5.0


async def serve(host: Host) -> None:
    if host.settings.checkpoints is None:
        raise SetupError("The auditor needs CROUPIER_CHECKPOINTS, a folder outside the database")
    check_writable(host.settings.checkpoints)
    # A missing key stops a standby now, and not on the day that it is needed.
    host.keys.sign_checkpoint(b"")
    service = auditor_pb2.DESCRIPTOR.services_by_name["AuditorService"]
    # Calls have connections of their own, so that no crowd of searches can hold up a checkpoint.
    async with Journal.connect(host.settings.postgres_dsn) as journal:
        calls = AuditorServicer(journal, host.keys.auditor_seal(), host.tokens)
        async with host.grpc({service: calls}):
            while True:
                await preserve_cancellation(_take_a_shift(host, calls, host.settings.checkpoints))
                await asyncio.sleep(RENEW_SECONDS / 2)
                await asyncio.gather(host.journal.pool.check(), journal.pool.check())


async def _take_a_shift(host: Host, calls: AuditorServicer, checkpoints: Path) -> None:
    """Returns when the database or the lease is lost."""
    try:
        async with Writer.connect(host.settings.postgres_dsn, host.address) as writer:
            calls.shift = await _begin_shift(host, writer, checkpoints)
            host.set_ready(True)
            await _work(host, writer, calls.shift)
    except* psycopg.Error as errors:
        # The first line alone: Postgres's detail may quote an entry.
        log.warning("lost the audit log", cause=str(first_error(errors)).partition("\n")[0])
    calls.shift = None
    host.set_ready(False)


async def _begin_shift(host: Host, writer: Writer, checkpoints: Path) -> AuditorWriter:
    audit_log = AuditLog(writer, await _take_the_log(writer))
    findings = OpenFindings(host.journal, audit_log, host.keys)
    await findings.load()
    folder = CheckpointFolder(checkpoints)
    pursuit = AuditWorkerSupervisor(
        host, findings, folder.restores(host.keys.checkpoint_public_keys())
    )
    await pursuit.load()
    notary = CheckpointSigner(host.journal, audit_log, findings, folder, host.keys)
    await notary.begin()
    return AuditorWriter(audit_log, findings, notary, pursuit)


async def _take_the_log(writer: Writer) -> Chain:
    while True:
        await writer.renew()
        for chain in await writer.take([AUDIT_LOG], now_ms()):
            return chain
        await asyncio.sleep(RENEW_SECONDS / 2)


async def _work(host: Host, writer: Writer, shift: AuditorWriter) -> None:
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(shift.notary.run())
            tasks.create_task(shift.pursuit.run())
            tasks.create_task(_keep_metrics(host, shift.pursuit))
            while True:
                await asyncio.sleep(RENEW_SECONDS)
                await writer.renew()
    except asyncio.CancelledError:
        try:
            await asyncio.wait_for(shift.notary.sign(), _LAST_CHECKPOINT_S)
        except (psycopg.Error, TimeoutError) as error:
            log.warning("no checkpoint at the stop", cause=repr(error))
        await shift.pursuit.followers_ended()
        raise


async def _keep_metrics(host: Host, pursuit: AuditWorkerSupervisor) -> None:
    known = None
    while True:
        calendar = await read_calendar(host.journal)
        today = calendar.day_of(now_ms())
        if known != (known := (today, (await pursuit.lag()).checked)):
            returns = await Reporter(
                host.journal, calendar, [today - timedelta(1), today]
            ).returns()
            above = {each.pay_table for each in returns if each.actual_return > each.band_high}
            below = {each.pay_table for each in returns if each.actual_return < each.band_low}
            metrics.OUTSIDE_BAND.labels("above").set(len(above))
            metrics.OUTSIDE_BAND.labels("below").set(len(below))
        await asyncio.sleep(_METRICS_S)
