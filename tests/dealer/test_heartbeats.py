"""What a quiet stream is sent, and what a terminal makes of silence."""

import asyncio
from contextlib import contextmanager

import pytest

from croupier.client.dealers import Dealers
from croupier.client.identity import Identity
from croupier.client.player import Player
from croupier.client.terminal import Terminal
from croupier.client.transport import play_stream
from croupier.journal import Writer
from croupier.refusals import Refused
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from croupier.v1.dealer_pb2_grpc import DealerServiceStub
from croupier_dealer.rpc import heartbeat
from tests.dealer.harness import holdem
from tests.support.waiting import PATIENCE_S, eventually


@pytest.fixture(autouse=True)
def quick_seconds(monkeypatch):
    monkeypatch.setattr(heartbeat, "_TICK_S", 0.05)
    monkeypatch.setattr(play_stream, "_TICK_S", 0.1)


@contextmanager
def stuck_commits(monkeypatch):
    """The dealer's event loop runs, and its database says nothing."""
    freed = asyncio.Event()

    def held(method):
        async def wait_first(*arguments):
            await freed.wait()
            return await method(*arguments)

        return wait_first

    with monkeypatch.context() as patch:
        for name in ("append", "confirm"):
            patch.setattr(Writer, name, held(getattr(Writer, name)))
        try:
            yield
        finally:
            freed.set()


def watching(harness, **fields):
    connection = harness.connection.as_bearer(harness.terminal)
    request = pb.WatchRequest(table_id="t", **fields)
    return connection.stream(DealerServiceStub(connection.channel).Watch, request)


async def test_only_a_stream_that_asks_is_sent_heartbeats(harness):
    await harness.deal(holdem())
    plain_watch, beating_watch = watching(harness), watching(harness, heartbeats=True)
    plain_play, beating_play = harness.stream(), harness.stream()
    async with asyncio.timeout(PATIENCE_S):
        for watch in (plain_watch, beating_watch):
            assert (await anext(watch)).update.HasField("view")
        await plain_play.ask(watch=pb.WatchRequest(table_id="t"))
        await beating_play.call.write(pb.PlayRequest(heartbeats=True))
        for _ in range(3):
            assert await anext(beating_watch) == pb.WatchResponse()
            assert await beating_play.call.read() == pb.PlayResponse()

        version = (await harness.act()).version
        assert (await anext(plain_watch)).update.events[0].version == version
        assert (await plain_play.call.read()).updates[0].events[0].version == version


async def test_a_terminal_knows_while_its_only_dealer_cannot_commit(harness, services, monkeypatch):
    await harness.deal(holdem())
    async with (
        Dealers(services.addresses["dealer"], harness.terminal) as dealers,
        Terminal(dealers) as terminal,
    ):
        table = await terminal.watch("t")
        with stuck_commits(monkeypatch):
            await eventually(lambda: not table.connected)
        await eventually(lambda: table.connected)

        version = (await harness.act()).version
        await eventually(lambda: table.version >= version)


async def test_an_idle_terminal_is_told_whose_session_has_ended(harness, services):
    players = await harness.deal(holdem())
    identity = Identity(services.connect("wallet", services.token(ROLE_ADMINISTRATOR)))
    async with (
        Dealers(services.addresses["dealer"], harness.terminal) as dealers,
        Terminal(dealers) as terminal,
    ):
        ended, other = [await terminal.sit("t", Player(each.token)) for each in players]

        await identity.revoke(players[0].player_id)

        await eventually(lambda: ended.failure)
        assert isinstance(ended.failure, Refused) and ended.failure.reason == "TOKEN_REVOKED"
        await other.sit_out()
