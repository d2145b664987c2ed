import pytest

from croupier.bus import STREAM, BusError, NatsBus
from croupier.bus.connection import connect
from croupier.bus.replicas import Stored
from tests.bus.servers import cluster, stored, stream_info
from tests.bus.test_stream import messages
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster")) as nodes:
        yield ",".join(node.url for node in nodes.values())


async def publish(bus, batch, errors):
    async def is_published():
        try:
            async with bus.open() as publisher:
                await publisher.publish(batch, alone=True)
        except BusError as error:
            return errors.append(str(error))
        return True

    await eventually(is_published)


async def change_leader(url):
    async def leader():
        return (info := await stream_info(url)) and info.cluster.leader

    async def has_another_leader():
        if (now := await leader()) == first:
            async with connect(url) as client:
                await client.request(f"$JS.API.STREAM.LEADER.STEPDOWN.{STREAM}", timeout=30)
        return now and now != first

    first = await eventually(leader)
    await eventually(has_another_leader)


async def test_the_stream_is_replaced_only_if_a_new_leader_holds_other_messages(url):
    bus, errors = NatsBus(url, replicas=3), []
    await publish(bus, messages(1, 2), errors)
    await change_leader(url)
    await publish(bus, messages(3), errors)
    assert await eventually(lambda: stored(url)) == messages(1, 2, 3)

    # No call makes replicas drift, so have the dealer remember what a drifted leader stored.
    bus._replicas.note(Stored(2, "tables-0:99"))
    await change_leader(url)
    await publish(bus, messages(4), errors)

    assert "The stream was damaged: its replicas differ at message 2" in errors
    assert await eventually(lambda: stored(url)) == messages(4)
