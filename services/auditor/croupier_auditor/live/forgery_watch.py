"""Looks for forged entries in every log. It needs no lease, since the audit log may be one."""

import asyncio
from contextlib import suppress
from typing import NoReturn

import psycopg

from croupier.journal import Journal
from croupier.runtime.forgeries import ForgeryAlarm
from croupier.v1.audit_log_pb2 import Finding
from croupier_auditor.checks.findings import with_id
from croupier_auditor.checks.vouchers import forgery_finding

_INTERVAL_S = 3.0


class ForgeryWatch:
    """Its findings are not journalled. They last as long as the entries are there."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._alarm = journal, ForgeryAlarm()

    async def look(self) -> list[Finding]:
        self._alarm.report(forgeries := await self._journal.forgeries())
        return [with_id(forgery_finding(forgery)) for forgery in forgeries.values()]

    async def run(self) -> NoReturn:
        while True:
            with suppress(psycopg.Error):
                await self.look()
            await asyncio.sleep(_INTERVAL_S)
