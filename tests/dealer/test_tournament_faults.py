"""A tournament through errors, slow reads and a wall clock that is set."""

import asyncio
import time

import pytest

from croupier.client.dealers import Dealers
from croupier.tournaments import pit
from croupier.v1 import tournament_service_pb2 as pb
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.table_pb2 import TABLE_STATUS_PAUSED
from croupier.v1.tournament_pb2 import CANCEL_MODE_ROLL_BACK
from croupier_dealer.storage.closed_index import ClosedIndex
from croupier_dealer.tables.registry import TableRegistry
from croupier_dealer.tournaments import live_tournament, registry
from tests.dealer.harness import reason
from tests.dealer.tournament_event import Event
from tests.support.waiting import eventually
from tests.tournaments.room import HOUR_MS


@pytest.fixture
async def event(harness):
    async with Dealers(harness.connection.address, harness.supervisor) as dealers:
        event = Event(harness, dealers)
        yield event
    assert not await event.findings()


def fail_orders(patch, name, after=0):
    """Lets that many orders of the kind through, and fails the rest."""
    carry_out, passed = live_tournament.carry_out, []

    def failing(table, order, *arguments):
        if order.HasField(name):
            passed.append(order)
            if len(passed) > after:
                raise ZeroDivisionError
        return carry_out(table, order, *arguments)

    patch.setattr(live_tournament, "carry_out", failing)


async def is_quarantined(event):
    return any(
        it.view.status == pb.TOURNAMENT_STATUS_QUARANTINED for it in await event.pit.list_all()
    )


async def cancel(event):
    second = event.harness.services.token(ROLE_SUPERVISOR, "staff:two")
    await event.pit.cancel(event.id, CANCEL_MODE_ROLL_BACK, "A fire", second)


@pytest.mark.parametrize(("order", "after"), [("seat", 2), ("deal", 1)])
async def test_an_error_among_an_events_orders_records_none_of_it(event, monkeypatch, order, after):
    await event.create(max_entries=4, seats=2)
    with monkeypatch.context() as patch:
        fail_orders(patch, order, after)
        players = await event.enter(*"abcd")
        await eventually(lambda: is_quarantined(event))
    assert not event.harness.facts("hand_started", "cup-1_1")
    await event.pit.set_paused(event.id, paused=False)
    await eventually(event.shove)
    await event.harness.wallet.books(catch_up=True)
    assert sum([await event.gain_cents(player) for player in players]) == -4_00


async def test_a_table_that_cannot_void_its_hand_does_not_stop_the_refunds(harness, monkeypatch):
    async with Dealers(harness.connection.address, harness.supervisor) as dealers:
        event = Event(harness, dealers)
        await event.create()
        player, *_ = await event.enter(*"abc")
        await eventually(lambda: harness.facts("cards_dealt", "cup-1_1"))
        fail_orders(monkeypatch, "void_hand")
        assert await reason(cancel(event)) == "TOURNAMENT_QUARANTINED"
        await event.pit.set_paused(event.id, paused=True)
        await cancel(event)
        await harness.wallet.books(catch_up=True)
        assert await event.gain_cents(player) == 0


async def test_a_series_goes_on_after_an_error_at_its_next_announcement(event, monkeypatch):
    await event.create()
    with monkeypatch.context() as patch:
        patch.setattr(pit, "announce", lambda *_: 1 / 0)
        await event.enter(*"abc")
        assert await is_quarantined(event)
    await event.pit.set_paused(event.id, paused=False)
    assert [it.view.tournament_id for it in await event.pit.list_all()] == ["cup-1", "cup-2"]


async def test_a_slow_look_up_does_not_bring_back_an_event_that_has_ended(event, monkeypatch):
    recover, asked, announced, read, ended = registry.recover, *(asyncio.Event() for _ in "1234")

    async def slow(*arguments):
        asked.set()
        await announced.wait()
        recovered = await recover(*arguments)
        read.set()
        await ended.wait()
        return recovered

    monkeypatch.setattr(registry, "recover", slow)
    looking = asyncio.create_task(event.pit.get("cup-1"))
    await asked.wait()
    await event.create()
    announced.set()
    await read.wait()
    await cancel(event)
    ended.set()
    assert (await looking).tournament.view.ended
    assert not await event.pit.list_all()


async def test_a_slow_look_up_does_not_replace_a_table_that_opens_meanwhile(
    harness, event, monkeypatch
):
    ever_opened, asked, opened, served = (
        ClosedIndex.ever_opened,
        asyncio.Event(),
        asyncio.Event(),
        [],
    )

    async def slow(*arguments):
        asked.set()
        await opened.wait()
        return await ever_opened(*arguments)

    await event.create()
    monkeypatch.setattr(ClosedIndex, "ever_opened", slow)
    monkeypatch.setattr(TableRegistry, "_serve", lambda *copy: served.append(copy))
    looking = asyncio.create_task(harness.look(table_id="cup-1_1"))
    await asked.wait()
    await event.enter(*"abc")
    opened.set()
    assert len((await looking).view.sittings) == 3
    assert not served


async def test_a_scheduled_start_follows_a_clock_that_is_set_with_nobody_asking(
    dealer_clock, event, monkeypatch
):
    monkeypatch.setattr(live_tournament, "_LONGEST_WAIT_MS", 50)
    await event.create(starts_ms=time.time_ns() // 1_000_000 + HOUR_MS, min_entries=2)
    await event.enter("a", "b")
    dealer_clock.error_ms = HOUR_MS
    await eventually(lambda: event.harness.facts("cards_dealt", "cup-1_1"))


async def test_a_floors_pause_reaches_an_event_that_opens_meanwhile(
    dealer_clock, harness, event, monkeypatch
):
    starts_ms = time.time_ns() // 1_000_000 + HOUR_MS
    await event.create(starts_ms=starts_ms, min_entries=2, repeat_days=1)
    await event.enter("a", "b")
    # The order itself is then the first to notice that the event is due.
    dealer_clock.error_ms = HOUR_MS
    await harness.pit("SetFloorStatus", status=TABLE_STATUS_PAUSED)
    statuses = [it.view.status for it in await event.pit.list_all()]
    assert statuses == [pb.TOURNAMENT_STATUS_PAUSED] * 2
