"""Waiting lists across tables, and the pit's moves, with the real wallet and dealer."""

import pytest

from croupier.client.players import Players
from croupier.client.waiting_lists import WaitingLists
from croupier.games.table import state
from croupier.v1.access_pb2 import ROLE_PLAYER
from tests.dealer.harness import BALANCE, BUY_IN, grand_prix, holdem, reason, unchanged
from tests.support.waiting import eventually


def lists_of(harness, token):
    return WaitingLists(harness.services.connect("wallet", token))


async def line(harness):
    """The players of every list, as a supervisor sees them."""
    lists = await lists_of(harness, harness.supervisor).list_all()
    return [waiter.player_id for each in lists for waiter in each.waiters]


async def line_becomes(harness, *players):
    async def is_so():
        return await line(harness) == [player.player_id for player in players]

    await eventually(is_so)


async def full_tables(harness, *table_ids):
    """Two seats each, held by players with no chips, so that no hand is dealt."""
    seats = []
    for table_id in table_ids:
        await harness.pit("OpenTable", table_id=table_id, settings=holdem(seats=2))
        seats.append([await harness.join(table_id + key, 0, table_id) for key in "ab"])
    return seats


async def wait_in_line(harness, keys, table_id="t"):
    players = [await harness.player(key) for key in keys]
    for player in players:
        await lists_of(harness, player.token).join(table_id)
    await harness.hosts["dealer"].control.catch_up()
    return players


async def sitting_of(harness, player, table_id="t"):
    """Waits until the player has a seat there."""

    async def seated():
        update = await harness.look(player.token, table_id)
        return [s for s in update.view.sittings if s.sitting in [o.sitting for o in update.own]]

    await eventually(seated)
    return (await seated())[0]


async def leave(harness, seat, table_id="t"):
    await harness.call(seat.token, "Leave", table_id=table_id, sitting=seat.sitting)


async def test_the_first_in_line_is_called_to_whichever_table_has_a_seat(harness):
    _, (leaver, _) = await full_tables(harness, "t", "u")
    first, second = await wait_in_line(harness, "xy")
    await leave(harness, leaver, "u")

    walk_up = await harness.player("z")
    assert await reason(harness.call(walk_up.token, "Sit", table_id="u")) == "TABLE_FULL"
    called = await sitting_of(harness, first, "u")
    assert called.called and called.call_ends_ms == harness.events("u")[-1].time_ms + 90_000
    assert await line(harness) == [first.player_id, second.player_id]

    chips = {"table_id": "u", "sitting": called.sitting, "amount_cents": BUY_IN}
    await harness.call(first.token, "BuyChips", **chips)
    await line_becomes(harness, second)
    assert not (await sitting_of(harness, first, "u")).called
    harness.check_replay("u")


async def test_a_call_that_is_not_taken_in_time_passes_to_the_next(harness, monkeypatch):
    monkeypatch.setattr(state, "CALL_MS", 200)
    [(leaver, _)] = await full_tables(harness, "t")
    await wait_in_line(harness, "xy")
    await leave(harness, leaver)
    await line_becomes(harness)
    assert [sat.called for sat in harness.facts("player_sat")] == [False, False, True, True]
    assert len(harness.facts("player_left")) == 3
    harness.check_replay()


async def test_a_called_player_who_leaves_the_list_gives_the_seat_up(harness):
    [(leaver, _)] = await full_tables(harness, "t")
    first, second = await wait_in_line(harness, "xy")
    await leave(harness, leaver)
    await sitting_of(harness, first)
    [own_list] = await lists_of(harness, first.token).list_all()
    assert [waiter.player_id for waiter in own_list.waiters] == [first.player_id, ""]
    tickets = [waiter.ticket for waiter in own_list.waiters]
    assert await reason(lists_of(harness, first.token).leave(tickets[1])) == "NOT_WAITING"
    await lists_of(harness, first.token).leave(tickets[0])
    assert (await sitting_of(harness, second)).called


async def test_lists_and_calls_outlast_restarts(harness):
    [(leaver, stayer)] = await full_tables(harness, "t")
    first, second = await wait_in_line(harness, "xy")
    await leave(harness, leaver)
    called = await sitting_of(harness, first)
    for name in "dealer", "wallet":
        await harness.stop(name)
    await harness.start("wallet", "dealer")
    assert (await sitting_of(harness, first)).sitting == called.sitting
    await leave(harness, stayer)
    assert (await sitting_of(harness, second)).called
    assert len(harness.facts("player_sat")) == 4


async def test_who_may_join_and_when_a_list_would_fill_a_table(harness):
    await full_tables(harness, "t", "u")
    [first] = await wait_in_line(harness, "x")
    staff, own = lists_of(harness, harness.supervisor), lists_of(harness, first.token)
    assert await reason(own.join("u")) == "ALREADY_WAITING"
    assert await reason(own.join("none")) == "NO_SUCH_LIST"
    fixed = harness.services.token(ROLE_PLAYER, first.player_id, fixed_table="t")
    assert await reason(lists_of(harness, fixed).join("t")) == "SEAT_IS_FIXED"
    assert [(each.list_id, each.fills_a_table) for each in await staff.list_all()] == [
        ("no_limit-100-200", False)
    ]
    [second] = await wait_in_line(harness, "y", "u")
    assert [each.fills_a_table for each in await staff.list_all()] == [True]

    await harness.wallet_of(first).self_exclude(days=30)
    assert await line(harness) == [second.player_id]


async def test_a_moved_player_finishes_the_hand_and_brings_their_whole_stack(harness):
    mover, _ = await harness.deal(holdem())
    # The new table sells far less than the stack, which the player brings all the same.
    await harness.pit("OpenTable", table_id="u", settings=holdem(max_buy_in_cents=5_000))
    await harness.pit("MovePlayer", sitting=mover.sitting, to_table_id="u", reason="Balancing")
    showdown = await harness.finish_hand()
    [net_cents] = [each.net_cents for each in showdown.results if each.sitting == mover.sitting]

    await eventually(lambda: harness.facts("chips_bought", "u"))
    assert (await sitting_of(harness, mover, "u")).stack_cents == BUY_IN + net_cents
    assert (await harness.wallet_of(mover).balance()).available_cents == BALANCE - BUY_IN
    await line_becomes(harness)
    harness.check_replay("t")
    harness.check_replay("u")


@pytest.mark.parametrize(("old", "new"), ["tu", "ut"])
async def test_a_move_to_a_table_that_the_wallet_has_yet_to_hear_of(harness, old, new):
    await harness.pit("OpenTable", table_id=old, settings=holdem())
    mover = await harness.join("a", table_id=old)
    await harness.stop("wallet")
    await harness.pit("OpenTable", table_id=new, settings=holdem())
    await harness.pit("MovePlayer", table_id=old, sitting=mover.sitting, to_table_id=new)
    await harness.start("wallet")
    [bought] = await eventually(lambda: harness.facts("chips_bought", new))
    assert bought.amount_cents == BUY_IN


async def test_a_moved_player_gets_the_next_seat_before_the_list(harness):
    (mover, _), (leaver, _) = await full_tables(harness, "t", "u")
    await harness.call(mover.token, "BuyChips", sitting=mover.sitting, amount_cents=BUY_IN)
    first, second = await wait_in_line(harness, "xy")
    await harness.pit("MovePlayer", sitting=mover.sitting, to_table_id="u")
    await line_becomes(harness, mover, first, second)
    assert (await sitting_of(harness, first)).called
    await harness.hosts["dealer"].control.catch_up()
    await leave(harness, leaver, "u")
    await eventually(lambda: harness.facts("chips_bought", "u"))
    assert (await sitting_of(harness, mover, "u")).stack_cents == BUY_IN


async def test_a_move_that_cannot_work_leaves_the_player_seated(harness):
    await harness.pit("OpenTable", settings=holdem())
    await harness.pit("OpenTable", table_id="other-game", settings=grand_prix())
    seat = await harness.join("a")
    refusals = {"t": "BAD_MOVE", "other-game": "BAD_MOVE", "none": "NO_SUCH_TABLE"}
    with unchanged(harness):
        for to_table_id, refusal in refusals.items():
            move = harness.pit("MovePlayer", sitting=seat.sitting, to_table_id=to_table_id)
            assert await reason(move) == refusal


async def ban(harness, player):
    await Players(harness.services.connect("wallet", harness.supervisor)).ban(
        player.player_id, "Collusion"
    )
    await harness.hosts["dealer"].control.catch_up()


async def test_a_banned_player_loses_their_place_and_can_neither_wait_nor_sit(harness):
    await full_tables(harness, "t")
    await harness.pit("OpenTable", table_id="empty", settings=grand_prix())
    banned, other = await wait_in_line(harness, "xy")
    await ban(harness, banned)
    assert await line(harness) == [other.player_id]
    assert await reason(lists_of(harness, banned.token).join("t")) == "PLAYER_BANNED"
    assert await reason(harness.call(banned.token, "Sit", table_id="empty")) == "PLAYER_BANNED"


async def test_a_player_who_is_banned_during_a_move_is_cashed_out_instead(harness):
    mover, _ = await harness.deal(holdem())
    await harness.pit("OpenTable", table_id="u", settings=holdem())
    await harness.pit("MovePlayer", sitting=mover.sitting, to_table_id="u")
    await ban(harness, mover)
    showdown = await harness.finish_hand()
    [net_cents] = [each.net_cents for each in showdown.results if each.sitting == mover.sitting]

    async def is_cashed_out():
        return (await harness.wallet_of(mover).balance()).available_cents == BALANCE + net_cents

    await eventually(is_cashed_out)
    assert await line(harness) == []
    assert not harness.rows("list_joined")
