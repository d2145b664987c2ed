"""A shift at the cage, in a browser: a drawer, large cash and their reports."""

import pytest
from playwright.async_api import expect

from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_SUPERVISOR
from tests.console.cage_browser import (
    PHONE,
    confirm,
    fits,
    go_on_in,
    is_refused,
    new_player,
    plain_tab_of,
    send,
)
from tests.console.chromium import (
    harness_in_the_browsers_loop,  # noqa: F401
    needs_chromium,
)
from tests.console.harness import PASSWORD
from tests.support.waiting import eventually

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


async def test_a_drawer_is_opened_filled_counted_blind_and_handed_over(page, harness):
    boss, relief = await harness.staff(ROLE_SUPERVISOR), await harness.staff(ROLE_CASHIER, "Léa")
    player = await new_player(harness)
    await harness.cage.deposit(player.player_id, 5_000_00)
    tab, cashier = await plain_tab_of(harness, ROLE_CASHIER)
    await tab.follow("My drawer")
    assert "20,000.00" in await tab.confirm("/open", amount="20000")
    assert "drawer is open" in tab.told
    signed = {"approver": boss, "approver_password": PASSWORD}
    for ending, amount, said in [("/fill", "5100", "fill is"), ("/drop", "100", "drop is")]:
        assert "vault" in await tab.confirm(ending, amount=amount, **signed)
        assert said in tab.told
    await tab.goto(f"/cage/players/{player.player_id}")
    await tab.confirm("/deposit", amount="3200")
    await tab.confirm("/pay-out", amount="7450")
    await tab.follow("My drawer")

    await go_on_in(page, tab)
    await expect(page.locator("#transactions")).to_contain_text(f"{player.name} −7,450.00")
    await send(page, "/close", "Close", count="20730", approver=boss)
    await confirm(page, "20,730.00")
    await is_refused(page, "reason")
    assert "20,750" not in await page.content()
    await send(page, "/close", "Close", reason="A note short", hand_to=relief, approver=boss)
    await confirm(page, f"handed to {relief}")

    await expect(page.locator("#expected")).to_have_text("20,750.00")
    await expect(page.locator("#variance")).to_have_text("20.00 short")
    await send(page, "/correct", "Correct", count="20740", reason="Found", approver=boss)
    await confirm(page, "20,740.00")
    await expect(page.locator("#variance")).to_have_text("10.00 short")
    await page.set_viewport_size(PHONE)
    assert await fits(page)

    tab, _ = await plain_tab_of(harness, ROLE_SUPERVISOR)
    await tab.goto("/cage/drawers")
    [row] = [each for each in tab.texts("tr") if f"Léa {relief}" in each]
    assert "20,740.00" in row
    await tab.follow("Cash report")

    async def has_followed_the_ledger():
        rows = (await tab.goto(tab.url)).texts("*[@id='drawers']//tr")
        return any(cashier in row and "10.00 short" in row for row in rows)

    await eventually(has_followed_the_ledger)
    await go_on_in(page, tab)
    row = page.locator("#drawers tr", has_text=cashier)
    figures = ["20,000.00", "5,100.00", "100.00", "3,200.00", "7,450.00", "20,750.00", "20,740.00"]
    assert (await row.locator("td").all_text_contents())[3:10] == figures
    await expect(page.locator("#ledger")).to_contain_text("Ties")
    assert await fits(page)


async def test_a_supervisor_is_alerted_to_large_cash_and_sees_every_part(page, harness):
    player = await new_player(harness)
    for cents in (6_000_00, 3_999_99, 1):
        await harness.cage.deposit(player.player_id, cents)

    for path in ("/cage", "/floor"):
        await page.goto(path)
        alert = page.locator("#large-cash-alerts li", has_text=player.name)
        await expect(alert).to_contain_text("10,000.00 deposited")
    await alert.get_by_role("link").last.click()

    person = page.locator("article", has_text=player.name)
    await expect(person.locator("td:last-child")).to_have_text(["6,000.00", "3,999.99", "0.01"])
    await page.set_viewport_size(PHONE)
    assert await fits(page)
