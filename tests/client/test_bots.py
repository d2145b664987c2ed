import asyncio
from collections import Counter

import pytest

from croupier.client.bots.pool import BotPool
from croupier.client.stakes import Game
from croupier.games.grand_prix.odds import odds_at
from croupier.v1 import action_pb2 as pb
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_DRAINING, TABLE_STATUS_OPEN
from tests.support.waiting import eventually


def events_at(bot):
    events = []
    bot.seat.table.listeners.append(lambda update: events.extend(update.events))
    return events


@pytest.mark.parametrize("unary", [False, True])
@pytest.mark.parametrize("game", Game)
async def test_bots_play_the_hands_asked_for_and_cash_out(harness, game, unary):
    async with BotPool(harness.wallet, harness.dealers, unary=unary) as pool:
        table_id = await pool.play_hands(game, 5)
    assert pool.hands >= 5 and pool.actions >= pool.hands and not pool.still_seated
    assert (await harness.tables.get(table_id)).view.status == TABLE_STATUS_CLOSED
    for bot in pool.bots:
        assert (await harness.balance(bot.player)).at_tables_cents == 0


async def test_holdem_bots_use_every_legal_kind_of_action_and_rebuy(harness):
    async with BotPool(harness.wallet, harness.dealers) as pool:
        pool.random.seed(1)
        await pool.open_tables(Game.HOLDEM, 8)
        tables = [events_at(bot) for bot in pool.bots[::6]]
        pool.play()
        await eventually(
            lambda: (
                any(event.HasField("chips_bought") for events in tables for event in events)
                and pool.hands > 200
            )
        )
        assert not pool.refusals
    acted = [e.player_acted for events in tables for e in events if e.HasField("player_acted")]
    kinds = Counter(each.kind for each in acted)
    assert len(kinds) == 5 and kinds[pb.ACTION_KIND_FOLD] < 0.7 * len(acted)


async def test_grand_prix_bots_play_the_best_strategy(harness):
    async with BotPool(harness.wallet, harness.dealers) as pool:
        await pool.open_tables(Game.GRAND_PRIX, 1)
        events, settings = events_at(pool.bots[0]), pool.bots[0].seat.table.settings
        pool.play()
        await eventually(lambda: pool.hands > 30)
    rides = Counter()
    for showdown in (event.showdown for event in events if event.HasField("showdown")):
        for result, player in zip(showdown.results, showdown.grand_prix.players, strict=True):
            best = odds_at(settings, player.bet_cents)
            first = best.rides(result.cards)
            second = best.rides(result.cards + showdown.board[:1], first)
            assert player.bets_in_play == 1 + first + second
            rides[player.bets_in_play] += 1
    assert rides[1] and rides[2]


async def test_two_pools_at_once_get_tables_of_their_own(harness):
    async with (
        BotPool(harness.wallet, harness.dealers) as one,
        BotPool(harness.wallet, harness.dealers) as other,
    ):
        claimed = await asyncio.gather(*(each.open_tables(Game.HOLDEM, 3) for each in (one, other)))
    assert len({*claimed[0], *claimed[1]}) == 6


async def test_a_bot_that_waits_alone_leaves_a_draining_table(harness):
    table_id = await harness.open_table(seats=3)
    table = await (await harness.terminal()).watch(table_id)
    async with BotPool(harness.wallet, harness.dealers) as pool:
        await pool.join([t for t in await pool.house_tables() if t.table_id == table_id])
        pool.play()
        assert len(pool.bots) == 1
        await table.until(lambda: any(each.stack_cents for each in table.view.sittings))
        await harness.pit.set_status(table_id, TABLE_STATUS_DRAINING)
        await table.until(lambda: table.status == TABLE_STATUS_CLOSED)
        assert not table.view.sittings


async def test_guest_bots_leave_seats_free_and_follow_a_drain_and_a_reopening(harness):
    table_id = await harness.open_table()
    table = await (await harness.terminal()).watch(table_id)
    async with BotPool(harness.wallet, harness.dealers, think_s=0.001) as pool:
        await pool.join([t for t in await pool.house_tables() if t.table_id == table_id])
        pool.play()
        await table.until(lambda: table.showdowns_seen > 2)
        assert len(table.view.sittings) == 4
        await harness.pit.set_status(table_id, TABLE_STATUS_DRAINING)
        await table.until(lambda: table.status == TABLE_STATUS_CLOSED)
        await harness.pit.set_status(table_id, TABLE_STATUS_OPEN)
        await table.until(lambda: len(table.view.sittings) == 4)
