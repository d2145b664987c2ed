import socket
from contextlib import AsyncExitStack

import nats as nats_client
import pytest

from tests.support.waiting import eventually

BET = "croupier.table.t1.bet"


@pytest.fixture
async def connect(nats):
    async with AsyncExitStack() as cleanup:

        async def connect(user):
            errors = []

            async def note(error):
                errors.append(str(error).lower())

            client = await nats_client.connect(nats.url(user), error_cb=note, allow_reconnect=False)
            cleanup.push_async_callback(client.close)
            client.errors = errors
            return client

        yield connect


@pytest.fixture
async def stream(connect):
    jetstream = (await connect("dealer")).jetstream(timeout=60)
    await jetstream.add_stream(name="TABLES", subjects=["croupier.table.>"])
    await jetstream.publish(BET, b"first")
    return jetstream


async def listen(client):
    subscription = await client.subscribe("croupier.table.>")
    # The first ping overtakes a subscription that nats-py has yet to send.
    await client.flush(60)
    await client.flush(60)
    return subscription


async def test_an_outsider_follows_events_live(connect, stream):
    events = await listen(await connect("live"))
    await stream.publish(BET, b"second")
    assert (await events.next_msg(60)).data == b"second"


async def test_an_outsider_replays_stored_events(connect, stream):
    replay = (await connect("replay")).jetstream(prefix="replay", timeout=60)
    assert (await replay.stream_info("TABLES")).state.last_seq == 1
    assert (await replay.get_msg("TABLES", 1)).data == b"first"


@pytest.mark.parametrize("user", ["live", "replay", "wallet", "auditor", "console", "evaluator"])
async def test_nobody_but_the_dealer_adds_to_the_stream_or_changes_it(connect, stream, user):
    events = await listen(await connect("live"))
    client = await connect(user)
    # The server would write its answer to the subject that is named for the reply.
    for api in ("$JS.API", "replay"):
        await client.publish(f"{api}.STREAM.INFO.TABLES", reply=BET)
        await client.publish(f"{api}.STREAM.MSG.GET.TABLES", b'{"seq": 1}', reply=BET)
        await client.publish(f"{api}.STREAM.PURGE.TABLES")
    await client.publish(BET, b"not the dealer's")
    await eventually(lambda: any(BET in error for error in client.errors))

    assert (await stream.stream_info("TABLES")).state.messages == 1
    assert (await stream.publish(BET, b"second")).seq == 2
    assert (await events.next_msg(60)).data == b"second"


def test_a_stranger_cannot_connect(nats):
    host, port = nats.url().rpartition("@")[2].split(":")
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(b"CONNECT {}\r\n")
        assert b"Authorization Violation" in connection.makefile("rb").read()
