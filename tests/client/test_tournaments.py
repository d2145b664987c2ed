import asyncio
import secrets

import pytest

from croupier.client.bots.pool import BotPool
from croupier.client.tournament_entry import TournamentEntry
from croupier.client.tournaments import Tournaments
from croupier.seeds import tournament_from
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_SUPERVISOR
from croupier.v1.action_pb2 import Action
from croupier.v1.tournament_pb2 import CANCEL_MODE_ROLL_BACK, DEAL_METHOD_CHIPS
from tests.client.harness import BALANCE, TcpProxy, harness_at, stay_in
from tests.support.servers import free_address
from tests.support.waiting import eventually

QUICK = {"name": "Test", "buy_in": 10, "once": "yes", "between_hands": "1 ms", "time_to_act": "1 h"}


async def create(harness, **typed):
    settings = tournament_from(QUICK | typed, "UTC", 0)
    return await Tournaments(harness.dealers).create(f"t{secrets.token_hex(4)}", settings)


async def enter(harness, terminal, own_id, players):
    entries = [TournamentEntry(terminal, own_id, await harness.player()) for _ in range(players)]
    for entry in entries:
        await entry.register()
    return entries


async def shove(entry, before_acting=lambda: None):
    """Goes all-in at each turn, and gives the tables that the player acted at."""
    tables = set()
    async for seat, turn in entry.turns():
        assert len(seat.cards) == 2
        tables.add(seat.table.id)
        before_acting()
        most = max(turn.legal_actions, key=lambda legal: legal.max_cents)
        is_wager = most.all_in and most.min_cents < most.max_cents
        all_in = Action(kind=most.kind, amount_cents=most.max_cents)
        await seat.act(turn, all_in if is_wager else stay_in(seat, turn))
    return tables


async def check_paid(harness, entries):
    results = [await entry.result() for entry in entries]
    assert min(each.place for each in results) == 1
    assert sum(each.prize_cents for each in results) == 10_00 * len(entries)
    for entry, result in zip(entries, results, strict=True):
        balance = await harness.balance(entry.player)
        assert balance.available_cents == BALANCE - 10_00 + result.prize_cents
    return results


@pytest.mark.parametrize("snapshots", [True, False])
async def test_entries_wait_for_their_seats_and_follow_moves_across_lost_connections(
    harness, floor, snapshots
):
    own_id = await create(harness, max_entries=7, seats=3)
    async with TcpProxy(floor.address("dealer")) as proxy:
        terminal, turns = await harness.terminal(proxy.address, snapshots=snapshots), []

        def cut_now_and_then():
            turns.append(None)
            if len(turns) in (2, 5, 9):
                proxy.disconnect()
                proxy.reconnect()

        entries = await enter(harness, terminal, own_id, 6)
        playing = [asyncio.create_task(shove(each, cut_now_and_then)) for each in entries]
        entries += await enter(harness, terminal, own_id, 1)
        tables = await asyncio.gather(*playing, shove(entries[-1], cut_now_and_then))
        await check_paid(harness, entries)
    assert max(map(len, tables)) > 1


async def test_entries_follow_their_tournament_to_another_dealer(services):
    for service in ("evaluator", "wallet"):
        await services.start(service)
    first, token = await services.spawn("dealer"), services.token(ROLE_ADMINISTRATOR)
    addresses = [services.addresses["dealer"], free_address()]
    async with harness_at(services.connect("wallet", token), ",".join(addresses)) as harness:
        own_id = await create(harness, max_entries=5, seats=3)
        entries = await enter(harness, await harness.terminal(), own_id, 5)
        for entry in entries[:3]:
            await entry.next_seat()
        first.kill()
        await services.start("dealer", grpc=addresses[1], wait=False)
        await asyncio.gather(*map(shove, entries))
        await check_paid(harness, entries)


async def test_an_entry_is_found_again_and_is_never_paid_for_twice(harness):
    own_id, terminal = await create(harness, max_entries=2), await harness.terminal()
    [first] = await enter(harness, terminal, own_id, 1)
    await first.register()
    stranger = TournamentEntry(terminal, own_id, await harness.player())
    assert await stranger.next_seat() is None and not (await stranger.result()).place
    [second] = await enter(harness, terminal, own_id, 1)
    again = TournamentEntry(await harness.terminal(), own_id, first.player)
    await asyncio.gather(shove(again), shove(second))
    assert again.number == first.number
    await check_paid(harness, [again, second])


async def test_bots_rebuy_twice_and_then_go_out(harness):
    # The ante puts everyone all-in, and no clock runs out.
    stakes = {"levels": "10/20 ante 20 for 1 h", "big_blind_ante": "no", "starting_chips": 20}
    own_id = await create(harness, max_entries=4, rebuy_level=1, time_to_rebuy="1 h", **stakes)
    async with BotPool(harness.wallet, harness.dealers) as pool:
        await pool.play_in(await pool.enter(own_id, 4))
    results = await Tournaments(harness.dealers).get(own_id, standings=4)
    spent_cents = sum(each.spent_cents for each in results.standings)
    assert results.tournament.view.pool_cents == spent_cents
    assert [each.rebuys for each in results.standings[1:]] == [2, 2, 2]


async def test_bots_take_the_add_on(harness, floor):
    levels, pit = "1/2 for 100 ms; break 1 h", Tournaments(harness.dealers)
    sales = {"rebuy_level": 1, "add_on": "0.01", "time_to_rebuy": "1 h"}
    own_id = await create(harness, max_entries=3, levels=levels, **sales)

    async def has_sold_one():
        return (await pit.get(own_id)).tournament.view.pool_cents % 100

    async with BotPool(harness.wallet, harness.dealers) as pool:
        playing = pool.play_in(await pool.enter(own_id, 3))
        await eventually(has_sold_one)
        approver = floor.issuer.issue("staff:second", ROLE_SUPERVISOR, 600_000)
        await pit.cancel(own_id, CANCEL_MODE_ROLL_BACK, "The test is over", approver)
        await playing


async def test_bots_leave_a_place_agree_to_a_deal_and_unregister_when_they_go(harness):
    own_id = await create(harness, max_entries=3, once="no", payouts="60/40", levels="1/2")
    next_id, pit = own_id.removesuffix("1") + "2", Tournaments(harness.dealers)

    async def entries_in(tournament_id):
        return (await pit.get(tournament_id)).tournament.view.entries

    async def has_two_bots(tournament_id):
        return await entries_in(tournament_id) == 2

    async def fold(entry):
        async for seat, turn in entry.turns():
            await seat.act(turn, Action(kind=turn.legal_actions[0].kind))

    async with BotPool(harness.wallet, harness.dealers) as pool:
        pool.join_sit_and_gos()
        await eventually(lambda: has_two_bots(own_id))
        [person] = await enter(harness, await harness.terminal(), own_id, 1)
        await person.calls.propose_deal(own_id, DEAL_METHOD_CHIPS)
        folding = asyncio.create_task(fold(person))
        async for summary in person.watch():
            deal = summary.view.deal
            if deal.offer and len(deal.agreed) == len(deal.shares) - 1:
                await person.calls.answer_deal(own_id, deal.offer, agreed=True)
                break
        await folding
        assert 0 < (await person.result()).prize_cents < 18_00
        await eventually(lambda: has_two_bots(next_id))
    assert await entries_in(next_id) == 0
