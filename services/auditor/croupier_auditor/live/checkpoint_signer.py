"""Signs the journal's vouched heads every few seconds. It waits for no replay."""

import asyncio
import time

from croupier.journal import Head, Journal
from croupier.runtime.security.keys import Keys
from croupier.runtime.wall_clock import now_ms
from croupier.v1.audit_log_pb2 import AuditEvent, Checkpoint, CheckpointsKept
from croupier_auditor import metrics
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checkpoints.format import heads_of, new_checkpoint
from croupier_auditor.checks.findings import Check, Findings, finding_in_log
from croupier_auditor.checks.signatures import report_missing
from croupier_auditor.index.places import CUT
from croupier_auditor.live.audit_log import AuditLog
from croupier_auditor.live.open_findings import OpenFindings
from croupier_auditor.offline.reveal_notes import take_notes
from croupier_auditor.offline.set_aside import unrecorded_acts
from croupier_auditor.offline.source import ENTRIES_AT

# With a lease of five seconds, even a failover leaves less than ten between two checkpoints.
INTERVAL_S = 3.0
# In each interval. An export of hidden cards cannot begin until its note is recorded.
_LOOKS_FOR_NOTES = 10

_LAST_KEPT = """
    SELECT * FROM croupier.journal WHERE log = 'audit' AND kind = 'checkpoints_kept'
    ORDER BY position DESC LIMIT 1
"""


class CheckpointSigner:
    def __init__(
        self,
        journal: Journal,
        audit_log: AuditLog,
        findings: OpenFindings,
        folder: CheckpointFolder,
        keys: Keys,
    ) -> None:
        self.last = folder.last() or Checkpoint()
        self._journal, self._audit_log, self._folder, self._keys = journal, audit_log, folder, keys
        self._findings, self._count = findings, self.last.number
        self._all_signed_at = time.monotonic()
        self._reported: set[tuple[str, Head]] = set()

    async def begin(self) -> None:
        metrics.CHECKPOINT_LAG.set_function(lambda: time.monotonic() - self._all_signed_at)
        entries = await self._journal.entries(_LAST_KEPT)
        counts = [AuditEvent.FromString(entry.body).checkpoints_kept.count for entry in entries]
        # That entry may have been archived, and a file ends at a checkpoint.
        counts += [file.record.checkpoint for file in (await self._journal.files())[-1:]]
        if (kept := max(counts, default=0)) > self._count:
            findings = Findings()
            report_missing(findings.report, self._count + 1, kept)
            await self._findings.record(findings.take())
            # The gap in the numbers stays, as evidence.
            self._count = kept
        await self.sign()

    async def run(self) -> None:
        while True:
            for _ in range(_LOOKS_FOR_NOTES):
                await asyncio.sleep(INTERVAL_S / _LOOKS_FOR_NOTES)
                for reveal in take_notes(self._folder.path):
                    await self._audit_log.record(AuditEvent(cards_revealed=reveal))
            if acts := await unrecorded_acts(self._journal, self._keys):
                await self._audit_log.append(acts)
            heads = await self._journal.heads()
            if new_checkpoint(0, 0, heads).heads != self.last.heads:
                await self.sign()
            self._all_signed_at = time.monotonic()

    async def sign(self) -> None:
        await self._check_last()
        restore = self.last.restore if self.last.HasField("restore") else None
        kept = CheckpointsKept(count=self._count, restore=restore)
        await self._audit_log.record(AuditEvent(checkpoints_kept=kept))
        checkpoint = new_checkpoint(self._count + 1, now_ms(), await self._heads())
        self._folder.add(checkpoint, self._keys)
        self.last, self._count = checkpoint, checkpoint.number
        metrics.CHECKPOINT_AT.set(checkpoint.time_ms / 1000)

    async def _heads(self) -> dict[str, Head]:
        """The vouched heads. A log whose signed entries have lost their vouchers keeps its last.

        Otherwise true history would soon pass for a forgery, and could be set aside.
        """
        heads, signed = await self._journal.heads(), heads_of(self.last)
        behind = {
            log for log, head in signed.items() if heads.get(log, head).position < head.position
        }
        forged = behind & (await self._journal.forgeries()).keys() if behind else set()
        return heads | {log: signed[log] for log in forged}

    async def _check_last(self) -> None:
        """Reports any log whose entry no longer matches the last checkpoint.

        `audit verify` would find it later, since old checkpoints still bind. This shows it at once.
        """
        signed = heads_of(self.last)
        places = list(signed), [head.position for head in signed.values()]
        held = {
            row[0]: Head(row[1], row[9]) for row in await self._journal.rows(ENTRIES_AT, places)
        }
        # Only `verify` looks into the archive, so that no missing file can stop the signing.
        cut = dict(await self._journal.rows(CUT))
        signed = {log: head for log, head in signed.items() if head.position >= cut.get(log, 0)}
        findings = [
            finding_in_log(
                Check.CHECKPOINT,
                log,
                head.position,
                f"hash {head.hash.hex()}, as checkpoint {self.last.number} signed",
                f"hash {held[log].hash.hex()}" if log in held else "no entry",
            )
            for log, head in signed.items()
            if held.get(log) != head and (log, head) not in self._reported
        ]
        self._reported = {(log, head) for log, head in signed.items() if held.get(log) != head}
        if findings:
            await self._findings.record(findings)
