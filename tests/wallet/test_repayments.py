"""What a reversal gives back first repays what the house has covered since the receipt was made."""

import random

import pytest

from croupier.durations import DAY_MS
from tests.wallet.harness import refused
from tests.wallet.test_reversals import reverse, shared  # noqa: F401

# ruff: noqa: F811


async def wrong_deposit_and_payout(harness, player, cents=5_000_00):
    return await harness.cage.deposit(player, cents), await harness.cage.pay_out(player, cents)


async def errors_cents(harness):
    return (await harness.house()).get("house:errors", 0)


def repaid(done):
    return [(each.player_id, -each.amount_cents) for each in done.repayments]


async def test_a_payout_reversed_after_its_deposit_leaves_nothing(shared):
    deposit, payout = await wrong_deposit_and_payout(shared, player := await shared.player())
    assert (await reverse(shared, deposit)).shortfall_cents == 5_000_00
    await shared.restart()

    done = await reverse(shared, payout, request_id="once")

    assert await shared.money(player) == (0, 0, 0)
    assert await shared.house() == {}
    assert repaid(done) == [(player, 5_000_00)]
    lines = (await shared.wallet.statement_page(player)).movements
    assert [each for each in lines if each.kind == "shortfall_repaid"] == list(done.repayments)
    await shared.cage.deposit(player, 1_00)
    await shared.restart()
    assert await reverse(shared, payout, request_id="once") == done


async def test_a_credit_must_be_on_top_of_what_the_house_covered_until_that_is_repaid(shared):
    deposit, payout = await wrong_deposit_and_payout(shared, player := await shared.player())
    await reverse(shared, deposit)
    with refused("ALREADY_COVERED"):
        await shared.cage.adjust(player, 5_000_00, "The deposit was right", shared.approver)
    await shared.cage.adjust(player, 5_00, "Goodwill", shared.approver, on_top=True)
    await shared.cage.adjust(player, -1_00, "Too much", shared.approver)
    await reverse(shared, payout)
    await shared.cage.adjust(player, 2_00, "Goodwill", shared.approver)
    assert await shared.money(player) == (6_00, 0, 0)


@pytest.mark.parametrize("step_ms", [-DAY_MS, DAY_MS])
async def test_a_receipt_repays_nothing_that_was_covered_before_it(shared, step_ms):
    deposit, payout = await wrong_deposit_and_payout(shared, player := await shared.player())
    shared.wrong_ms = step_ms
    await reverse(shared, deposit)
    shared.ahead_ms, shared.wrong_ms = shared.ahead_ms + 1_000, 0
    await shared.cage.deposit(player, 300_00)

    assert repaid(await reverse(shared, await shared.cage.pay_out(player, 300_00))) == []
    assert repaid(await reverse(shared, payout)) == [(player, 5_000_00)]
    assert await shared.money(player) == (300_00, 0, 0)


async def test_the_oldest_cover_is_repaid_first_since_a_later_receipt_cannot_repay_it(shared):
    player, payouts = await shared.player(), []
    for _ in range(2):
        shared.ahead_ms += 1_000
        deposit, payout = await wrong_deposit_and_payout(shared, player)
        await reverse(shared, deposit)
        payouts.append(payout)

    for payout in payouts:
        await reverse(shared, payout)

    assert await shared.house() == {}


async def test_a_replacement_counts_from_the_time_of_the_receipt_that_it_replaces(shared):
    deposit, payout = await wrong_deposit_and_payout(shared, player := await shared.player())
    await reverse(shared, deposit)
    shared.ahead_ms += 1_000

    done = await reverse(shared, payout, right_cents=-500_00)

    assert repaid(done) == [(player, 4_500_00)]
    assert repaid(await reverse(shared, done.replacement)) == [(player, 500_00)]
    assert await shared.house() == {}


async def test_both_players_repay_when_a_payout_was_another_players_deposit(shared):
    one, other = await shared.player(), await shared.player()
    deposit, payout = await wrong_deposit_and_payout(shared, one, 90_00)
    await reverse(shared, deposit)
    await reverse(shared, (await wrong_deposit_and_payout(shared, other, 20_00))[0])
    right = {"right_cents": 90_00, "right_player_id": other, "request_id": "both"}

    done = await reverse(shared, payout, **right)

    assert repaid(done) == [(one, 90_00), (other, 20_00)]
    assert [(await shared.money(each))[0] for each in (one, other)] == [0, 70_00]
    assert await reverse(shared, payout, **right) == done


def some_receipts(rng):
    """Each receipt's cents, whether it is cash, and what it should have said."""
    balance_cents = 0
    for _ in range(6):
        is_taken = balance_cents and rng.random() < 0.6
        cents = -rng.randint(balance_cents // 2 + 1, balance_cents) if is_taken else 100_00
        balance_cents += cents
        is_cash = rng.random() < 0.7
        others = (int(cents / 3), rng.randint(1, 200_00)) if is_cash else ()
        yield cents, is_cash, rng.choice((0, 0, cents, *others))


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in (1, 2, 3))]
)
async def test_any_order_of_reversals_is_as_if_the_receipts_had_been_right(shared, seed):
    rng = random.Random(seed)
    for _ in range(2):
        receipts = list(some_receipts(rng))
        due_cents = sum(right_cents for _, _, right_cents in receipts)
        for _ in range(3):
            player, slips, before_cents = await shared.player(), [], await errors_cents(shared)
            for cents, is_cash, right_cents in receipts:
                if is_cash:
                    move = shared.cage.deposit if cents > 0 else shared.cage.pay_out
                    receipt = await move(player, abs(cents))
                else:
                    receipt = await shared.cage.adjust(player, cents, "Wrong", shared.approver)
                if right_cents != cents:
                    slips.append((receipt, right_cents))

            for slip, right_cents in rng.sample(slips, len(slips)):
                await reverse(shared, slip, right_cents=right_cents)

            assert await shared.money(player) == (max(due_cents, 0), 0, 0)
            assert await errors_cents(shared) - before_cents == min(due_cents, 0)
