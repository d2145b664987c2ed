"""A shift at the cage, in a browser: drawers, the vault, reversals and their reports."""

import pytest
from playwright.async_api import expect

from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_SUPERVISOR
from tests.console.cage_browser import (
    PHONE,
    confirm,
    fits,
    is_refused,
    is_told,
    move_cash,
    new_player,
    reload_until,
    send,
    sign_in,
    visit,
)
from tests.console.chromium import (
    button,
    harness_in_the_browsers_loop,  # noqa: F401
    needs_chromium,
)

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


async def test_a_drawer_is_opened_filled_counted_blind_and_handed_over(page, harness):
    boss, relief = await harness.staff(ROLE_SUPERVISOR), await harness.staff(ROLE_CASHIER, "Léa")
    player = await new_player(harness)
    await harness.cage.deposit(player.player_id, 5_000_00)
    cashier = await sign_in(page, harness, ROLE_CASHIER)
    await page.goto("/")
    await page.get_by_role("link", name="My drawer").click()
    await send(page, "/open", "Open", amount="20000")
    await confirm(page, "20,000.00")
    await is_told(page, "drawer is open")
    for ending, amount, said in [("/fill", "5100", "fill is"), ("/drop", "100", "drop is")]:
        await send(page, ending, "Record", amount=amount, approver=boss)
        await confirm(page, "vault")
        await is_told(page, said)
    await visit(page, player)
    await move_cash(page, "/deposit", "3200")
    await move_cash(page, "/pay-out", "7450")

    await page.get_by_role("link", name="My drawer").click()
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

    await sign_in(page, harness, ROLE_SUPERVISOR)
    await page.goto("/cage/drawers")
    await expect(page.locator("tr", has_text=f"Léa {relief}")).to_contain_text("20,740.00")
    await page.get_by_role("link", name="Cash report").click()
    row = page.locator("#drawers tr", has_text=cashier)
    await reload_until(page, row.filter(has_text="10.00 short"))
    figures = ["20,000.00", "5,100.00", "100.00", "3,200.00", "7,450.00", "20,750.00", "20,740.00"]
    assert (await row.locator("td").all_text_contents())[3:10] == figures
    await expect(page.locator("#ledger")).to_contain_text("Ties")
    assert await fits(page)


async def test_the_vault_banks_its_cash_and_is_counted_blind(page):
    await page.goto("/cage/vault")
    await send(page, "/count", "Record", count="1000", reason="First count")
    await confirm(page, "1,000.00")
    await is_told(page, "count is recorded")
    for direction, amount, asked in [
        ("from_bank", "700", "from the"),
        ("to_bank", "200", "to the"),
    ]:
        await send(page, "/bank", "Record", direction=direction, amount=amount, reason="Slip 41")
        async with page.expect_navigation():
            await confirm(page, f"{asked} bank")
    await expect(page.locator("#transactions tbody tr").first).to_contain_text("−200.00")

    await send(page, "/count", "Record", count="1400")
    await confirm(page)
    await is_refused(page, "reason")
    await send(page, "/count", "Record", count="1500")
    await confirm(page)
    await is_told(page, "vault balances")


async def test_a_slip_is_found_by_its_receipt_and_replaced_by_the_right_amount(page, harness):
    boss, player = await harness.staff(ROLE_SUPERVISOR), await new_player(harness)
    slip = await harness.cage.deposit(player.player_id, 5_000_00)
    await sign_in(page, harness, ROLE_CASHIER)
    await page.goto("/")
    await page.get_by_label("Receipt number").fill(str(slip.number))
    await button(page, "Show the receipt").click()
    await expect(page.locator("#receipt")).to_contain_text("5,000.00")

    await send(page, "/reverse", "Reverse", reason="Typed 5000", amount="500", approver=boss)
    await confirm(page, f"5,000.00 {player.name}", f"500.00 {player.name}")

    await expect(page.locator("#available")).to_have_text("500.00")
    await expect(page.locator("#receipt")).to_contain_text(f"in place of receipt {slip.number}")
    await expect(page.locator("#receipt")).not_to_contain_text("5,500.00")
    await page.get_by_role("link", name=str(slip.number), exact=True).click()
    await expect(page.locator("#receipt")).to_contain_text("reversed by receipt")
    await expect(page.get_by_text("Reverse this receipt")).to_have_count(0)


async def test_cash_booked_to_the_wrong_player_goes_to_the_right_one(page, harness):
    wrong, right = await new_player(harness), await new_player(harness)
    slip = await harness.cage.deposit(wrong.player_id, 300_00)
    await harness.cage.pay_out(wrong.player_id, 120_00)
    await page.goto(f"/cage/receipts?number={slip.number}")
    await send(page, "/reverse", "Reverse", reason="Wrong card", amount="300", card="0000")
    await is_refused(page, "No player has that card")

    await send(page, "/reverse", "Reverse", card=f";{right.card_number}?")
    await confirm(page, wrong.name, right.name)

    await expect(page.locator("h1")).to_have_text(right.name)
    await expect(page.locator("#available")).to_have_text("300.00")
    await expect(page.locator(".alerts")).to_contain_text("already spent 120.00")


async def test_a_reversal_shows_what_it_repaid_to_the_house(page, harness):
    player = await new_player(harness)
    deposit = await harness.cage.deposit(player.player_id, 300_00)
    payout = await harness.cage.pay_out(player.player_id, 120_00)
    for slip in deposit, payout:
        await page.goto(f"/cage/receipts?number={slip.number}")
        await send(page, "/reverse", "Reverse", reason="Wrong card")
        await confirm(page, player.name)
        await expect(page.locator(".alerts")).to_contain_text("120.00")

    await expect(page.locator(".alerts")).to_contain_text("120.00 went back to house:errors")
    await expect(page.locator("#available")).to_have_text("0.00")
    for part in "#receipt", "#statement":
        await expect(page.locator(part)).to_contain_text("Repaid to the house")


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
