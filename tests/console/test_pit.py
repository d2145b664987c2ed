"""Orders that would upset a shared floor, given beside a dealer of the test's own."""

import asyncio

import pytest

from croupier.client.dealers import Dealers
from croupier.games.table import house
from croupier.v1 import table_pb2 as pb
from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_SUPERVISOR
from croupier_console.table_view import live
from tests.console.harness import Person
from tests.dealer.conftest import harness  # noqa: F401
from tests.dealer.harness import holdem
from tests.dealer.test_heartbeats import stuck_commits
from tests.dealer.tournament_event import Event
from tests.support.waiting import eventually


@pytest.fixture
async def pit(harness):  # noqa: F811
    await harness.deal(holdem())
    await harness.deal(holdem(), keys="cd", table_id="sound")
    return harness


@pytest.fixture
async def supervisor(services, pit):
    host = await services.start("console")
    async with Person(f"http://{host.settings.http}/") as person:
        person.carry(services.keys, services.token(ROLE_SUPERVISOR, "staff:first"))
        yield person


async def test_one_order_pauses_every_table_and_another_opens_them(pit, supervisor):
    for order, status in (("pause", pb.TABLE_STATUS_PAUSED), ("open", pb.TABLE_STATUS_OPEN)):
        await supervisor.submit("/floor", "/floor/status", order=order, reason="a fire drill")
        assert [table.view.status for table in (await pit.pit("ListTables")).tables] == [status] * 2
    assert "order must be one of" in await supervisor.submit("/floor", "/status", 400, order="up")


async def test_a_resume_that_changes_only_a_tournament_is_said_to_be_given(pit, supervisor):
    await pit.pit("SetTableStatus", table_id="t", status=pb.TABLE_STATUS_PAUSED)
    await pit.pit("SetTableStatus", table_id="sound", status=pb.TABLE_STATUS_PAUSED)
    async with Dealers(pit.connection.address, pit.supervisor) as dealers:
        await Event(pit, dealers).create()
    await pit.pit("SetFloorStatus", status=pb.TABLE_STATUS_PAUSED)

    for said in "The order is given", "changed no table":
        assert said in await supervisor.submit("/floor", "/floor/status", order="open")


async def test_the_pit_is_told_which_orders_still_stand(pit, supervisor):
    async def order(order):
        return await supervisor.submit("/floor/tables/t", "/t/status", order=order)

    await order("drain")
    assert ">Paused, then draining<" in await order("pause")
    assert ">Draining<" in await order("open")
    assert "changed no table" in await supervisor.submit("/floor", "/floor/status", order="open")
    assert ">Open<" in await order("open")


async def test_a_dealer_whose_commits_are_stuck_is_not_shown_as_healthy(
    pit, supervisor, monkeypatch
):
    # Nicknames that come after the first frame would draw a second.
    monkeypatch.setattr(live, "follow_nicknames", lambda *_: asyncio.Event().wait())
    async with supervisor.watching("/floor/tables/t/live") as frames:
        await anext(frames)
        with stuck_commits(monkeypatch):
            assert "Dealer is not answering" in await supervisor.read("/floor")
            assert [frame async for frame in frames] == []


async def test_a_table_in_quarantine_is_shown_and_a_supervisor_loads_it_again(
    services, pit, supervisor, monkeypatch
):
    next_step, path = house.next_step, "/floor/tables/t"

    def faulty(table, *rest):
        return 1 / 0 if table.id == "t" and table.hand else next_step(table, *rest)

    async def is_in_quarantine():
        return "t is in quarantine" in await supervisor.read(path)

    with monkeypatch.context() as patch:
        patch.setattr(house, "next_step", faulty)
        await pit.act()
        await eventually(is_in_quarantine)
    stopped = await supervisor.read("/floor?state=stopped")
    assert "Tables in quarantine: 1" in stopped
    assert (path in stopped, "/floor/tables/sound" in stopped) == (True, False)
    async with Person(supervisor.base_url) as cashier:
        cashier.carry(services.keys, services.token(ROLE_CASHIER, "staff:second"))
        assert f"{path}/reload" not in await cashier.read(path)

    assert "is loaded again" in await supervisor.submit(path, "/reload", reason="mended")
    assert (await pit.look()).view.status == pb.TABLE_STATUS_PAUSED
