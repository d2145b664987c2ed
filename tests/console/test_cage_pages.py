"""The cage's forms and lists, over plain HTTP."""

import pytest

from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR, ROLE_CASHIER, ROLE_SUPERVISOR
from tests.console.cage_browser import new_player, new_surname
from tests.console.harness import PASSWORD
from tests.console.plain_tab import PlainTab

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
    tab = await PlainTab(await harness.person()).goto("/sign-in")
    await tab.send("/sign-in", username=await harness.staff(ROLE_ADMINISTRATOR), password=PASSWORD)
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
