import asyncio
from contextlib import asynccontextmanager

import pytest

from croupier.bus import NatsBus, Published, subject_of, wake_on, watch, watch_tournaments
from croupier.refusals import Refused
from tests.support.waiting import eventually


@asynccontextmanager
async def listening(listener):
    async with asyncio.TaskGroup() as tasks:
        task = tasks.create_task(listener)
        yield
        task.cancel()


async def publish(nats, *subjects):
    messages = [
        (subject_of(*s.split(".")), f"tables-3:{n}", b"body") for n, s in enumerate(subjects, 1)
    ]
    async with NatsBus(nats.url("dealer")).open() as publisher:
        await publisher.publish(messages, alone=False)


async def taken(woken):
    await eventually(woken.is_set)
    woken.clear()


async def test_wake_ups_outlast_a_server_that_is_down_at_the_start_and_dies_later(nats):
    woken = asyncio.Event()
    nats.kill()
    async with listening(wake_on(nats.url("wallet"), ["showdown", "chips"], woken)):
        for kind in ("showdown", "chips"):
            await asyncio.to_thread(nats.start)
            await taken(woken)
            await publish(nats, f"one.{kind}")
            await taken(woken)
            nats.kill()


@pytest.mark.parametrize(
    ("wanted", "positions"),
    [({}, [1, 2, 3]), ({"table_id": "one"}, [1, 3]), ({"kinds": ["showdown"]}, [2, 3])],
)
async def test_a_watcher_hears_the_events_it_asked_for(nats, wanted, positions):
    heard, connected = [], asyncio.Event()
    watcher = watch(nats.url("console"), heard.append, on_connect=connected.set, **wanted)
    last = Published("one", "showdown", "tables-3", 3, b"body")
    async with listening(watcher):
        await taken(connected)
        await publish(nats, "one.bet", "two.showdown", "one.showdown")
        await eventually(lambda: last in heard)
    assert [event.position for event in heard] == positions


@pytest.mark.parametrize("table_id", ["", ">", "a.b", "a b", "a\r\nPUB", "sunday-3_event"])
async def test_a_table_id_cannot_widen_or_break_a_subscription(nats, table_id):
    with pytest.raises(Refused):
        await watch(nats.url(), print, table_id)


def test_a_tournament_has_subjects_of_its_own():
    assert subject_of("one", "bet") == "croupier.table.one.bet"
    assert subject_of("sunday-3_12", "bet") == "croupier.tournament.sunday-3.12.bet"
    assert subject_of("sunday-3_event", "purse") == "croupier.tournament.sunday-3.event.purse"


@pytest.mark.parametrize(
    ("user", "listen", "which", "streams"),
    [
        ("live", watch, "*", ["one"]),
        ("live", watch, "sunday-3_1", ["sunday-3_1"]),
        ("live", watch_tournaments, "sunday-3", ["sunday-3_event", "sunday-3_1"]),
        ("wallet", watch_tournaments, "*", ["sunday-4_1", "sunday-3_event", "sunday-3_1"]),
    ],
)
async def test_only_those_who_ask_hear_tournaments(nats, user, listen, which, streams):
    heard, connected = [], asyncio.Event()
    async with listening(listen(nats.url(user), heard.append, which, on_connect=connected.set)):
        await taken(connected)
        await publish(nats, "sunday-4_1.bet", "sunday-3_event.purse", "sunday-3_1.bet", "one.bet")
        await eventually(lambda: len(heard) >= len(streams))
    assert [event.table_id for event in heard] == streams


async def test_a_tournaments_money_wakes_the_wallet(nats):
    woken = asyncio.Event()
    async with listening(wake_on(nats.url("wallet"), ["purse"], woken)):
        await taken(woken)
        await publish(nats, "sunday-3_event.purse")
        await taken(woken)
