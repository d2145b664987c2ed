"""A restore carries over drawers, the vault and reversals."""

import pytest

from tests.wallet.restores import backup, enter_all_and_reopen, listed
from tests.wallet.windows import hire, office


async def cage(harness):
    """The cage's and the house's accounts, and each drawer's figures."""
    accounts = (await harness.wallet.books()).accounts
    drawers = (await office(harness).drawers.drawers()).drawers
    return {name: cents for name, cents in accounts.items() if cents}, [
        (each.number, each.cashier_id, each.open, each.expected_cents, each.variance_cents)
        for each in drawers
    ]


async def test_drawers_and_the_vault_end_as_they_were(harness, restore):
    ann, bob, _ = [await hire(harness, name) for name in ("ann", "bob", "cy")]
    player, second = await harness.player(), harness.approver
    await ann.drawers.open(1_000_00)
    saved = await backup(harness)
    await office(harness).drawers.transfer_with_bank(5_000_00, "Slip 1", second)
    await ann.drawers.fill(500_00, second)
    await ann.cage.deposit(player, 300_00)
    await bob.cage.pay_out(player, 100_00)
    await ann.drawers.close(1_780_00, "Short", second, hand_to="cy")
    before = await cage(harness)

    new = await restore(saved, harness)
    await enter_all_and_reopen(new)
    assert await cage(new) == before

    again = await restore(saved, new)
    await enter_all_and_reopen(again)
    assert await cage(again) == before


async def test_a_reversed_receipt_stays_reversed(harness, restore):
    ann, player, second = await hire(harness, "ann"), await harness.player(), harness.approver
    early = await ann.cage.deposit(player, 900_00)
    saved = await backup(harness)
    late = await ann.cage.deposit(player, 500_00)
    await ann.reversals.reverse(early.number, "The wrong player", second)
    await ann.reversals.reverse(late.number, "One zero too many", second, right_cents=50_00)
    before = await harness.money(player), await cage(harness)

    new = await restore(saved, harness)
    assert (new.carried.counts["reversals"], new.carried.lost_reversals) == (1, [])
    assert [cents for _, cents, _ in await listed(new)] == [50_00]
    await enter_all_and_reopen(new)
    assert (await new.money(player), await cage(new)) == before


async def test_a_reversal_that_needs_lost_cash_is_left_to_two_people(harness, restore):
    ann, player, second = await hire(harness, "ann"), await harness.player(), harness.approver
    slip = await ann.cage.deposit(player, 100_00)
    await ann.cage.pay_out(player, 100_00)
    saved = await backup(harness)
    await ann.cage.deposit(player, 100_00)
    await ann.reversals.reverse(slip.number, "The wrong player", second)
    before = await cage(harness)

    new = await restore(saved, harness)
    assert new.carried.lost_reversals == [slip.number]
    await enter_all_and_reopen(new)
    await office(new).reversals.reverse(slip.number, "The wrong player", new.approver)
    assert await cage(new) == before


@pytest.mark.parametrize("right_cents", [0, -30_00, 20_00])
async def test_a_carried_reversal_repays_the_house_again(harness, restore, right_cents):
    ann, player, second = await hire(harness, "ann"), await harness.player(), harness.approver
    deposit = await ann.cage.deposit(player, 130_00)
    payout = await ann.cage.pay_out(player, 100_00)
    await ann.cage.pay_out(player, 30_00)
    await ann.reversals.reverse(deposit.number, "The wrong player", second)
    await ann.cage.deposit(player, 50_00)
    saved = await backup(harness)
    await ann.reversals.reverse(payout.number, "A slip", second, right_cents=right_cents)
    before = await cage(harness)

    new = await restore(saved, harness)

    assert (new.carried.counts["reversals"], new.carried.lost_reversals) == (1, [])
    again = await restore(saved, new)
    await enter_all_and_reopen(again)
    assert (await again.money(player), await cage(again)) == ((50_00, 0, 0), before)
    assert await again.ledger_findings() == []


async def test_a_lost_replacement_repays_the_house_when_it_is_entered(harness, restore):
    ann, second = await hire(harness, "ann"), harness.approver
    wrong, right = await harness.player(), await harness.player()
    slip = await ann.cage.deposit(wrong, 100_00)
    twice = await ann.cage.deposit(right, 70_00)
    await ann.cage.pay_out(right, 70_00)
    await ann.reversals.reverse(twice.number, "Entered twice", second)
    saved = await backup(harness)
    replacement = {"right_cents": 100_00, "right_player_id": right}
    done = await ann.reversals.reverse(slip.number, "The wrong player", second, **replacement)
    before = await cage(harness)

    new = await restore(saved, harness)
    entered = await new.reopening.enter_listed(done.replacement.number, request_id="once")

    assert entered.repaid_cents == 70_00
    assert await new.reopening.enter_listed(done.replacement.number, request_id="once") == entered
    again = await restore(saved, new)
    await enter_all_and_reopen(again)
    assert (await again.money(right), await cage(again)) == ((30_00, 0, 0), before)
    assert await again.ledger_findings() == []
