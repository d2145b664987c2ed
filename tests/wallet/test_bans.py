"""Bans, frozen payouts, and barred people who come back under another name."""

from datetime import date

import pytest

from croupier.durations import DAY_MS
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_CASHIER
from tests.support.waiting import eventually
from tests.wallet.harness import BORN, PIN, refused
from tests.wallet.restores import backup


async def standing(harness, player_id):
    [found] = (await harness.cage.find_players(player_id)).players
    return found.standing


async def control_says(harness, player_id, *, banned, barred):
    async def is_so():
        await harness.wallet.books()
        control = harness.host.control
        return (control.is_banned(player_id), control.is_barred(player_id)) == (banned, barred)

    await eventually(is_so)


async def erased(harness, name, bar, document=""):
    player = (await harness.cage.open_account(name, BORN, PIN, document)).player_id
    await bar(player)
    await harness.cage.set_policy(retention_days=0)
    await harness.cage.erase(player)
    return player


async def test_a_ban_stops_deposits_and_chips_and_ends_apart_from_an_exclusion(shared):
    player, table = await shared.player(500_00), shared.table()

    assert await shared.players.ban(player, "Collusion") == 0

    await control_says(shared, player, banned=True, barred=True)
    with refused("PLAYER_BANNED") as caught:
        await shared.cage.deposit(player, 1_00)
    assert "Collusion" not in caught.value.message
    assert await table.buy(table.sit(player), 100_00) == "PLAYER_BANNED"
    await shared.cage.pay_out(player, 100_00)
    assert not (await shared.wallet.limits(player)).excluded_until_ms
    assert (await standing(shared, player)).ban_reason == "Collusion"

    await shared.wallet.self_exclude(5, player)
    await shared.players.lift_ban(player, "Cleared")
    await control_says(shared, player, banned=False, barred=True)
    with refused("PLAYER_EXCLUDED"):
        await shared.cage.deposit(player, 1_00)
    with refused("NOT_BANNED"):
        await shared.players.lift_ban(player, "Again")
    assert not await shared.ledger_findings()


async def test_a_ban_for_a_term_ends_by_time_passed_and_not_by_the_clock(harness):
    player = await harness.player()
    await harness.wallet.self_exclude(1, player)
    await harness.players.ban(player, "Abuse", 3)

    harness.wrong_ms = 10 * DAY_MS
    with refused("PLAYER_BANNED"):
        await harness.cage.deposit(player, 1_00)
    harness.ahead_ms += 2 * DAY_MS
    await harness.wallet.books()
    assert harness.ledger("bar_lifted")
    await control_says(harness, player, banned=True, barred=True)

    harness.ahead_ms += 2 * DAY_MS
    await control_says(harness, player, banned=False, barred=False)
    await harness.cage.deposit(player, 1_00)
    assert not await harness.ledger_findings()


async def test_a_ban_that_a_reboot_with_a_wrong_clock_ended_binds_again(harness):
    player = await harness.player()
    await harness.players.ban(player, "Abuse", 30)

    await harness.restart(reboot=True, wrong_ms=365 * DAY_MS)
    await control_says(harness, player, banned=False, barred=False)
    harness.wrong_ms, harness.ahead_ms = 0, 5_000

    await control_says(harness, player, banned=True, barred=True)
    with refused("PLAYER_BANNED"):
        await harness.cage.deposit(player, 1_00)
    assert not await harness.ledger_findings()


async def test_it_takes_two_to_freeze_payouts_and_two_to_release_them(shared):
    player = await shared.player(50_00)
    for act in (shared.players.freeze_payouts, shared.players.release_payouts):
        with refused("SECOND_PERSON_NEEDED"):
            await act(player, "Inquiry", shared.connection.token)

    await shared.players.freeze_payouts(player, "Inquiry", shared.approver)
    with refused("PAYOUTS_FROZEN"):
        await shared.cage.pay_out(player, 1_00)
    assert (await standing(shared, player)).freeze_reason == "Inquiry"

    await shared.players.release_payouts(player, "Cleared", shared.approver)
    assert (await shared.cage.pay_out(player, 50_00)).after_cents == 0
    assert not await shared.ledger_findings()


@pytest.mark.parametrize("check", ["check_not_banned", "check_not_frozen"])
async def test_the_audit_finds_a_wallet_that_ignores_a_ban_or_a_freeze(harness, monkeypatch, check):
    player = await harness.player(50_00)
    await harness.players.ban(player, "Collusion")
    await harness.players.freeze_payouts(player, "Inquiry", harness.approver)
    monkeypatch.setattr(f"croupier_wallet.books.bans.{check}", lambda *arguments: None)

    is_ban = check == "check_not_banned"
    await (harness.cage.deposit if is_ban else harness.cage.pay_out)(player, 1_00)

    [found] = await harness.ledger_findings()
    assert ("is banned" if is_ban else "are frozen") in found.actual


async def test_a_ban_outlives_erasure_and_a_rebuild_until_it_is_lifted(harness):
    old = await erased(harness, "Ada King", lambda it: harness.players.ban(it, "Theft"), "K 77")
    await harness.stop()
    harness.services.database.run("DELETE FROM croupier.wallet_books")
    await harness.start(demo=False)

    for name, document in (("KING ada", ""), ("Someone Else", "k77")):
        with refused("PLAYER_BANNED"):
            await harness.cage.open_account(name, BORN, PIN, document)
    await harness.players.lift_ban(old, "Appeal")
    assert await harness.cage.open_account("Ada King", BORN, PIN)


@pytest.mark.parametrize("is_erased", [False, True])
async def test_a_barred_near_match_needs_a_supervisors_recorded_decision(harness, is_erased):
    if is_erased:
        old = await erased(harness, "Robert Müller", lambda it: harness.wallet.self_exclude(9, it))
    else:
        old = (await harness.cage.open_account("Robert Müller", BORN, PIN)).player_id
        await harness.wallet.self_exclude(9, old)
    cashier = harness.under(harness.services.token(ROLE_CASHIER, "staff:till")).cage

    for name in ("Bob Müller", "Robert J. Mueller", "Muller, Bob", "Bob Müller-Ott Jr."):
        [match] = await harness.players.near_matches(name, BORN)
        assert (match.player.player_id, match.barred, match.exact) == (old, True, False)
        assert match.player.name == ("" if is_erased else "Robert Müller")
        with refused("NEAR_MATCH_BARRED"):
            await cashier.open_account(name, BORN, PIN, reason="A cashier's word is not enough")
    assert not await harness.players.near_matches("Robert Stone", BORN)
    assert not await harness.players.near_matches("Bob Müller", date(1981, 2, 28))
    with refused("NEAR_MATCH_BARRED"):
        await cashier.open_account("Jo Müller", BORN, PIN, approver_token=harness.approver)

    await cashier.open_account(
        "Jo Müller", BORN, PIN, reason="Twin", approver_token=harness.approver
    )

    event = harness.ledger("account_opened")[-1]
    assert (event.reason, event.approver_id) == ("Twin", "staff:second")
    assert event.account_opened.cleared_ids == [old]
    assert not any(b"ller" in each.SerializeToString() for each in harness.ledger())


async def test_a_duplicate_is_named_with_what_matched_and_no_document_matches_nobody(shared):
    first = await shared.cage.open_account("Zyxwv Qutsr", BORN, PIN, "AB 123")

    for name, document, matched in (
        ("Qutsr Zyxwv", "", "name_and_birth_date"),
        ("Other Name", "ab-123", "document"),
    ):
        with refused("ACCOUNT_EXISTS") as caught:
            await shared.cage.open_account(name, BORN, PIN, document)
        about = {"player_id": first.player_id, "matched": matched, "name": "Zyxwv Qutsr"}
        assert caught.value.metadata == about
        assert "Zyxwv Qutsr" in caught.value.message
    assert not any(b"Zyxwv" in each.SerializeToString() for each in shared.ledger())
    for number, document in enumerate(("N/A", "n/a", "none", "None", "000", "0")):
        assert not (
            await shared.cage.open_account(f"Undocumented {number + 100}", BORN, PIN, document)
        ).document


async def test_a_restore_keeps_the_bans_freezes_and_upkeep_since_the_backup(harness, restore):
    banned, cleared, renamed = [await harness.player(10_00) for _ in range(3)]
    await harness.players.ban(cleared, "Mistaken")
    await harness.identity.add_staff("carl", "Carl", ROLE_CASHIER, "a long enough phrase")
    saved = await backup(harness)
    until_ms = await harness.players.ban(banned, "Collusion", 30)
    await harness.players.freeze_payouts(banned, "Inquiry", harness.approver)
    await harness.players.lift_ban(cleared, "Appeal")
    await harness.players.correct(renamed, name="Ann Lee")
    await harness.players.set_nickname("Lynx", renamed)
    details = await harness.players.replace_card(renamed)
    await harness.identity.set_role("carl", ROLE_AUDITOR)

    new = await restore(saved, harness)
    await new.reopening.reopen()

    kept = await standing(new, banned)
    assert (kept.banned_until_ms, kept.payouts_frozen) == (until_ms, True)
    await control_says(new, banned, banned=True, barred=True)
    await control_says(new, cleared, banned=False, barred=False)
    assert (await new.cage.find_players("ann lee")).players == [details]
    assert [each.role for each in await new.identity.staff()] == [ROLE_AUDITOR]
