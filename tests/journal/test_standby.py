"""Writers while Postgres waits for a synchronous standby that is not there."""

import asyncio
from contextlib import contextmanager, suppress

import psycopg
import pytest

from croupier.journal import TABLE_LOGS, timeouts
from tests.support.waiting import eventually

WAITING = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
SESSIONS = "SELECT pid FROM pg_stat_activity WHERE usename = 'croupier_dealer'"


@contextmanager
def standby_missing(database):
    database.run("ALTER SYSTEM SET synchronous_standby_names = 'absent'")
    database.run("SELECT pg_reload_conf()")
    try:
        yield
    finally:
        database.run("ALTER SYSTEM RESET synchronous_standby_names")
        database.run("SELECT pg_reload_conf()")


async def renew_until_it_fails(database):
    with pytest.raises(psycopg.OperationalError) as failure:
        async with database.writer("dealer") as writer:
            while True:
                await writer.renew()
    return str(failure.value)


@pytest.fixture(autouse=True)
def short_timeouts(monkeypatch):
    monkeypatch.setattr(timeouts, "SILENCE_SECONDS", 1)
    monkeypatch.setattr(timeouts, "STANDBY_SECONDS", 0.1)


async def test_writers_that_try_again_use_up_no_connections_and_go_on_afterwards(database):
    with standby_missing(database):
        while not (first := database.run(WAITING)):
            await renew_until_it_fails(database)
        causes = [await renew_until_it_fails(database) for _ in range(3)]
        # To end that session would show its commit to readers, though no standby has it.
        assert database.run(WAITING) == first
        await eventually(lambda: database.run(SESSIONS) == first)
        assert all("waits for a synchronous standby" in cause for cause in causes)

    async def takes_a_log():
        with suppress(psycopg.OperationalError):
            async with database.writer("dealer") as writer:
                await writer.renew()
                return await writer.take(TABLE_LOGS[:1], 0)

    await eventually(takes_a_log)


async def test_a_session_that_waits_for_a_lock_ends_when_its_writer_hangs_up(database):
    with psycopg.connect(database.dsn()) as blocker:
        blocker.execute("LOCK croupier.leases")
        await asyncio.gather(*(renew_until_it_fails(database) for _ in range(3)))
        await eventually(lambda: not database.run(SESSIONS), patience_s=20)
