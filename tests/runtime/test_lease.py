import asyncio
from functools import partial

import psycopg
import pytest
from structlog.testing import capture_logs

from croupier.journal import LEDGER_LOG
from croupier.runtime import lease as lease_module
from croupier.runtime.lease import hold_logs
from croupier.runtime.wall_clock import now_ms


class Finished(Exception):
    pass


async def test_work_is_retried_and_each_outage_is_logged_once_in_one_line(database, monkeypatch):
    monkeypatch.setattr(lease_module, "_RETRY_S", 0)
    readiness, positions = [], []

    async def work(lease):
        positions.append((await lease.take(LEDGER_LOG, now_ms)).position)
        if len(positions) == 3:
            lease.mark_ready()
        if len(positions) == 4:
            raise Finished
        # Frees the log now, so that the next writer does not wait as a standby.
        await lease.writer.release(LEDGER_LOG)
        raise psycopg.OperationalError("refused\nDETAIL: a private row")

    connect = partial(database.writer, "wallet")
    with capture_logs() as logged, pytest.raises(Finished):
        async with asyncio.timeout(60):
            await hold_logs(connect, work, set_ready=readiness.append, readers=[], warning="lost")
    assert positions == [1, 2, 3, 4]
    assert readiness == [False, False, True, False]
    assert [(line["event"], line["cause"]) for line in logged] == [("lost", "refused")] * 2
