"""The audit log, while this process holds its lease."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from hashlib import sha256

import structlog

from croupier.journal import AUDIT_LOG, Chain, Connection, Head, Journal, Writer
from croupier.runtime.identity import now_ms
from croupier.v1.audit_log_pb2 import AuditEvent, Finding
from croupier_auditor import metrics
from croupier_auditor.checks.findings import Check

log = structlog.get_logger()

_RECENT_FINDINGS = 100

# Found by their request ids, which have an index.
_FINDINGS = """
    SELECT body, count(*) OVER () FROM croupier.journal
    WHERE request > 'finding/' AND request < 'finding0' AND request <> ''
        AND kind NOT IN ('bet', 'withdraw') AND log = 'audit' AND position(%s IN body) > 0
    ORDER BY position + 0 DESC LIMIT %s
"""

Derive = Callable[[Connection], Awaitable[None]]


class AuditLog:
    def __init__(self, journal: Journal, writer: Writer, chain: Chain) -> None:
        self.finding_count = 0
        # The latest first.
        self.recent_findings: deque[Finding] = deque(maxlen=_RECENT_FINDINGS)
        # Each takes two people to end, so there are few.
        self.freezes: list[Finding] = []
        self._journal, self._writer = journal, writer
        self._head = Head(chain.position, chain.hash)
        # Entries must commit in the order in which they were numbered.
        self._turn = asyncio.Lock()

    async def load(self) -> None:
        for body, count in await self._journal.rows(_FINDINGS, (b"", _RECENT_FINDINGS)):
            self.recent_findings.append(AuditEvent.FromString(body).finding)
            self.finding_count = count
        rows = await self._journal.rows(_FINDINGS, (Check.FREEZE.encode(), None))
        self.freezes = _freezes_among(AuditEvent.FromString(body).finding for body, _ in rows)
        metrics.FINDINGS.set(self.finding_count)

    async def record(self, event: AuditEvent) -> None:
        await self._append([("", event)], None)

    async def record_findings(
        self, findings: Sequence[Finding], derive: Derive | None = None
    ) -> None:
        """Each is journalled once, however often the journal is checked again."""
        new = {_request_of(found): found for found in findings}
        for known in await self._journal.requests(new, [AUDIT_LOG]) if new else ():
            del new[known]
        await self._append([(id_, AuditEvent(finding=found)) for id_, found in new.items()], derive)
        for found in new.values():
            log.error("audit finding", check=found.check, log=found.log, position=found.position)
        self.recent_findings.extendleft(new.values())
        self.freezes += _freezes_among(new.values())
        self.finding_count += len(new)
        metrics.FINDINGS.set(self.finding_count)

    async def _append(
        self, events: Sequence[tuple[str, AuditEvent]], derive: Derive | None
    ) -> None:
        async def commit() -> None:
            async with self._turn:
                chain = Chain(AUDIT_LOG, self._head)
                entries = [
                    chain.add(
                        event.WhichOneof("fact") or "",
                        now_ms(),
                        event.SerializeToString(),
                        request=id_,
                    )
                    for id_, event in events
                ]
                await self._writer.append(entries, derive)
                self._head = Head(chain.position, chain.hash)

        # A caller that hangs up, or a clean stop, must not leave a commit in doubt.
        # Its failure is then nobody's to hear of, so it comes back as a value.
        [failure] = await asyncio.shield(asyncio.gather(commit(), return_exceptions=True))
        if failure is not None:
            raise failure


def _freezes_among(findings: Iterable[Finding]) -> list[Finding]:
    return [found for found in findings if found.check == Check.FREEZE]


def _request_of(found: Finding) -> str:
    return f"finding/{sha256(found.SerializeToString()).hexdigest()[:32]}"
