"""A reversal leaves cash, limits and flags as if the slip had not been made."""

import asyncio

import pytest

from croupier.durations import DAY_MS, HOUR_MS
from croupier.refusals import Refused
from croupier.v1.ledger_pb2 import LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, LIMIT_PERIOD_WEEK
from tests.wallet.harness import refused
from tests.wallet.windows import office, seen_by_the_office, window_of


@pytest.fixture(autouse=True)
async def audited(harness):
    yield
    assert await harness.ledger_findings() == []


async def reverse(harness, receipt, **options):
    return await office(harness).reversals.reverse(
        receipt.number, "A slip", harness.approver, **options
    )


async def house(harness):
    """Those of the cage's and the house's accounts that are not at zero."""
    return {name: cents for name, cents in (await harness.wallet.books()).accounts.items() if cents}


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
    assert await house(harness) == {"cage:cash": -500_00}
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


async def test_of_reversals_at_once_only_one_acts(harness):
    slip = await harness.cage.deposit(player := await harness.player(900_00), 100_00)

    tries = await asyncio.gather(
        *(reverse(harness, slip) for _ in range(5)), return_exceptions=True
    )

    assert [each.reason for each in tries if isinstance(each, Refused)] == ["ALREADY_REVERSED"] * 4
    assert await harness.money(player) == (900_00, 0, 0)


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


async def test_the_house_covers_what_was_spent_but_not_chips_at_a_table(harness):
    player, other, table = await harness.player(), await harness.player(200_00), harness.table()
    slip = await harness.cage.deposit(player, 500_00)
    sitting, winner = await table.join(player, 200_00), await table.join(other, 200_00)
    table.holdem({sitting: -150_00, winner: 150_00})
    await harness.flush()
    with refused("MONEY_STILL_OUT"):
        await reverse(harness, slip, right_cents=50_00)
    table.leave(sitting, 50_00)
    await harness.flush()

    done = await reverse(harness, slip, right_cents=50_00)

    assert (done.shortfall_cents, done.replacement.replaces) == (100_00, slip.number)
    assert await harness.money(player) == (0, 0, 0)
    assert await house(harness) == {"cage:cash": -250_00, "house:errors": -100_00}


async def test_a_closed_drawer_gets_a_linked_correction(harness):
    ann, player = window_of(harness, "ann"), await harness.player()
    slip = await ann.cage.deposit(player, 5_000_00)
    closed = await ann.drawers.close(500_00, "Cannot find it", harness.approver)
    await ann.drawers.open(100_00)
    await harness.restart()

    done = await reverse(harness, slip, right_cents=500_00)

    found = await office(harness).drawers.drawer(closed.number)
    assert (closed.variance_cents, done.corrected_drawer) == (-4_500_00, closed.number)
    assert (found.drawer.variance_cents, found.drawer.corrections_cents) == (0, 4_500_00)
    assert found.drawer.expected_cents == 500_00
    assert [(line.amount_cents, line.correction, line.reverses) for line in found.lines[:2]] == [
        (-5_000_00, True, slip.number),
        (500_00, True, 0),
    ]
    assert (await seen_by_the_office(harness, closed.number + 1)).expected_cents == 100_00
    assert await house(harness) == {"cage:cash": -500_00}


async def test_payouts_adjustments_and_the_wrong_player_or_direction(harness):
    one, other = await harness.player(1_000_00), await harness.player(100_00)
    await reverse(harness, await harness.cage.pay_out(one, 900_00), right_cents=-90_00)
    await reverse(harness, await harness.cage.deposit(one, 10_00), right_cents=-10_00)
    slip = await harness.cage.deposit(one, 30_00)
    await harness.wallet.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, 130_00, other)
    for cents, whose, reason in (
        (30_00, "", "BAD_AMOUNT"),
        (31_00, other, "DEPOSIT_LIMIT"),
        (-901_00, "", "INSUFFICIENT_FUNDS"),
        (30_00, "p-0", "NO_SUCH_PLAYER"),
    ):
        with refused(reason):
            await reverse(harness, slip, right_cents=cents, right_player_id=whose)
    await reverse(harness, slip, right_cents=30_00, right_player_id=other)
    adjusted = await harness.cage.adjust(one, -45_00, "Wrong", harness.approver)
    with refused("BAD_FIELD"):
        await reverse(harness, adjusted, right_cents=1)
    await reverse(harness, adjusted)

    assert [(await harness.money(each))[0] for each in (one, other)] == [900_00, 130_00]
    assert await house(harness) == {"cage:cash": -1_030_00}


@pytest.mark.parametrize("step_ms", [-3 * DAY_MS, 3 * DAY_MS])
async def test_the_limit_gets_its_room_back_in_the_slips_own_hour(harness, step_ms):
    player = await harness.player()
    for period in (LIMIT_PERIOD_DAY, LIMIT_PERIOD_WEEK):
        await harness.wallet.set_limit(LIMIT_KIND_DEPOSIT, period, 9_000_00, player)
    harness.wrong_ms = step_ms
    slip = await harness.cage.deposit(player, 5_000_00)
    harness.ahead_ms, harness.wrong_ms = 2 * DAY_MS, 0
    await harness.cage.deposit(player, 70_00)
    await harness.wallet.self_exclude(30, player)

    await reverse(harness, slip, right_cents=500_00)

    assert await limit_used(harness, player) == [70_00, 570_00]
