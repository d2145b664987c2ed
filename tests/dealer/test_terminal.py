"""The two-way stream, and watching."""

import grpc
import pytest

from croupier.refusals import Refused
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier.v1.dealer_pb2_grpc import DealerServiceStub
from croupier.wire import refused_in
from croupier_dealer.rpc import terminal_stream, watching
from tests.dealer.harness import grand_prix, holdem
from tests.support.waiting import eventually


def watch(harness, **fields):
    return {"watch": pb.WatchRequest(table_id=harness.table_id, **fields)}


async def ending(stream):
    with pytest.raises(grpc.aio.AioRpcError) as error:
        await stream.read_until(lambda: False)
    return refused_in(error.value).reason


async def test_one_stream_plays_for_several_players_each_with_their_token(shared):
    seats = await shared.deal(holdem(), keys="abc")
    stream = shared.stream()
    seat, fields = await shared.next_action()
    assert (await stream.ask(act=pb.ActRequest(**fields))).refusal.reason == "NOT_YOUR_SITTING"
    await stream.ask(seat.token, show_token=pb.ShowTokenRequest())
    await stream.ask(**watch(shared))
    assert [own.sitting for own in stream.updates[0].own] == [seat.sitting]
    answer = await stream.ask(act=pb.ActRequest(request_id="once", **fields))
    assert stream.events[0].version == answer.version
    assert await stream.ask(act=pb.ActRequest(request_id="once", **fields)) == answer
    assert stream.updates[-1].turns[0].sitting in {s.sitting for s in seats} - {seat.sitting}


async def test_cards_go_to_their_player_as_they_are_dealt(shared):
    seats = await shared.deal(grand_prix())
    mine, spectator = shared.stream(seats[0].token), shared.stream()
    for stream in (mine, spectator):
        await stream.ask(**watch(shared))
    await shared.act()
    await shared.act()
    update = await shared.look(seats[0].token)
    for stream in (mine, spectator):
        await stream.read_to(update.version)
    dealt = [(own.sitting, own.cards) for u in mine.updates for own in u.own if own.cards]
    assert dealt == [(seats[0].sitting, update.own[0].cards)]
    assert not any(update.own for update in spectator.updates)


@pytest.mark.parametrize("restart", [False, True])
async def test_a_watch_resumes_from_any_version_with_no_gap_or_repeat(shared, restart):
    await shared.deal(holdem(), keys="abcdef")
    for _ in range(8):
        await shared.act()
    if restart:
        await shared.stop("dealer")
        await shared.start("dealer")
    version = (await shared.look()).version
    streams = {after: shared.stream() for after in (0, 7, version - 1, version)}
    for after, stream in streams.items():
        await stream.ask(**watch(shared, after_version=after))
        await shared.act()
    await shared.finish_hand()
    events = shared.events()
    for after, stream in streams.items():
        await stream.read_to(events[-1].version)
        assert stream.events == events[after:]


async def test_a_version_out_of_reach_is_refused(shared, monkeypatch):
    monkeypatch.setattr(watching, "MAX_RESUMED_EVENTS", 3)
    await shared.deal(holdem())
    stream = shared.stream()
    for after in (0, 2**64 - 1):
        assert (
            await stream.ask(**watch(shared, after_version=after))
        ).refusal.reason == "TOO_FAR_BEHIND"


async def test_a_simple_client_can_ask_for_a_snapshot_every_time(shared):
    seat, _ = await shared.deal(holdem())
    connection = shared.connection.as_bearer(seat.token)
    request = pb.WatchRequest(table_id=shared.table_id, always_snapshot=True)
    updates = connection.stream(DealerServiceStub(connection.channel).Watch, request)
    first = (await anext(updates)).update
    receipt = await shared.act()
    second = (await anext(updates)).update
    await updates.aclose()
    assert second.events[0].version == receipt.version
    assert second.view.holdem.pot_cents > first.view.holdem.pot_cents
    assert second.own[0].cards == first.own[0].cards


async def test_watching_a_table_that_does_not_exist_is_refused(shared):
    connection = shared.connection.as_bearer(shared.terminal)
    request = pb.WatchRequest(table_id="nowhere")
    with pytest.raises(Refused, match="no such table"):
        await anext(connection.stream(DealerServiceStub(connection.channel).Watch, request))


async def test_nothing_comes_after_unwatch(shared):
    await shared.deal(holdem())
    stream = shared.stream()
    await stream.ask(**watch(shared))
    await stream.ask(unwatch=pb.UnwatchRequest(table_id=shared.table_id))
    await shared.act()
    await stream.ask(show_token=pb.ShowTokenRequest())
    assert not stream.events


async def test_a_token_that_ends_stops_speaking_for_its_player(shared):
    await shared.deal(holdem())
    seat, fields = await shared.next_action()
    token = shared.services.token(ROLE_PLAYER, seat.player_id, life_ms=1_500)
    stream = shared.stream()
    await stream.ask(token, show_token=pb.ShowTokenRequest())

    async def has_no_cards():
        await stream.ask(**watch(shared))
        return not stream.updates[-1].own

    await eventually(has_no_cards)
    refusal = (await stream.ask(act=pb.ActRequest(**fields))).refusal
    assert refusal.reason in ("TOKEN_EXPIRED", "NOT_YOUR_SITTING")


async def test_a_frame_with_too_many_commands_is_refused(shared):
    stream = shared.stream()
    too_many = [pb.Command()] * (terminal_stream.MAX_COMMANDS_PER_FRAME + 1)
    await stream.call.write(pb.PlayRequest(commands=too_many))
    assert await ending(stream) == "MESSAGE_TOO_LARGE"


async def test_a_terminal_that_stops_reading_is_dropped_and_the_table_plays_on(shared):
    await shared.deal(holdem())
    stalled, dropped = shared.stream(), terminal_stream.metrics.SLOW_TERMINALS._value
    before = dropped.get()
    snapshots = pb.PlayRequest(commands=[pb.Command(**watch(shared))] * 500)

    async def is_dropped():
        await stalled.call.write(snapshots)
        await shared.look()
        return dropped.get() > before

    await eventually(is_dropped)
    assert await ending(stalled) == "TOO_SLOW"
    await shared.finish_hand()
