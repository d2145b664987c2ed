"""After a restore, lost cash is entered from paper, and slips in that are put right."""

from itertools import count, permutations

import pytest

from croupier.client.reopening import Reopening
from croupier.client.reversals import Reversals
from croupier.durations import HOUR_MS, MINUTE_MS
from croupier.ledger import accounts
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_CASHIER
from tests.wallet.harness import refused
from tests.wallet.restores import backup, enter_all_and_reopen, listed
from tests.wallet.test_reversals import reverse


async def test_with_nothing_left_but_paper(harness, restore):
    player = await harness.player()
    kept, saved = await harness.cage.deposit(player, 100_00), await backup(harness)
    first, second = [await harness.cage.deposit(player, 6_000_00) for _ in range(2)]
    new = await restore(saved)
    await new.wallet.self_exclude(1, player)
    enter = new.enter_paper

    status = await new.reopening.status()
    assert (status.shut, status.survived, list(status.items)) == (True, False, [])
    with refused("ROLE_NOT_ALLOWED"):
        await Reopening(new.connection.as_bearer(new.services.token(ROLE_CASHIER))).reopen()
    for reason, wrong in (
        ("RECEIPT_ON_RECORD", (kept.number, player, 100_00)),
        ("BAD_FIELD", (0, player, 1)),
        ("BAD_FIELD", (first.number, player, 1, new.now_ms() + HOUR_MS)),
        ("BAD_AMOUNT", (first.number, player, 0)),
        ("NO_SUCH_PLAYER", (first.number, "p-nobody", 1)),
    ):
        with refused(reason):
            await enter(*wrong)
    with refused("NO_SUCH_LOST_CASH"):
        await new.reopening.enter_listed(first.number)
    entered = [await enter(it.number, player, 6_000_00, it.time_ms) for it in (second, first)]
    with refused("RECEIPT_ON_RECORD"):
        await enter(first.number, player, 6_000_00)

    assert [each.receipt.flagged for each in entered] == [False, True]
    assert await listed(new) == [(second.number, 6_000_00, True), (first.number, 6_000_00, True)]
    assert await new.money(player) == (12_100_00, 0, 0)

    for abandon in (False, True):
        with refused("LOSS_UNKNOWN"):
            await new.reopening.reopen(abandon_lost_cash=abandon)
    with refused("FLOOR_SHUT"):
        await new.cage.pay_out(player, 1_00)
    await new.reopening.reopen(records_entered=True)
    await new.cage.pay_out(player, 1_00)


@pytest.mark.parametrize("stride", [5, pytest.param(1, marks=pytest.mark.long)])
async def test_paper_receipts_give_the_same_balances_in_any_order(harness, restore, stride):
    # From a balance of 10, the house covers 40 of the first payout and 20 of the second.
    receipts = [(4, -50_00), (3, 100_00), (2, -120_00), (1, 7_00)]
    orders = {
        await harness.player(10_00): order for order in list(permutations(receipts))[::-stride]
    }
    new = await restore(await backup(harness))
    new.ahead_ms += 5 * HOUR_MS
    numbers, now = count(1_000_000), new.now_ms()

    for player, order in orders.items():
        for hours_ago, cents in order:
            await new.enter_paper(
                next(numbers), player, cents, now - hours_ago * HOUR_MS, approver_token=new.approver
            )
        assert await new.money(player) == (7_00, 0, 0), order

    assert (await new.wallet.books()).accounts[accounts.ERRORS] == -60_00 * len(orders)
    assert await new.ledger_findings() == []


async def test_a_second_restore_keeps_the_order_of_paper_receipts_and_drops_a_mistake(
    harness, restore
):
    player, saved = await harness.player(), await backup(harness)
    first = await restore(saved)
    first.ahead_ms += 5 * HOUR_MS
    now = first.now_ms()
    for number, hours_ago, cents in (901, 2, -70_00), (902, 1, 5_00), (903, 4, 20_00), (904, 3, 9):
        last = await first.enter_paper(
            number, player, cents, now - hours_ago * HOUR_MS, approver_token=first.approver
        )
    assert (await reverse(first, last.receipt)).shortfall_cents == 9
    assert await first.money(player) == (5_00, 0, 0)

    second = await restore(saved, first)
    for number, _, _ in await listed(second):
        await second.reopening.enter_listed(number)

    assert await second.money(player) == (5_00, 0, 0)
    assert (await second.wallet.books()).accounts[accounts.ERRORS] == -50_00


async def test_a_lost_payout_that_was_raised_with_a_later_deposit_needs_no_cover(harness, restore):
    player, saved = await harness.player(10_00), await backup(harness)
    wrong = await harness.cage.pay_out(player, 10_00)
    harness.ahead_ms += MINUTE_MS
    await harness.cage.deposit(player, 100_00)
    raised = Reversals(harness.connection).reverse
    await raised(wrong.number, "Mistyped", harness.approver, right_cents=-60_00)

    new = harness
    for _ in range(2):
        new = await restore(saved, new)
        await enter_all_and_reopen(new)

        assert await new.money(player) == (50_00, 0, 0)
        assert not (await new.wallet.books()).accounts.get(accounts.ERRORS)


async def test_cash_from_before_the_backup_is_refused_under_another_number(harness, restore):
    player = await harness.player()
    kept, saved = await harness.cage.deposit(player, 100_00), await backup(harness)
    harness.ahead_ms += HOUR_MS
    for _ in range(2):
        new = await restore(saved)
        saved, status = await backup(new), await new.reopening.status()

        assert 0 <= status.backup_end_ms - kept.time_ms < 30 * MINUTE_MS
        assert status.backup_last_receipt == kept.number
        with pytest.raises(Refused, match="the backup holds all cash up to 20"):
            await new.enter_paper(900, player, 100_00, status.backup_end_ms - MINUTE_MS - 1)
    await new.enter_paper(900, player, 1_00, status.backup_end_ms - MINUTE_MS)
    assert await new.money(player) == (101_00, 0, 0)


async def test_a_mistyped_paper_receipt_is_reversed_and_entered_again(harness, restore):
    ann, bob, saved = await harness.player(), await harness.player(), await backup(harness)
    first = await restore(saved)
    await first.enter_paper(900, bob, 7_00)
    with_the_mistake = await backup(first)

    with pytest.raises(Refused, match="then enter it again"):
        await first.reversals.reverse(900, "Mistyped", first.approver, right_cents=1_00)
    for cents in 1_000_00, 100_00:
        await first.reversals.reverse(900, "Mistyped", first.approver)
        right = await first.enter_paper(900, ann, cents)
    with refused("RECEIPT_ON_RECORD"):
        await first.enter_paper(900, ann, 100_00)

    assert await listed(first) == [(900, 100_00, True)]
    assert (await first.money(ann), await first.money(bob)) == ((100_00, 0, 0), (0, 0, 0))
    assert right.receipt.lost_receipt == 900
    second = await restore(with_the_mistake, first)
    third = await restore(saved, second)
    assert await listed(third) == [(900, 100_00, False)]
    await enter_all_and_reopen(third, records_entered=True)
    assert (await third.money(ann), await third.money(bob)) == ((100_00, 0, 0), (0, 0, 0))


async def test_a_reversed_listed_receipt_comes_back_only_from_paper(harness, restore):
    player, saved = await harness.player(), await backup(harness)
    twice, mistyped = [(await harness.cage.deposit(player, cents)).number for cents in (5, 900)]
    first = await restore(saved, harness)
    while_waiting = await backup(first)
    for number in twice, mistyped:
        await first.reopening.enter_listed(number)
        await first.reversals.reverse(number, "A mistake", first.approver)
        with refused("RECEIPT_ON_RECORD"):
            await first.reopening.enter_listed(number)
    await first.enter_paper(mistyped, player, 90)

    second = await restore(while_waiting, first)

    assert await listed(second) == [(twice, 5, True), (mistyped, 90, False)]
    await enter_all_and_reopen(second)
    assert await second.money(player) == (90, 0, 0)
