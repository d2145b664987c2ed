import asyncio
import os
import signal

import pytest

from croupier.client import actions
from croupier.client.connection import Unanswered
from croupier.client.dealers import Dealers
from croupier.client.player import Player
from croupier.client.stakes import Game
from croupier.client.tables import Tables
from croupier.client.transport.table_route import TableRoute
from croupier.durations import HOUR_MS
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_PLAYER
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from tests.client.harness import (
    BALANCE,
    BUY_IN,
    TcpProxy,
    has_no_gap_or_repeat,
    play_hand,
    stay_in,
    take_turn,
    versions_received,
)
from tests.support.servers import free_address
from tests.support.up import await_ready
from tests.support.waiting import eventually


@pytest.fixture
async def proxy(floor):
    async with TcpProxy(floor.address("dealer")) as proxy:
        yield proxy


@pytest.mark.parametrize("snapshots", [True, False])
@pytest.mark.parametrize("game", Game)
async def test_a_player_cashes_out_the_stack_that_their_seat_counted(harness, game, snapshots):
    terminal = await harness.terminal(snapshots=snapshots)
    seats = await harness.deal(
        terminal, await harness.open_table(game, between_hands_ms=HOUR_MS), 3
    )
    await play_hand(seats)
    for seat in seats:
        stack_cents = seat.stack_cents
        assert len(seat.cards + seat.table.board) == (7 if game == Game.HOLDEM else 5)
        assert await seat.leave() == stack_cents
        assert (
            await harness.balance(seat.player)
        ).available_cents == BALANCE - BUY_IN + stack_cents


async def test_turns_come_until_the_player_has_left(harness):
    seats = await harness.deal(await harness.terminal(), await harness.open_table())

    async def play(seat):
        turns = 0
        async for turn in seat.turns():
            await seat.ask_to_leave(finish_hand=True)
            await seat.act(turn, stay_in(seat, turn))
            turns += 1
        return turns

    assert await asyncio.gather(*map(play, seats)) == [4, 4]
    assert sum(seat.cash_out_cents for seat in seats) == 2 * BUY_IN


async def test_a_refused_action_leaves_the_turn_open(harness):
    seats = await harness.deal(await harness.terminal(), await harness.open_table())
    seat = next(seat for seat in seats if seat.turn)
    with pytest.raises(Refused):
        await seat.act(seat.turn, actions.raise_to(1))
    await seat.act(seat.turn, actions.CALL)
    assert not seat.turn


async def test_snapshots_taken_in_the_midst_of_play_repeat_and_miss_no_event(harness):
    terminal = await harness.terminal(snapshots=False)
    seats = await harness.deal(terminal, await harness.open_table(between_hands_ms=HOUR_MS), 3)
    versions = versions_received(seats[0].table)

    playing = asyncio.create_task(play_hand(seats))
    while not playing.done():
        await seats[0].refresh()
    await playing

    assert len(versions) > 10 and has_no_gap_or_repeat(versions)


async def test_a_turn_is_offered_again_after_a_pause(harness):
    seats = await harness.deal(await harness.terminal(), await harness.open_table())
    seat, offered = next(seat for seat in seats if seat.turn), []
    seat.on_turn(lambda turn: offered.append(turn.decision))
    for status in (TABLE_STATUS_PAUSED, TABLE_STATUS_OPEN):
        await harness.pit.set_status(seat.table.id, status)
    await seat.until(lambda: len(offered) == 2)
    assert offered[0] == offered[1]


async def test_a_refused_buy_in_gives_the_seat_back(harness):
    table_id, terminal = await harness.open_table(), await harness.terminal()
    with pytest.raises(Refused, check=lambda refused: refused.reason == "INSUFFICIENT_FUNDS"):
        await terminal.sit(table_id, await harness.player(cents=1), buy_in_cents=BUY_IN)
    assert not (await harness.tables.get(table_id)).view.sittings


async def test_a_player_finds_their_seat_and_cards_at_another_terminal(harness):
    first, _ = await harness.deal(await harness.terminal(), await harness.open_table())
    elsewhere = await harness.terminal(bearer=first.player)
    again = await elsewhere.sit(first.table.id, buy_in_cents=BUY_IN)
    assert (again.sitting, again.cards, again.stack_cents) == (first.sitting, first.cards, BUY_IN)


async def test_a_waiting_player_buys_in_when_a_seat_is_free(harness):
    table_id, terminal = await harness.open_table(seats=2), await harness.terminal()
    seats = [await terminal.sit(table_id, await harness.player()) for _ in range(2)]
    waiting = terminal.sit(table_id, await harness.player(), buy_in_cents=BUY_IN, wait=True)
    waiting = asyncio.create_task(waiting)
    await seats[0].table.until(lambda: len(seats[0].table.view.sittings) == 3)
    await seats[1].leave()
    seat = await waiting
    assert (seat.number, seat.stack_cents) == (2, BUY_IN)


async def test_a_hand_goes_on_across_a_killed_dealer_with_no_gap_or_repeat(harness, floor):
    seats = await harness.deal(await harness.terminal(snapshots=False), await harness.open_table())
    table, cards = seats[0].table, [seat.cards for seat in seats]
    versions = versions_received(table)
    await take_turn(seats)
    os.kill(killed := floor.pids()["dealer"], signal.SIGKILL)
    await take_turn(seats)
    assert [seat.cards for seat in seats] == cards
    await play_hand(seats)
    await play_hand(seats)
    assert has_no_gap_or_repeat(versions) and versions[-1] == table.version
    await asyncio.to_thread(await_ready, floor.path, [killed])


async def test_commands_whose_answers_are_lost_act_once(harness, proxy):
    table_id = await harness.open_table()
    seats = await harness.deal(await harness.terminal(proxy.address), table_id)
    seat, versions = next(seat for seat in seats if seat.turn), versions_received(seats[0].table)
    onlooker = await (await harness.terminal()).watch(table_id)
    proxy.loses_answers = True
    both = asyncio.gather(seat.act(seat.turn, actions.CALL), seat.buy_chips(10_00))
    await onlooker.until(lambda: onlooker.version == versions[0] + 3)
    proxy.disconnect()
    proxy.reconnect()
    await both
    assert (await harness.tables.get(table_id)).version == versions[0] + 3
    assert (await harness.balance(seat.player)).available_cents == BALANCE - BUY_IN - 10_00
    assert seat.stack_cents == BUY_IN + 10_00 and has_no_gap_or_repeat(versions)


async def test_a_leave_whose_answer_alone_is_lost_succeeds(harness, proxy, monkeypatch):
    terminal = await harness.terminal(proxy.address)
    seat = await terminal.sit(
        await harness.open_table(), await harness.player(), buy_in_cents=BUY_IN
    )
    with monkeypatch.context() as losing_answers:
        losing_answers.setattr(TableRoute, "take_answer", lambda *_: None)
        leaving = asyncio.create_task(seat.leave())
        await seat.until(lambda: seat.has_left)
        proxy.disconnect()
        await eventually(lambda: not seat.table.connected)
    proxy.reconnect()
    assert await leaving == BUY_IN


async def test_a_terminal_too_far_behind_starts_from_a_snapshot(harness, proxy):
    table_id = await harness.open_table(Game.GRAND_PRIX)
    table = await (await harness.terminal(proxy.address, snapshots=False)).watch(table_id)
    versions = versions_received(table)
    proxy.disconnect()
    seats = await harness.deal(await harness.terminal(snapshots=False), table_id, 7)
    for seat in seats:
        seat.on_turn(lambda turn, seat=seat: seat.send(turn, actions.PASS, lambda _: None))
    await seats[0].table.until(lambda: seats[0].table.version > 1_100)
    paused = await harness.pit.set_status(table_id, TABLE_STATUS_PAUSED)
    proxy.reconnect()
    await table.until(lambda: table.version == paused.version)
    assert len(versions) == 1 and len(table.view.sittings) == 7


async def test_a_slow_reader_of_updates_keeps_only_the_latest(harness, monkeypatch):
    monkeypatch.setattr("croupier.client.table.MAX_UNREAD_UPDATES", most := 20)
    table_id = await harness.open_table(Game.GRAND_PRIX)
    [seat] = await harness.deal(await harness.terminal(snapshots=False), table_id, 1)
    table, received = seat.table, []
    updates = table.updates()
    table.listeners.append(lambda update: received.append(update.version))
    seat.on_turn(lambda turn: seat.send(turn, actions.PASS, lambda _: None))
    await anext(updates)
    await table.until(lambda: len(received) > most + 5)
    assert (await anext(updates)).version == received[-most]
    await updates.aclose()
    await harness.pit.set_status(table_id, TABLE_STATUS_PAUSED)


async def test_activity_renews_a_token_and_idleness_lets_it_end(harness, floor):
    player_id = (await harness.balance(await harness.player())).player_id
    tokens = []

    async def renew(old_token):
        tokens.append(floor.issuer.issue(player_id, ROLE_PLAYER, 3_000))
        return tokens[-1]

    player = Player(await renew(""), renew)
    seat = await (await harness.terminal(bearer=player)).sit(await harness.open_table())

    async def first_token_has_ended():
        await seat.sit_in()
        try:
            await Tables(harness.dealers.as_bearer(tokens[0])).get(seat.table.id)
        except Refused:
            return True

    await eventually(first_token_has_ended)
    await seat.sit_out()
    with pytest.raises(Refused, check=lambda refused: refused.reason == "TOKEN_EXPIRED"):
        await seat.until(lambda: False)


@pytest.mark.parametrize(("bearer", "reason"), [(None, "NO_SUCH_TABLE"), ("x", "BAD_TOKEN")])
async def test_a_refusal_that_cannot_pass_is_raised(harness, bearer, reason):
    terminal = await harness.terminal(bearer=bearer)
    with pytest.raises(Refused, check=lambda refused: refused.reason == reason):
        await terminal.watch("nowhere")


async def test_the_first_address_may_be_dead(harness, floor):
    addresses = [free_address(), floor.address("dealer")]
    table_id = await harness.open_table()
    async with Dealers(addresses, floor.token(ROLE_ADMINISTRATOR)) as dealers:
        assert (await Tables(dealers).get(table_id)).table_id == table_id
    assert (await (await harness.terminal(addresses)).watch(table_id)).version == 1


async def test_with_no_dealer_a_command_is_unanswered(harness):
    terminal = await harness.terminal(free_address(), patience_s=0.2)
    with pytest.raises(Unanswered, match="No answer about table somewhere"):
        await terminal.sit("somewhere", await harness.player())


async def test_a_unary_command_sent_again_acts_once(harness):
    table_id, player = await harness.open_table(), await harness.player()
    tables = Tables(harness.dealers.as_bearer(player))
    sitting = (await tables.sit(table_id)).sitting
    receipts = [await tables.buy_chips(table_id, sitting, BUY_IN, request_id="one") for _ in "ab"]
    assert receipts[0] == receipts[1]
    await tables.sit_out(table_id, sitting)
    await tables.sit_in(table_id, sitting)
    assert (await harness.balance(player)).at_tables_cents == BUY_IN
    await tables.leave(table_id, sitting)
    assert (await harness.balance(player)).available_cents == BALANCE
