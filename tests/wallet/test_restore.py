"""A restore shuts the floor, keeps what it can know, and lets the lost cash be entered again."""

import asyncio

import pytest

from croupier.durations import DAY_MS, HOUR_MS, MINUTE_MS
from croupier.ledger import accounts
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_CASHIER
from croupier.v1.ledger_pb2 import LIMIT_KIND_DEPOSIT, LIMIT_KIND_TIME, LIMIT_PERIOD_DAY
from croupier_ops.errors import UsageError
from tests.support.commands import croupier
from tests.support.waiting import eventually
from tests.wallet.harness import BORN, PIN, refused
from tests.wallet.restores import PASSWORD, backup, enter_all_and_reopen, listed, sign_in_cashier
from tests.wallet.test_reversals import reverse


async def test_a_payout_an_exclusion_and_a_revocation_since_the_backup_are_not_undone(
    harness, restore
):
    winner, excluded = await harness.player(9_000_00), await harness.player()
    await harness.identity.add_staff("carl", "Carl", ROLE_CASHIER, PASSWORD)
    cashier, saved = await sign_in_cashier(harness, "carl"), await backup(harness)
    paid = await cashier.cage.pay_out(winner, 9_000_00)
    until_ms = await harness.wallet.self_exclude(30, excluded)
    await harness.identity.revoke("staff:carl")

    new = await restore(saved, harness)

    assert new.host.control.shut
    assert new.host.control.is_barred(excluded)
    assert new.carried.counts == {"exclusions": 1, "revocations": 1}
    assert (new.carried.lost_receipts, new.carried.lost_payouts_cents) == (1, 9_000_00)
    with refused("TOKEN_REVOKED"):
        await new.under(cashier.connection.token).cage.pay_out(winner, 9_000_00)
    with refused("BAD_CREDENTIALS"):
        await sign_in_cashier(new, "carl")
    for move in (new.cage.pay_out, new.cage.deposit):
        with refused("FLOOR_SHUT"):
            await move(winner, 1)
    table = new.table()
    assert await table.buy(table.sit(winner), 100_00) == "FLOOR_SHUT"
    with refused("LOST_CASH_WAITING"):
        await new.reopening.reopen()
    [item] = (await new.reopening.status()).items
    assert (item.cash.receipt_number, item.cash.cashier_id) == (paid.number, "staff:carl")

    again = await new.reopening.enter_listed(paid.number)
    with refused("RECEIPT_ON_RECORD"):
        await new.reopening.enter_listed(paid.number)
    await new.reopening.reopen()

    assert (again.receipt.kind, again.receipt.lost_receipt) == ("cash_paid", paid.number)
    assert not new.host.control.shut
    assert (await new.wallet.books()).accounts[accounts.CASH] == 0
    with refused("INSUFFICIENT_FUNDS"):
        await new.cage.pay_out(winner, 9_000_00)
    with refused("PLAYER_EXCLUDED"):
        await new.cage.deposit(excluded, 1)
    assert (await new.wallet.limits(excluded)).excluded_until_ms == until_ms
    with refused("FLOOR_NOT_SHUT"):
        await new.enter_paper(999, winner, 1)


async def test_accounts_staff_and_terminals_that_are_newer_than_the_backup(harness, restore):
    await harness.identity.add_staff("carl", "Carl", ROLE_CASHIER, PASSWORD)
    saved = await backup(harness)
    ada = await harness.cage.open_account("Ada Byron", BORN, PIN)
    await harness.cage.deposit(ada.player_id, 70_00)
    await harness.wallet.self_exclude(30, ada.player_id)
    await harness.identity.set_password("carl", "another long password")
    await harness.identity.add_staff("dora", "Dora", ROLE_CASHIER, PASSWORD)
    tokens = []
    for name in ("Kept", "Stolen"):
        added = await harness.identity.add_terminal(name)
        tokens.append((await harness.under("").identity.enrol(added.code)).token)
    await harness.identity.revoke(added.terminal_id)
    await harness.cage.set_policy(minimum_age=21)

    new = await restore(saved, harness)
    await enter_all_and_reopen(new)

    assert await new.money(ada.player_id) == (70_00, 0, 0)
    with refused("PLAYER_EXCLUDED"):
        await new.cage.deposit(ada.player_id, 1)
    with refused("ACCOUNT_EXISTS"):
        await new.cage.open_account("Ada Byron", BORN, PIN)
    assert await new.under(tokens[0]).identity.sign_in_player(ada.card_number, PIN)
    with refused("TOKEN_REVOKED"):
        await new.under(tokens[1]).identity.sign_in_player(ada.card_number, PIN)
    with refused("BAD_CREDENTIALS"):
        await sign_in_cashier(new, "carl")
    assert await sign_in_cashier(new, "carl", "another long password")
    assert await sign_in_cashier(new, "dora")
    assert (await new.cage.policy()).minimum_age == 21


@pytest.mark.parametrize("is_in_backup", [True, False])
async def test_an_erased_person_stays_erased_and_excluded(harness, restore, is_in_backup):
    await harness.cage.set_policy(retention_days=0)
    saved = await backup(harness)
    ada = (await harness.cage.open_account("Ada Byron", BORN, PIN)).player_id
    await harness.cage.deposit(ada, 5_00)
    saved = await backup(harness) if is_in_backup else saved
    await harness.cage.pay_out(ada, 5_00)
    await harness.wallet.self_exclude(30, ada)
    await harness.cage.erase(ada)

    new = await restore(saved, harness)
    await enter_all_and_reopen(new)

    assert new.services.database.run("SELECT name FROM croupier.people") == []
    assert await new.money(ada) == (0, 0, 0)
    with refused("PLAYER_EXCLUDED"):
        await new.cage.open_account("Ada Byron", BORN, PIN)


async def test_lost_cash_passes_limits_and_counts_from_when_it_was_taken(harness, restore):
    player, saved = await harness.player(), await backup(harness)
    await harness.cage.deposit(player, 8_000_00)
    harness.ahead_ms += 2 * DAY_MS
    await harness.cage.deposit(player, 6_000_00)
    for most in (5_000_00, 11_000_00):
        change = await harness.wallet.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, most, player)
    harness.ahead_ms += 20 * HOUR_MS
    new = await restore(saved, harness)

    entered = [await new.reopening.enter_listed(number) for number, _, _ in await listed(new)]
    await new.reopening.reopen()

    assert [each.receipt.flagged for each in entered] == [False, False]
    [limit] = (await new.wallet.limits(player)).limits
    assert (limit.most, limit.used) == (5_000_00, 6_000_00)
    assert limit.pending.effective_ms == change.effective_ms
    await new.wallet.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, 5_000_00, player)
    new.ahead_ms += 5 * HOUR_MS + 10 * MINUTE_MS
    assert not (await new.cage.deposit(player, 5_000_00)).flagged


async def test_the_house_covers_a_payout_only_after_all_of_the_players_own_money(harness, restore):
    player, table = await harness.player(300_00), harness.table()
    loser = await table.join(await harness.player(500_00), 500_00)
    sitting = await table.join(player, 200_00)
    saved, version = await backup(harness), table.version
    deposit = await harness.cage.deposit(player, 50_00)
    table.holdem({sitting: 500_00, loser: -500_00})
    table.leave(sitting, 700_00)
    await harness.flush()
    payout = await harness.cage.pay_out(player, 850_00)
    new = await restore(saved, harness)

    with refused("LOST_CASH_WAITING"):
        await new.reopening.enter_listed(payout.number)
    await new.reopening.enter_listed(deposit.number)
    with refused("MONEY_STILL_OUT"):
        await new.reopening.enter_listed(payout.number)
    table.harness, table.version = new, version
    table.leave(sitting, 200_00)
    await new.flush()
    answer = await new.reopening.enter_listed(payout.number, request_id="once")

    assert await new.reopening.enter_listed(payout.number, request_id="once") == answer
    assert (answer.shortfall_cents, answer.receipt.amount_cents) == (500_00, -850_00)
    assert await new.money(player) == (0, 0, 0)
    books = await new.wallet.books()
    assert (books.accounts[accounts.ERRORS], books.accounts[accounts.CASH]) == (-500_00, 0)

    # Had the lost win been 600, only 100 of it would still be owed.
    with refused("FLOOR_SHUT"):
        await new.cage.adjust(player, 100_00, "Lost win", new.approver, on_top=True)
    await new.reopening.reopen()
    with pytest.raises(Refused, match=r"they have had 500\.00") as twice:
        await new.cage.adjust(player, 600_00, "Lost win", new.approver)
    assert twice.value.reason == "ALREADY_COVERED"
    await new.cage.adjust(player, 100_00, "Lost win", new.approver, on_top=True)
    assert await new.money(player) == (100_00, 0, 0)


async def test_a_lost_deposit_repays_the_cover_of_a_payout_whose_reversal_is_carried_over(
    harness, restore
):
    player = await harness.player()
    first = await restore(await backup(harness))
    first.ahead_ms += 5 * HOUR_MS
    enter, now = first.enter_paper, first.now_ms()
    mistake = await enter(901, player, -70_00, now - HOUR_MS, approver_token=first.approver)
    while_shut = await backup(first)
    await enter(902, player, 70_00, now - 2 * HOUR_MS)
    await reverse(first, mistake.receipt)

    second = await restore(while_shut, first)
    await second.reopening.enter_listed(902)

    assert await second.money(player) == (70_00, 0, 0)
    assert not (await second.wallet.books()).accounts.get(accounts.ERRORS)


async def test_no_receipt_number_is_used_again_though_nothing_survives(harness, restore):
    player = await harness.player()
    kept, saved = await harness.cage.deposit(player, 1), await backup(harness)
    numbers = [kept.number] + [(await harness.cage.deposit(player, 1)).number for _ in range(12)]

    for _ in range(2):
        new = await restore(saved)
        await new.reopening.reopen(records_entered=True)
        numbers += [(await new.cage.deposit(player, 1)).number for _ in range(6)]
        new.services.database.run("DELETE FROM croupier.wallet_books")
        await new.restart()
        numbers += [(await new.cage.deposit(player, 1)).number for _ in range(6)]
        statement = [line.number async for line in new.wallet.statement(player)]
        assert statement[::-1] == [kept.number, *numbers[-12:]]

    assert len(set(numbers)) == len(numbers)
    assert max(numbers) < 10**15


async def test_restores_upon_restores_lose_nothing_and_double_nothing(harness, restore):
    player, excluded = await harness.player(), await harness.player()
    oldest = await backup(harness)
    first = await harness.cage.deposit(player, 1_00)
    await harness.wallet.self_exclude(30, excluded)
    newer = await backup(harness)
    second = await harness.cage.deposit(player, 2_00)

    one = await restore(newer, harness)
    while_shut = await backup(one)
    await enter_all_and_reopen(one)
    third = await one.cage.deposit(player, 4_00)
    lost = [(each.number, each.amount_cents, False) for each in (first, second, third)]

    older = await restore(oldest, one)
    assert (await listed(older), older.carried.counts) == (lost, {"exclusions": 1})
    await older.reopening.enter_listed(first.number)
    for saved in (newer, while_shut):
        last = await restore(saved, older)
        assert (await listed(last), last.carried.counts) == (lost[1:], {})
        await enter_all_and_reopen(last)
        assert await last.money(player) == (7_00, 0, 0)
        assert last.host.control.is_barred(excluded)


async def test_an_old_database_that_is_behind_the_backup_has_nothing_to_add(harness, restore):
    player = await harness.player()
    early = await backup(harness)
    await harness.wallet.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, 5_00, player)
    late = await backup(harness)

    new = await restore(late, await restore(early))

    assert (new.carried.counts, await listed(new)) == ({}, [])
    assert (await new.wallet.limits(player)).limits[0].most == 5_00


async def test_a_person_with_an_account_in_each_history_is_excluded_in_the_restored_one(
    harness, restore
):
    early = await backup(harness)
    kept = (await harness.cage.open_account("Ada Byron", BORN, PIN)).player_id
    late = await backup(harness)
    other = await restore(early)
    await other.reopening.reopen(records_entered=True)
    again = (await other.cage.open_account("Ada Byron", BORN, PIN)).player_id
    await other.cage.deposit(again, 5_00)
    await other.wallet.self_exclude(30, again)

    new = await restore(late, other)
    await enter_all_and_reopen(new, records_entered=True)

    assert await new.money(kept) == (5_00, 0, 0)
    assert new.host.control.is_barred(kept)


async def test_an_exclusion_made_by_a_slow_clock_is_carried_with_its_true_end(harness, restore):
    player, saved = await harness.player(), await backup(harness)
    harness.wrong_ms = -365 * DAY_MS
    await harness.wallet.self_exclude(30, player)
    harness.wrong_ms = 0

    new = await restore(saved, harness)

    until_ms = (await new.wallet.limits(player)).excluded_until_ms
    assert abs(until_ms - new.now_ms() - 30 * DAY_MS) < 10 * MINUTE_MS


async def test_listed_cash_can_be_abandoned_on_the_record(harness, restore):
    player, saved = await harness.player(), await backup(harness)
    lost = await harness.cage.deposit(player, 1)
    new = await restore(saved, harness)

    await new.reopening.reopen(abandon_lost_cash=True)

    [event] = new.ledger("floor_reopened")
    assert (event.actor_id, event.floor_reopened.abandoned_receipts) == ("owner", [lost.number])


async def test_a_damaged_entry_is_left_out_and_the_rest_carried(harness, restore):
    one, two, saved = await harness.player(), await harness.player(), await backup(harness)
    for player in (one, two):
        await harness.wallet.self_exclude(30, player)
    copy = await restore(await backup(harness))
    copy.services.database.run("ALTER TABLE croupier.journal DISABLE TRIGGER append_only")
    move_times = (
        "UPDATE croupier.journal SET time_ms = time_ms + %s WHERE log = 'ledger' AND position ="
        " (SELECT min(position) FROM croupier.journal WHERE kind = 'self_excluded')"
    )
    copy.services.database.run(move_times, [1])

    new = await restore(saved, copy)

    copy.services.database.run(move_times, [-1])
    assert (new.carried.damaged_entries, new.carried.counts) == (1, {"exclusions": 1})
    assert new.host.control.is_barred(two)


async def test_another_floors_database_is_refused(harness, restore):
    saved, stranger = await backup(harness), await restore({})

    with pytest.raises(UsageError, match="no ledger entry in common"):
        await restore(saved, stranger)


async def test_a_break_is_carried_over(harness, restore):
    player, saved = await harness.player(100_00), await backup(harness)
    await harness.wallet.set_limit(LIMIT_KIND_TIME, LIMIT_PERIOD_DAY, HOUR_MS, player)
    await harness.table().join(player, 50_00)
    harness.ahead_ms += HOUR_MS
    await eventually(lambda: harness.host.control.is_barred(player))

    new = await restore(saved, harness)

    assert new.host.control.is_barred(player)


async def test_the_commands_lead_a_supervisor_from_the_list_to_an_open_floor(harness, restore):
    seated, account, table = await harness.player(100_00), await harness.account(), harness.table()
    sitting = await table.join(seated, 100_00)
    saved, version = await backup(harness), table.version
    table.leave(sitting, 100_00)
    await harness.flush()
    payout = await harness.cage.pay_out(seated, 100_00)
    deposit = await harness.cage.deposit(account.player_id, 1_250_50)
    new = await restore(saved, harness)

    async def reopen(*arguments, status=0):
        place = "--wallet", new.connection.address, "--token", new.connection.token
        done = await asyncio.to_thread(croupier, "reopen", *arguments, *place, status=status)
        return " ".join((done.stdout + done.stderr).split())

    assert f"{account.player_id} Deposit 1,250.50 owner no" in await reopen("status")
    assert "`croupier reopen enter --all`" in await reopen("floor", status=2)
    partly = await reopen("enter", "--all", status=2)
    assert f"Receipt {deposit.number} is entered again" in partly
    assert "take them off test first" in partly
    table.harness, table.version = new, version
    table.leave(sitting, 100_00)
    await new.flush()
    assert f"leaves {seated} with 0.00" in await reopen("enter", payout.number)
    paper = "paper", 900, account.card_number, "--payout", "1300", "--no-drawer"
    paper += "--at", deposit.time_ms - 1
    # That was before the deposit, which so pays for none of it.
    assert "with 1,250.50. house:errors covered 1,300.00" in await reopen(*paper)
    assert "RECEIPT_ON_RECORD" in await reopen(*paper, status=2)
    await new.reversals.reverse(900, "A mistake", new.approver)
    status = await reopen("status")
    assert "Payout 1,300.00 reversed" in status and "The backup ends at 20" in status
    assert (await reopen("floor")).startswith("The floor is open again.")
    assert await reopen("status") == "The floor is open."
