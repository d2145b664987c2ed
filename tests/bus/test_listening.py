import asyncio
from contextlib import asynccontextmanager

import pytest

from croupier.bus import NatsBus, Published, wake_on, watch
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
        (f"croupier.table.{s}", f"tables-3:{n}", b"body") for n, s in enumerate(subjects, 1)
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


@pytest.mark.parametrize("table_id", ["", ">", "a.b", "a b", "a\r\nPUB"])
async def test_a_table_id_cannot_widen_or_break_a_subscription(nats, table_id):
    with pytest.raises(Refused):
        await watch(nats.url(), print, table_id)
