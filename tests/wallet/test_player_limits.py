from croupier.durations import DAY_MS, HOUR_MS, MINUTE_MS
from croupier.v1.ledger_pb2 import (
    LIMIT_KIND_DEPOSIT,
    LIMIT_KIND_LOSS,
    LIMIT_KIND_TIME,
    LIMIT_PERIOD_DAY,
    LIMIT_PERIOD_WEEK,
)
from tests.support.waiting import eventually
from tests.wallet.harness import refused


async def test_a_deposit_limit_counts_a_rolling_period_and_payouts_give_no_room(shared):
    player = await shared.player(60_00)
    own = shared.as_player(player).wallet
    await own.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, 100_00)
    await own.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_WEEK, 150_00)
    await shared.cage.pay_out(player, 60_00)

    for hours, room in ((0, 40_00), (26, 50_00), (10 * 24 - 26, 100_00)):
        shared.ahead_ms += hours * HOUR_MS
        with refused("DEPOSIT_LIMIT") as caught:
            await shared.cage.deposit(player, room + 1)
        assert caught.value.metadata == {"room_cents": str(room)}
        await shared.cage.deposit(player, room)


async def test_loosening_takes_a_day_and_tightening_binds_at_once_and_cancels_it(shared):
    wallet = shared.as_player(await shared.player()).wallet
    start_ms = shared.ahead_ms

    async def after(ahead_ms, *changes):
        shared.ahead_ms = start_ms + ahead_ms
        for most in changes:
            await wallet.set_limit(LIMIT_KIND_LOSS, LIMIT_PERIOD_DAY, most)
        return [(each.most, each.HasField("pending")) for each in (await wallet.limits()).limits]

    assert await after(0, 100, 500) == [(100, True)]
    assert await after(DAY_MS - MINUTE_MS) == [(100, True)]
    assert await after(DAY_MS + MINUTE_MS) == [(500, False)]
    assert await after(2 * DAY_MS, None, 0) == [(0, False)]
    assert await after(4 * DAY_MS, None) == [(0, True)]
    assert await after(6 * DAY_MS) == []
    with refused("BAD_AMOUNT"):
        await after(6 * DAY_MS, -1)
    with refused("BAD_FIELD"):
        await wallet.set_limit(0, LIMIT_PERIOD_DAY, 1)


async def test_a_loss_limit_counts_losses_and_all_chips_still_at_risk(shared):
    player, one, two = await shared.player(500_00), shared.table("one"), shared.table("two")
    await shared.wallet.set_limit(LIMIT_KIND_LOSS, LIMIT_PERIOD_DAY, 100_00, player)
    first, second = await one.join(player, 80_00), two.sit(player)
    assert await two.buy(second, 20_01) == "LOSS_LIMIT"

    one.holdem({first: -30_00}, rake=30_00)
    one.leave(first, 50_00)

    assert await two.buy(second, 70_01) == "LOSS_LIMIT"
    assert await two.buy(second, 70_00) == ""


async def test_a_time_limit_bars_a_seated_player_and_refuses_chips_until_the_period_frees(shared):
    player, table = await shared.player(500_00), shared.table()
    await shared.wallet.set_limit(LIMIT_KIND_TIME, LIMIT_PERIOD_DAY, 2 * HOUR_MS, player)
    sitting = await table.join(player, 100_00)
    shared.ahead_ms += 90 * MINUTE_MS
    table.leave(sitting, 100_00)
    await shared.money(player)
    shared.ahead_ms += 210 * MINUTE_MS
    sitting = await table.join(player, 100_00)
    assert not shared.host.control.is_barred(player)

    shared.ahead_ms += 31 * MINUTE_MS

    await eventually(lambda: shared.host.control.is_barred(player))
    assert shared.ledger("time_limit_reached")[0].time_limit_reached.until_ms > shared.now_ms()
    table.leave(sitting, 100_00)
    assert await table.buy(table.sit(player), 100_00) == "TIME_LIMIT"
    shared.ahead_ms += DAY_MS
    assert await table.buy(table.sit(player), 100_00) == ""
    assert len(shared.ledger("time_limit_reached")) == 1


async def test_self_exclusion_stops_new_money_lets_the_hand_end_and_never_a_payout(shared):
    player, table = await shared.player(200_00), shared.table()
    sitting, own = await table.join(player, 100_00), shared.as_player(player).wallet

    until_ms = await own.self_exclude(30)

    assert shared.host.control.is_barred(player)
    assert await own.self_exclude(1) == until_ms == (await own.limits()).excluded_until_ms
    assert await table.buy(sitting, 10_00) == "PLAYER_EXCLUDED"
    with refused("PLAYER_EXCLUDED"):
        await shared.cage.deposit(player, 1)
    table.holdem({sitting: -1_00}, rake=1_00)
    table.leave(sitting, 99_00)
    await shared.flush()
    assert (await shared.cage.pay_out(player, 199_00)).after_cents == 0
    with refused("BAD_FIELD"):
        await own.self_exclude(0)
    shared.ahead_ms += 30 * DAY_MS + MINUTE_MS
    assert await shared.cage.deposit(player, 1)
    await eventually(lambda: not shared.host.control.is_barred(player))
