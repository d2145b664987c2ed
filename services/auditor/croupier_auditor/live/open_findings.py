"""Which findings are open, while this process holds the audit log, and how two people close one."""

import asyncio
from collections.abc import Callable, Sequence
from enum import auto
from hashlib import sha256

import structlog

from croupier.journal import AUDIT_LOG, Journal
from croupier.journal.queries import ACKNOWLEDGEMENTS
from croupier.refusals import CallReason, Reason, Refused, Status
from croupier.runtime.limits import MAX_ID_CHARS, check_text
from croupier.runtime.request_keys import request_key
from croupier.runtime.security.identity import Caller, Tokens
from croupier.runtime.security.keys import Keys
from croupier.runtime.wall_clock import now_ms
from croupier.v1.audit_log_pb2 import Acknowledgement, AuditEvent, Finding
from croupier.v1.auditor_pb2 import AcknowledgeFindingsRequest
from croupier_auditor import metrics
from croupier_auditor.checks.acknowledgements import FindingsOnRecord, signed
from croupier_auditor.checks.findings import Check, Findings, finding_id, with_id
from croupier_auditor.live.audit_log import AuditLog, Derive

log = structlog.get_logger()

MAX_ACKNOWLEDGED_AT_ONCE = 100

_RECENT_FINDINGS = 100

# Selects findings by their request ids, since that column has an index.
_FINDINGS = """
    SELECT body, count(*) OVER () FROM croupier.journal
    WHERE request > 'finding/' AND request < 'finding0' AND request <> ''
        AND kind NOT IN ('bet', 'withdraw') AND log = 'audit' AND position(%s IN body) > 0
        AND request <> ALL(%s::text[])
    ORDER BY position + 0 DESC LIMIT %s
"""


class FindingReason(Reason):
    NO_SUCH_FINDING = auto(), Status.NOT_FOUND, "The audit log has no such finding"
    ALREADY_ACKNOWLEDGED = auto(), Status.FAILED_PRECONDITION, "The finding is acknowledged already"
    RELEASE_NEEDED = auto(), Status.FAILED_PRECONDITION, "Only its table's release closes a freeze"


class OpenFindings:
    def __init__(self, journal: Journal, audit_log: AuditLog, keys: Keys) -> None:
        self.count = 0
        # The latest first.
        self.recent: list[Finding] = []
        self.on_record = FindingsOnRecord()
        self._journal, self._audit_log, self._keys = journal, audit_log, keys
        # Every freeze finding. There are few, since each takes two people to end.
        self._freezes: list[Finding] = []
        self._released_ids: set[str] = set()
        # One change at a time, since each reads the audit log, adds to it and counts again.
        self._lock = asyncio.Lock()

    async def load(self) -> None:
        forged, entries = Findings(), await self._journal.entries(ACKNOWLEDGEMENTS)
        self.on_record.read(entries, self._keys.checkpoint_public_keys(), forged.report)
        rows = await self._journal.rows(_FINDINGS, (Check.FREEZE.encode(), [], None))
        self._note_freezes([AuditEvent.FromString(body).finding for body, _ in rows])
        await self.record(forged.take())
        await self._count_again()

    async def record(self, findings: Sequence[Finding], derive: Derive | None = None) -> None:
        """Journals the findings that are new. One that is found again is not written twice."""
        async with self._lock:
            new = {_request_of(finding_id(found)): found for found in findings}
            for known in await self._journal.requests(new, [AUDIT_LOG]) if new else ():
                del new[known]
            events = [(request, AuditEvent(finding=found)) for request, found in new.items()]
            await self._audit_log.append(events, derive)
            for each in new.values():
                log.error("audit finding", check=each.check, log=each.log, position=each.position)
            self._note_freezes(list(new.values()))
            if new:
                await self._count_again()

    async def close_freezes(self, is_released: Callable[[Finding], bool]) -> None:
        async with self._lock:
            released_ids = set(map(finding_id, filter(is_released, self._freezes)))
            if released_ids != self._released_ids:
                self._released_ids = released_ids
                await self._count_again()

    async def acknowledge(
        self, request: AcknowledgeFindingsRequest, caller: Caller, tokens: Tokens
    ) -> Acknowledgement:
        key = request_key(caller.subject, request.request_id)
        check_text("reason", request.reason)
        if not 0 < len(request.finding_ids) + len(request.findings) <= MAX_ACKNOWLEDGED_AT_ONCE:
            raise Refused(CallReason.BAD_FIELD, f"give 1 to {MAX_ACKNOWLEDGED_AT_ONCE} findings")
        # The digest leaves out the approver's token, so that a retry matches even with a newer one.
        approver_token = request.approver_token
        request.ClearField("approver_token")
        request.DiscardUnknownFields()
        digest = sha256(request.SerializeToString()).digest()
        async with self._lock:
            for entry in (await self._journal.requests([key], [AUDIT_LOG])).values():
                first = AuditEvent.FromString(entry.body).findings_acknowledged
                if first.digest != digest:
                    raise Refused(CallReason.REQUEST_CONFLICT)
                return first.acknowledgement
            acknowledgement = Acknowledgement(
                staff_id=caller.subject,
                approver_id=tokens.approver(approver_token, caller).subject,
                findings=await self._named_in(request),
                reason=request.reason,
                time_ms=now_ms(),
            )
            claim = signed(acknowledgement, self._keys)
            claim.digest = digest
            await self._audit_log.append([(key, AuditEvent(findings_acknowledged=claim))])
            self.on_record.add(acknowledgement)
            await self._count_again()
        return acknowledgement

    async def _named_in(self, request: AcknowledgeFindingsRequest) -> list[Finding]:
        ids = [check_text("finding_ids", id_, MAX_ID_CHARS) for id_ in request.finding_ids]
        entries = await self._journal.requests(list(map(_request_of, ids)), [AUDIT_LOG])
        findings = {finding_id(found): found for found in request.findings}
        for id_ in ids:
            if not (entry := entries.get(_request_of(id_))):
                raise Refused(FindingReason.NO_SUCH_FINDING, id_)
            findings[id_] = AuditEvent.FromString(entry.body).finding
        for id_, found in findings.items():
            if found.check == Check.FREEZE:
                raise Refused(FindingReason.RELEASE_NEEDED, id_)
            if id_ in self.on_record.acknowledged_ids:
                raise Refused(FindingReason.ALREADY_ACKNOWLEDGED, id_)
        return list(map(with_id, findings.values()))

    def _note_freezes(self, findings: Sequence[Finding]) -> None:
        self._freezes += [found for found in findings if found.check == Check.FREEZE]

    async def _count_again(self) -> None:
        closed = list(map(_request_of, self.on_record.acknowledged_ids | self._released_ids))
        rows = await self._journal.rows(_FINDINGS, (b"", closed, _RECENT_FINDINGS))
        self.recent = [with_id(AuditEvent.FromString(body).finding) for body, _ in rows]
        self.count = rows[0][1] if rows else 0
        metrics.FINDINGS.set(self.count)
        metrics.ACKNOWLEDGED.set(len(self.on_record.acknowledged_ids))


def _request_of(id_: str) -> str:
    return f"finding/{id_}"
