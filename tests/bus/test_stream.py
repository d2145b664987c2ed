import asyncio
import signal
from urllib.parse import quote

import pytest

from croupier.bus import STREAM, BusError, NatsBus
from croupier.bus.connection import connect
from tests.bus.servers import Node, opens, stored, stream_info
from tests.support.waiting import eventually


def messages(*positions):
    return [("croupier.table.t.bet", f"tables-0:{n}", b"bet %d" % n) for n in positions]


@pytest.fixture(params=[True, False], ids=["alone", "among others"])
def alone(request):
    return request.param


async def test_messages_sent_again_are_stored_once(nats, alone):
    for batch in (messages(1, 2, 3), messages(2, 3, 4, 5), messages(4, 5)):
        async with NatsBus(nats.url()).open() as publisher:
            await publisher.publish(batch, alone)
            await publisher.check()
    assert await stored(nats.url()) == messages(1, 2, 3, 4, 5)


async def test_a_message_refused_in_the_middle_of_a_batch_is_noticed(nats, alone):
    async with NatsBus(nats.url()).open() as publisher, connect(nats.url()) as client:
        config = (await stream_info(nats.url())).config
        await client.jsm().update_stream(config.evolve(max_msg_size=200))
        too_large = ("croupier.table.t.deal", "tables-0:2", bytes(500))
        with pytest.raises(BusError, match="refused"):
            await publisher.publish([*messages(1), too_large, *messages(3)], alone)


async def test_publishing_with_no_stream_is_noticed(nats, alone):
    bus = NatsBus(nats.url())
    async with bus.open() as publisher:
        await bus.reset()
        with pytest.raises(BusError):
            await publisher.publish(messages(1, 2), alone)


async def test_nothing_is_added_to_a_stream_that_another_dealer_has_made_anew(nats, alone):
    bus = NatsBus(nats.url())
    async with bus.open() as publisher:
        await publisher.publish(messages(1, 2), alone)
        await bus.reset()
        async with bus.open() as other:
            await other.publish(messages(7, 8, 9), alone)
        with pytest.raises(BusError, match="lost"):
            await publisher.publish(messages(3), alone)
    assert await stored(nats.url()) == messages(7, 8, 9)


async def test_a_changed_retention_reaches_the_stream(nats):
    for days in (7, 2):
        async with NatsBus(nats.url(), retention_days=days).open():
            config = (await stream_info(nats.url())).config
        assert (config.name, config.max_age) == (STREAM, days * 86_400)


async def test_a_stream_from_before_tournaments_takes_them_and_keeps_its_messages(nats):
    async with connect(nats.url()) as client:
        await client.jsm().add_stream(
            name=STREAM, subjects=["croupier.table.>", "croupier.relay.>"], max_age=7 * 86_400
        )
        await client.jetstream().publish("croupier.table.t.bet", b"old")
    subject = "croupier.tournament.sunday-3.event.purse"
    async with NatsBus(nats.url()).open() as publisher:
        await publisher.publish([(subject, "tables-0:2", b"new")], alone=False)
        assert await publisher.last(subject) == b"new"
        assert await publisher.last("croupier.table.t.bet") == b"old"


async def test_resetting_no_stream_is_no_error(nats):
    await NatsBus(nats.url()).reset()
    assert await stream_info(nats.url()) is None


async def test_a_password_is_percent_decoded_and_never_shown(tmp_path):
    password = "p@ss/w:rd,%"
    with Node(tmp_path, "--user", "dealer", "--pass", password) as node:
        url = f"nats://dealer:{quote(password, safe='')}@127.0.0.1:{node.port}"
        await eventually(lambda: opens(url))
        with pytest.raises(BusError, match="Authorization") as error:
            await NatsBus(url.replace("p%40ss", "wrong")).reset()
        assert "wrong" not in str(error.value)


async def test_a_frozen_server_does_not_hold_up_a_stop(tmp_path):
    with Node(tmp_path) as node:
        await eventually(lambda: opens(node.url))
        frozen = asyncio.Event()

        async def publish():
            async with NatsBus(node.url).open() as publisher:
                node.process.send_signal(signal.SIGSTOP)
                frozen.set()
                await publisher.publish([("croupier.table.t.bet", "1", bytes(500_000))] * 40, True)

        publishing = asyncio.create_task(publish())
        await frozen.wait()
        publishing.cancel()
        await eventually(publishing.cancelled)
