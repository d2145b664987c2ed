"""Sitting down with a buy-in, at a fixed terminal, and under a nickname."""

from croupier.client.players import Players
from croupier.v1.access_pb2 import ROLE_PLAYER
from tests.dealer.harness import BALANCE, BUY_IN, holdem, reason, unchanged


async def stacks(harness):
    return [each.stack_cents for each in (await harness.look()).view.sittings]


async def test_a_sit_with_a_buy_in_buys_once(shared):
    await shared.pit("OpenTable", settings=holdem())
    player = await shared.player("a")
    sat = [
        await shared.call(player.token, "Sit", buy_in_cents=BUY_IN, request_id="once")
        for _ in range(2)
    ]
    assert sat[0] == sat[1]
    assert await stacks(shared) == [BUY_IN]
    balance = await shared.wallet_of(player).balance()
    assert balance.available_cents == BALANCE - BUY_IN
    shared.check_replay()


async def test_a_refused_buy_in_takes_no_seat(shared):
    await shared.pit("OpenTable", settings=holdem())
    player = await shared.player("a", BUY_IN - 1)
    for refusal, fields in {
        "BUY_IN_OUT_OF_RANGE": {"buy_in_cents": 1},
        "BAD_AMOUNT": {"buy_in_cents": -1},
        "BAD_FIELD": {"buy_in_cents": BUY_IN, "wait": True},
        "INSUFFICIENT_FUNDS": {"buy_in_cents": BUY_IN},
    }.items():
        for _ in range(2):
            sit = shared.call(player.token, "Sit", request_id=refusal, **fields)
            assert await reason(sit) == refusal
            assert await stacks(shared) == []
    await shared.call(player.token, "Sit", buy_in_cents=BUY_IN // 2)
    assert await stacks(shared) == [BUY_IN // 2]
    shared.check_replay()


async def test_the_range_that_a_player_is_told_follows_the_return_rule(shared):
    await shared.pit("OpenTable", settings=holdem())
    seat = await shared.join("a", 15_000)
    await shared.call(seat.token, "Leave", sitting=seat.sitting)
    stranger = await shared.player("b")
    told = [await shared.call(each.token, "GetTable") for each in (seat, stranger)]
    assert [(each.min_buy_in_cents, each.max_buy_in_cents) for each in told] == [
        (15_000, 20_000),
        (4_000, 20_000),
    ]


async def test_a_fixed_terminal_seats_its_player_nowhere_else(shared):
    for table_id in shared.table_id, "u":
        await shared.pit("OpenTable", table_id=table_id, settings=holdem())
    player_id = (await shared.player("a")).player_id
    token = shared.services.token(ROLE_PLAYER, player_id, fixed_table=shared.table_id, fixed_seat=4)
    with unchanged(shared):
        assert await reason(shared.call(token, "Sit", table_id="u")) == "SEAT_IS_FIXED"
        assert await reason(shared.call(token, "Sit", seat=3)) == "SEAT_IS_FIXED"
    sitting = (await shared.call(token, "Sit")).receipt.sitting
    assert [each.seat for each in (await shared.look()).view.sittings] == [4]
    moved = shared.pit("MovePlayer", sitting=sitting, to_table_id="u")
    assert await reason(moved) == "SEAT_IS_FIXED"
    shared.check_replay()


async def test_players_see_nicknames_and_only_staff_see_who_is_behind_them(shared):
    await shared.pit("OpenTable", settings=holdem())
    one, other = [await shared.join(key, cents=0) for key in "ab"]
    await Players(shared.services.connect("wallet", one.token)).set_nickname("Lucky")

    async def seen_by(token):
        sitters = (await shared.call(token, "ListSitters")).sitters
        return [each.player_id for each in sitters], sitters[0].nickname

    assert await seen_by(shared.supervisor) == ([one.player_id, other.player_id], "Lucky")
    assert await seen_by(other.token) == (["", other.player_id], "Lucky")
    assert await seen_by(shared.terminal) == (["", ""], "Lucky")
    query = "SELECT count(*) FROM croupier.journal WHERE position('Lucky' IN body || private) > 0"
    assert shared.services.database.run(query) == [(0,)]
