"""Cash at the window, and what the page says and prints."""

import re

import pytest
from playwright.async_api import expect

from croupier.v1.access_pb2 import ROLE_CASHIER
from tests.console.cage_browser import (
    PHONE,
    confirm,
    fits,
    move_cash,
    new_player,
    new_surname,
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


async def test_cash_moves_only_once_the_amount_and_the_name_are_confirmed(page, harness):
    await visit(page, player := await new_player(harness))

    await send(page, "/deposit", "Take cash", amount="5000")
    await expect(page.get_by_role("dialog")).to_contain_text(f"5,000.00 {player.name}")
    await page.keyboard.press("Enter")
    await button(page, "Go back").click()
    await expect(page.get_by_label("Take cash")).to_have_value("5000")
    await move_cash(page, "/deposit", "50.")
    await send(page, "/pay-out", "Pay cash", amount=".50")
    await confirm(page, "Pay this cash", "0.50", player.name)

    await expect(page.locator("#available")).to_have_text("49.50")
    lines = harness.wallet.statement(player.player_id)
    assert [line.amount_cents async for line in lines] == [-50, 50_00]


async def test_cash_sent_on_an_ended_session_is_said_not_to_be_recorded(page, harness):
    await sign_in(page, harness, ROLE_CASHIER)
    # Otherwise the page would notice by itself, before the form is sent.
    await page.route("**/session", lambda route: route.abort())
    await visit(page, player := await new_player(harness))
    await send(page, "/deposit", "Take cash", amount="40")
    await expect(page.get_by_role("dialog")).to_be_visible()
    await page.context.clear_cookies(name=re.compile("staff$"))

    await confirm(page)

    await expect(page.get_by_role("alert")).to_contain_text("not recorded")
    assert (await harness.wallet.balance(player.player_id)).total_cents == 0


async def test_large_cash_alerts_the_cashier_and_prints_on_no_receipt_or_statement(page, harness):
    player = await new_player(harness, f"Maximiliana Bartholomea {new_surname() * 4}")
    await harness.cage.deposit(player.player_id, 9_999_99)
    await visit(page, player)
    await move_cash(page, "/deposit", "0.01")
    await expect(page.get_by_role("alert")).to_contain_text(f"deposits by {player.name}")
    await page.set_viewport_size(PHONE)
    assert await fits(page)

    await page.emulate_media(media="print")
    await page.set_viewport_size({"width": round(80 / 25.4 * 96), "height": 800})
    printed = await page.locator("body").inner_text()
    assert printed.split() == (await page.locator("#receipt").inner_text()).split()
    assert "Cash deposited 0.01" in " ".join(printed.split())
    assert await fits(page)
    assert (await page.locator("#receipt").bounding_box())["width"] <= 72.1 / 25.4 * 96
    assert len(re.findall(rb"/Type /Page\b", await page.pdf(width="80mm", height="130mm"))) == 1

    await visit(page, player)
    printed += await page.locator("body").inner_text()
    await expect(page.locator("input:visible, button:visible")).to_have_count(0)
    assert "9,999.99" in printed
    assert "large" not in printed.lower()
