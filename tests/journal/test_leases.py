"""Leases, whatever Postgres's clock does."""

from types import SimpleNamespace

import psycopg
import pytest

from croupier.journal import Writer, leases
from tests.support.waiting import eventually

LOG = "tables-0"


@pytest.fixture
def clock(monkeypatch):
    """The writers' monotonic clock."""
    clock = SimpleNamespace(seconds=0)
    monkeypatch.setattr(leases, "monotonic", lambda: clock.seconds)
    return clock


@pytest.fixture
async def writers(database, clock):
    dsn = database.dsn("dealer")
    async with (
        Writer.connect(dsn, database.keys) as holder,
        Writer.connect(dsn, database.keys) as standby,
    ):
        await holder.renew()
        await holder.take([LOG], now_ms=1)
        yield holder, standby


def step_postgress_clock(database, step):
    """To a stored time, a step of the clock is the same as the opposite step of that time."""
    database.run("UPDATE croupier.leases SET expires = expires - %s::interval", (step,))


@pytest.mark.parametrize("step", ["1 year", "-1 year"])
async def test_a_writer_that_renews_keeps_its_logs(writers, database, clock, step):
    holder, standby = writers
    for _ in range(3):
        step_postgress_clock(database, step)
        await standby.renew()
        assert await standby.take([LOG], now_ms=2) == []
        clock.seconds += 4
        await holder.renew()


@pytest.mark.parametrize("step", ["1 year", "0", "-1 year"])
async def test_a_frozen_writer_loses_its_session_after_one_lease(writers, database, clock, step):
    frozen, standby = writers
    step_postgress_clock(database, step)
    for clock.seconds in (0, 4.9):
        assert len(await standby.renew()) == 2
    clock.seconds = 5
    assert [peer.writer for peer in await standby.renew()] == [standby.name]
    await eventually(lambda: standby.take([LOG], now_ms=2))
    with pytest.raises(psycopg.OperationalError):
        await frozen.confirm()


async def test_a_writer_that_was_itself_frozen_ends_no_peer_that_went_on(writers, clock):
    holder, standby = writers
    await standby.renew()
    clock.seconds += 60
    await holder.renew()
    assert len(await standby.renew()) == 2


async def test_the_lease_of_a_writer_that_has_gone_is_cleared_away(writers, database, clock):
    holder, _ = writers
    async with database.writer("dealer") as gone:
        await gone.renew()
    for clock.seconds in (0, 5):
        await holder.renew()
    assert database.run("SELECT writer FROM croupier.leases") == [(holder.name,)]
