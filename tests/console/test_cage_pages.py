"""The cage's forms and lists, over plain HTTP."""

import pytest

from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR, ROLE_CASHIER, ROLE_SUPERVISOR
from tests.console.cage_browser import new_player, new_surname, plain_tab_of
from tests.console.harness import PASSWORD
from tests.console.plain_tab import text_of

PEOPLE, ALERTS = "table[@class='people']//a", "ul[@class='alerts staff-only']/li"


async def account_of(tab, player):
    await tab.goto(f"/cage/players/{player.player_id}")


async def test_limits_and_exclusions_say_what_changed(tab, harness):
    await account_of(tab, await new_player(harness))
    assert "nothing changed" in await tab.refusal("/limit", most=" ")
    for most, said in [("3h", "binds from now"), ("180", "nothing changed"), ("4 h", "24 hours")]:
        await tab.send("/limit", kind="time", most=most)
        assert said in tab.told
    [limit] = tab.texts("div[@class='limit']")
    assert "0 min of 3 h Becomes 4 h on" in limit
    await tab.send("/remove-limit")
    assert "ends in 24 hours" in tab.told

    [exclusion] = [form for form in tab.all("form") if form.get("action").endswith("/exclude")]
    assert "understands" in text_of(exclusion.find(".//input[@type='checkbox'][@required]/.."))
    for days, said in [("30", "has begun"), ("7", "Nothing changed"), ("60", "ends later")]:
        await tab.send("/exclude", days=days)
        assert said in tab.told


async def test_a_pin_must_be_typed_twice_alike(tab, harness):
    await account_of(tab, await new_player(harness))
    assert "two PINs differ" in await tab.refusal("/pin", pin="90817263", pin_again="90817264")
    await tab.send("/pin", pin="90817263", pin_again="90817263")
    assert "PIN is changed" in tab.told


async def test_a_ban_and_a_freeze_stop_cash_until_they_are_lifted(tab, harness):
    player = await new_player(harness)
    await harness.cage.deposit(player.player_id, 100_00)
    await account_of(tab, player)
    await tab.send("/ban", reason="Collusion", days="90")
    [alert] = tab.texts(ALERTS)
    assert "Banned by the house until" in alert and "Self-excluded" not in alert
    await tab.send("/freeze", reason="Under review")
    assert "frozen" in tab.told

    for ending, refusal, undo, said in [
        ("/deposit", "banned", "/lift-ban", "is lifted"),
        ("/pay-out", "frozen", "/release", "paid again"),
    ]:
        assert refusal in await tab.refusal(ending, amount="5")
        await tab.send(undo, reason="Cleared")
        assert said in tab.told
    assert tab.texts(ALERTS) == []


async def test_adjustments_up_and_down_have_different_receipts(tab, harness):
    await account_of(tab, await new_player(harness))
    for typed, question, receipt in [
        ("50", "Add this", "added to the balance +50.00"),
        ("-50", "Take this", "taken from the balance −50.00"),
    ]:
        asked = await tab.confirm("/adjust", amount=typed, reason="goodwill")
        assert question in asked and "50.00" in asked
        assert receipt in tab.text("receipt")


async def test_details_a_nickname_and_a_lost_card_are_put_right(tab, harness):
    await account_of(tab, player := await new_player(harness))
    await tab.send("/correct")
    assert "Nothing changed" in tab.told
    await tab.send("/correct", name=(name := f"Anne {new_surname()}"))
    assert tab.texts("h1") == [name]
    await tab.send("/nickname", nickname=(nickname := new_surname()))
    assert tab.text("nickname") == nickname

    assert name in await tab.confirm("/card")
    assert "old card no longer works" in tab.told

    await tab.send("find", find=tab.text("card-number"))
    assert tab.texts("h1") == [name]
    await tab.send("find", find=player.card_number)
    assert "No player matches" in tab.texts("main")[0]


async def test_the_vault_banks_its_cash_and_is_counted_blind(tab):
    await tab.goto("/cage/vault")
    assert "1,000.00" in await tab.confirm("/count", count="1000", reason="First count")
    assert "count is recorded" in tab.told
    for direction, amount, asked in [
        ("from_bank", "700", "from the bank"),
        ("to_bank", "200", "to the bank"),
    ]:
        assert asked in await tab.confirm("/bank", direction=direction, amount=amount, reason="41")
    assert "−200.00" in tab.texts("*[@id='transactions']//tbody/tr")[0]

    assert "reason" in await tab.refusal("/count", count="1400")
    await tab.confirm("/count", count="1500")
    assert "vault balances" in tab.told


async def test_matches_come_in_pages_and_every_account_is_listed(tab, harness):
    surname = new_surname()
    names = [(await new_player(harness, f"{new_surname()} {surname}")).name for _ in range(26)]
    await tab.goto("/cage")
    await tab.send("find", find=surname)
    shown = tab.texts(PEOPLE)
    await tab.follow("Next")
    assert len(tab.texts(PEOPLE)) == 1
    assert sorted(shown + tab.texts(PEOPLE)) == sorted(names)

    await tab.goto("/cage/accounts")
    shown = tab.texts(PEOPLE)
    while "Next" in tab.texts("a"):
        await tab.follow("Next")
        shown += tab.texts(PEOPLE)
    assert set(names) <= set(shown)


async def test_an_administrator_changes_a_role(harness):
    username, boss = await harness.staff(ROLE_CASHIER), await harness.staff(ROLE_SUPERVISOR)
    tab, _ = await plain_tab_of(harness, ROLE_ADMINISTRATOR)
    await tab.goto("/cage/staff")
    signed = {"approver": boss, "approver_password": PASSWORD}
    for role, said in [("cashier", "Nothing changed"), ("auditor", "role is changed")]:
        await tab.send("/role", username=username, role=role, **signed)
        assert said in tab.told

    [row] = [each for each in tab.texts("tr") if username in each]
    assert "Auditor" in row
    assert (await harness.identity.sign_in_staff(username, PASSWORD)).role == ROLE_AUDITOR


@pytest.mark.parametrize("report", ["drawers", "large-cash"])
async def test_a_mistake_in_a_reports_days_keeps_the_form(tab, report):
    await tab.goto(f"/cage/reports/{report}")
    await tab.send("last", last="2001-01-01")
    assert "the last day is the first" in tab.mistake
    assert tab.value("last") == "2001-01-01"
