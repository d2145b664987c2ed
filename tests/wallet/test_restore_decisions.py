"""A restore keeps what two people decided, and lets no one person draw on the house."""

import asyncio
from functools import partial

import pytest

from croupier.client.reopening import Reopening
from croupier.ledger import accounts
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier_cli.render.restore_report import carried_lines
from tests.support.commands import croupier
from tests.wallet.harness import refused, seeded
from tests.wallet.restores import backup, enter_all_and_reopen, listed
from tests.wallet.test_review import ROYAL


def supervisor_of(harness, staff_id="staff:first"):
    token = harness.services.token(ROLE_SUPERVISOR, staff_id)
    return Reopening(harness.connection.as_bearer(token))


async def test_a_restore_over_one_that_read_no_old_database_still_warns(harness, restore):
    player, saved = await harness.player(9_000_00), await backup(harness)
    await harness.cage.pay_out(player, 9_000_00)
    blind = await restore(saved)
    while_shut = await backup(blind)
    await blind.wallet.self_exclude(30, player)

    for copies in (saved, while_shut):
        new = await restore(copies, blind)

        assert not (await new.reopening.status()).survived
        said = " ".join(carried_lines(new.carried))
        assert "exclusions (1)" in said and "your own records" in said


async def test_lost_adjustments_are_entered_in_order_with_the_cash(harness, restore):
    paid, slipped = await harness.player(500_00), await harness.player()
    oldest = await backup(harness)
    added = await harness.cage.adjust(paid, 300_00, "Miscounted", harness.approver)
    payout = await harness.cage.pay_out(paid, 800_00)
    await harness.cage.deposit(slipped, 5_000_00)
    taken = await harness.cage.adjust(slipped, -4_500_00, "Typed 5000 for 500", harness.approver)
    new = await restore(oldest, harness)

    assert [cents for _, cents, _ in await listed(new)] == [300_00, -800_00, 5_000_00, -4_500_00]
    assert "800.00 paid out. Adjustments among them: 2." in " ".join(carried_lines(new.carried))
    with refused("LOST_CASH_WAITING"):
        await new.reopening.enter_listed(payout.number)
    for number, _, _ in (await listed(new))[:-1]:
        await supervisor_of(new, "staff:second").enter_listed(number)
    with refused("LOST_CASH_WAITING"):
        await new.reopening.reopen(records_entered=True)
    again = (await new.reopening.enter_listed(taken.number)).receipt
    with refused("RECEIPT_ON_RECORD"):
        await new.reopening.enter_listed(added.number)
    await new.reopening.reopen()
    last = await restore(oldest, new)
    await enter_all_and_reopen(last)

    assert (again.kind, again.lost_receipt) == ("balance_adjusted", taken.number)
    assert again.reason == "Typed 5000 for 500"
    assert [(await last.money(each))[0] for each in (paid, slipped)] == [0, 500_00]
    books = (await last.wallet.books()).accounts
    assert (books[accounts.ERRORS], books[accounts.ADJUSTMENTS]) == (0, 4_200_00)


async def test_a_lost_adjustment_that_took_lost_winnings_leaves_nothing(harness, restore):
    player, loser = await harness.player(100_00), await harness.player(100_00)
    saved, table = await backup(harness), harness.table()
    won, lost = await table.join(player, 100_00), await table.join(loser, 100_00)
    table.holdem({won: 100_00, lost: -100_00})
    table.leave(won, 200_00)
    await harness.flush()
    await harness.cage.adjust(player, -150_00, "Collusion", harness.approver)
    new = await restore(saved, harness)

    await enter_all_and_reopen(new)

    assert await new.money(player) == (0, 0, 0)


@pytest.mark.parametrize(("survives", "cents"), [(False, -50_000_00), (True, -1_00), (True, 1_00)])
async def test_a_doubtful_paper_receipt_takes_two_people(harness, restore, survives, cents):
    player = await harness.player(10_00)
    new = await restore(await backup(harness), harness if survives else None)
    enter = partial(supervisor_of(new).enter_paper, cashier="")

    for token in ("", new.services.token(ROLE_SUPERVISOR, "staff:first")):
        with refused("SECOND_PERSON_NEEDED"):
            await enter(999_999, player, cents, approver_token=token)
    assert await new.money(player) == (10_00, 0, 0)
    if not survives:
        await enter(999_998, player, -1_00)
    entered = await enter(999_999, player, cents, approver_token=new.approver)

    assert (entered.receipt.amount_cents, entered.receipt.approver_id) == (cents, "staff:second")


async def test_the_commands_show_an_adjustment_and_ask_for_an_approver(harness, restore):
    player, saved = await harness.player(10_00), await backup(harness)
    await harness.cage.adjust(player, -5_00, "Miscounted", harness.approver)
    new = await restore(saved, harness)

    async def reopen(*arguments, status=0):
        token = new.services.token(ROLE_SUPERVISOR, "staff:first")
        place = "--wallet", new.connection.address, "--token", token
        done = await asyncio.to_thread(croupier, "reopen", *arguments, *place, status=status)
        return " ".join((done.stdout + done.stderr).split())

    assert "Adjustment -5.00 owner and staff:second no" in await reopen("status")
    assert "an adjustment of -5.00" in await reopen("enter", "--all")
    paper = "paper", 999_999, player, "--payout", "500"
    assert "or --no-drawer" in await reopen(*paper, status=2)
    paper += ("--no-drawer",)
    assert "Give --approver USERNAME" in await reopen(*paper, status=2)
    assert "covered 495.00" in await reopen(*paper, "--approver-token", new.approver)


async def test_decisions_on_the_wins_that_the_backup_holds_are_carried_over(harness, restore):
    player, table = await harness.player(100_00), harness.table(settings=seeded("grand-prix-5"))
    sitting = await table.join(player, 100_00)
    for _ in range(2):
        table.grand_prix(sitting, ROYAL, bet=5_00, net=10_000_00, held=5_000_00)
    assert await harness.money(player) == (0, 20_100_00, 10_000_00)
    saved = await backup(harness)
    table.grand_prix(sitting, ROYAL, bet=5_00, net=10_000_00, held=5_000_00)
    await harness.flush()
    approved, rejected, later = await harness.review.held_wins()
    await harness.review.approve_win(approved)
    for win in (rejected, later):
        await harness.review.reject_win(win, "Marked cards", harness.approver)

    new = await restore(saved, harness)

    assert new.carried.counts == {"decisions on held wins": 2}
    assert f"rejected a win of 5,000.00 for {player}" in " ".join(carried_lines(new.carried))
    for each in (new, await restore(saved, new)):
        assert len(each.ledger("win_rejected")) == 1
    with refused("NO_SUCH_HELD_WIN"):
        await each.review.approve_win(rejected)
    assert await each.money(player) == (5_000_00, 20_100_00, 0)
