"""A reversal leaves cash, limits and flags as if the slip had not been made."""

import asyncio

import pytest
import pytest_asyncio

from croupier.durations import DAY_MS, HOUR_MS
from croupier.refusals import Refused
from croupier.v1.ledger_pb2 import LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, LIMIT_PERIOD_WEEK
from tests.wallet.harness import refused
from tests.wallet.windows import office, seen_by_the_office, window_of


@pytest.fixture
async def harness(harness):
    yield harness
    assert await harness.ledger_findings() == []


@pytest_asyncio.fixture(loop_scope="module")
async def shared(shared):
    yield shared
    assert await shared.ledger_findings() == []


async def reverse(harness, receipt, **options):
    return await office(harness).reversals.reverse(
        receipt.number, "A slip", harness.approver, **options
    )


async def limit_used(harness, player):
    return [limit.used for limit in (await harness.wallet.limits(player)).limits]


async def test_500_typed_as_5000(harness):
    ann, player = window_of(harness, "ann"), await harness.player()
    await harness.wallet.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, 5_000_00, player)
    slip = await ann.cage.deposit(player, 5_000_00)
    with refused("SECOND_PERSON_NEEDED"):
        await ann.reversals.reverse(slip.number, "Typed 5000", "")
    with refused("BAD_FIELD"):
        await ann.reversals.reverse(slip.number, "", harness.approver)

    done = await reverse(harness, slip, request_id="once")
    await ann.cage.deposit(player, 500_00)

    assert await reverse(harness, slip, request_id="once") == done
    assert (done.receipt.reverses, done.receipt.amount_cents) == (slip.number, -5_000_00)
    assert not done.HasField("replacement")
    await harness.restart()
    assert await harness.house() == {"cage:cash": -500_00}
    assert await limit_used(harness, player) == [500_00]
    assert (await seen_by_the_office(harness, 1)).expected_cents == 500_00
    assert (await office(harness).reversals.receipt(slip.number)).reversed_by == done.receipt.number
    with refused("ALREADY_REVERSED"):
        await reverse(harness, slip)
    with refused("NOT_REVERSIBLE"):
        await reverse(harness, done.receipt)
    for number in (0, 1, 10**6, 2**64 - 1):
        with refused("NO_SUCH_RECEIPT"):
            await office(harness).reversals.reverse(number, "A slip", harness.approver)


async def test_of_reversals_at_once_only_one_acts(shared):
    slip = await shared.cage.deposit(player := await shared.player(900_00), 100_00)

    tries = await asyncio.gather(*(reverse(shared, slip) for _ in range(5)), return_exceptions=True)

    assert [each.reason for each in tries if isinstance(each, Refused)] == ["ALREADY_REVERSED"] * 4
    assert await shared.money(player) == (900_00, 0, 0)


async def test_flags_that_only_the_slip_raised_are_cleared(harness):
    player = await harness.player()
    slip = await harness.cage.deposit(player, 5_000_00)
    harness.ahead_ms += HOUR_MS
    later = [await harness.cage.deposit(player, cents) for cents in (6_000_00, 3_600_00)]
    await harness.cage.set_policy(cash_threshold_cents=50_000_00)
    assert [each.flagged for each in later] == [True, True]

    await reverse(harness, slip, right_cents=500_00)

    lines = (await harness.wallet.statement_page(player)).movements
    assert [each.number for each in lines if each.flagged] == [later[1].number]
    await harness.cage.set_policy(cash_threshold_cents=10_200_00)
    assert not (await harness.cage.deposit(player, 99_00)).flagged
    assert (await harness.cage.deposit(player, 1_00)).flagged


async def test_the_house_covers_what_was_spent_but_not_chips_at_a_table(shared):
    player, other, table = await shared.player(), await shared.player(200_00), shared.table()
    slip = await shared.cage.deposit(player, 500_00)
    sitting, winner = await table.join(player, 200_00), await table.join(other, 200_00)
    table.holdem({sitting: -150_00, winner: 150_00})
    await shared.flush()
    with refused("MONEY_STILL_OUT"):
        await reverse(shared, slip, right_cents=50_00)
    table.leave(sitting, 50_00)
    await shared.flush()

    done = await reverse(shared, slip, right_cents=50_00)

    assert (done.shortfall_cents, done.replacement.replaces) == (100_00, slip.number)
    assert await shared.money(player) == (0, 0, 0)
    assert await shared.house() == {"cage:cash": -250_00, "house:errors": -100_00}


async def test_a_closed_drawer_gets_a_linked_correction(shared):
    ann, player = window_of(shared, "ann"), await shared.player()
    slip = await ann.cage.deposit(player, 5_000_00)
    closed = await ann.drawers.close(500_00, "Cannot find it", shared.approver)
    await ann.drawers.open(100_00)
    await shared.restart()

    done = await reverse(shared, slip, right_cents=500_00)

    found = await office(shared).drawers.drawer(closed.number)
    assert (closed.variance_cents, done.corrected_drawer) == (-4_500_00, closed.number)
    assert (found.drawer.variance_cents, found.drawer.corrections_cents) == (0, 4_500_00)
    assert found.drawer.expected_cents == 500_00
    assert [(line.amount_cents, line.correction, line.reverses) for line in found.lines[:2]] == [
        (-5_000_00, True, slip.number),
        (500_00, True, 0),
    ]
    assert (await seen_by_the_office(shared, closed.number + 1)).expected_cents == 100_00
    assert await shared.house() == {"cage:cash": -500_00}


async def test_payouts_adjustments_and_the_wrong_player_or_direction(shared):
    one, other = await shared.player(1_000_00), await shared.player(100_00)
    await reverse(shared, await shared.cage.pay_out(one, 900_00), right_cents=-90_00)
    await reverse(shared, await shared.cage.deposit(one, 10_00), right_cents=-10_00)
    slip = await shared.cage.deposit(one, 30_00)
    await shared.wallet.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, 130_00, other)
    for cents, whose, reason in (
        (30_00, "", "BAD_AMOUNT"),
        (31_00, other, "DEPOSIT_LIMIT"),
        (-901_00, "", "INSUFFICIENT_FUNDS"),
        (30_00, "p-0", "NO_SUCH_PLAYER"),
    ):
        with refused(reason):
            await reverse(shared, slip, right_cents=cents, right_player_id=whose)
    await reverse(shared, slip, right_cents=30_00, right_player_id=other)
    adjusted = await shared.cage.adjust(one, -45_00, "Wrong", shared.approver)
    with refused("BAD_FIELD"):
        await reverse(shared, adjusted, right_cents=1)
    await reverse(shared, adjusted)

    assert [(await shared.money(each))[0] for each in (one, other)] == [900_00, 130_00]
    assert await shared.house() == {"cage:cash": -1_030_00}


@pytest.mark.parametrize("step_ms", [-3 * DAY_MS, 3 * DAY_MS])
async def test_the_limit_gets_its_room_back_in_the_slips_own_hour(shared, step_ms):
    player = await shared.player()
    for period in (LIMIT_PERIOD_DAY, LIMIT_PERIOD_WEEK):
        await shared.wallet.set_limit(LIMIT_KIND_DEPOSIT, period, 9_000_00, player)
    shared.wrong_ms = step_ms
    slip = await shared.cage.deposit(player, 5_000_00)
    shared.ahead_ms, shared.wrong_ms = shared.ahead_ms + 2 * DAY_MS, 0
    await shared.cage.deposit(player, 70_00)
    await shared.wallet.self_exclude(30, player)

    await reverse(shared, slip, right_cents=500_00)

    assert await limit_used(shared, player) == [70_00, 570_00]
