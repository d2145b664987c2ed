"""One pass through the terminal in Firefox, which Playwright drives by WebDriver BiDi."""

import asyncio
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.console.chromium import button
from tests.console.players import arrive
from tests.console.test_browser import call_down
from tests.support.waiting import PATIENCE_S

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")

pytestmark = pytest.mark.skipif(not FIREFOX, reason="Firefox is not on the PATH")


@pytest.fixture
async def page(floor):
    async with async_playwright() as playwright:
        firefox = await playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX)
        page = await firefox.new_page(base_url=floor.console_url)
        page.set_default_timeout(PATIENCE_S * 1000)
        faults = []
        page.on("pageerror", lambda error: faults.append(error.message))
        yield page
        await firefox.close()
    assert not faults


async def test_a_player_signs_in_plays_each_game_and_checks_a_past_round(page, harness):
    grand_prix, holdem = await harness.table("grand-prix-5"), await harness.table("holdem-1-2")
    await arrive(page, harness)
    assert "Firefox" in await page.evaluate("navigator.userAgent")

    await page.goto(f"/terminal/tables/{grand_prix}")
    await button(page, "Sit down").click()
    await button(page, "Bet").click()
    for bet in ("Bet 1", "Bet 2"):
        await expect(page.locator(".question")).to_contain_text(bet)
        await page.keyboard.press("l")
    await expect(page.locator("#outcome")).to_be_visible()
    await expect(page.locator("[data-receipt]")).to_have_attribute("data-verdict", "fair")

    await page.goto(f"/terminal/tables/{holdem}")
    await button(page, "Sit down").click()
    await expect(page.locator(".seat.own .stack")).to_have_text("200.00")
    tables, sitting, _ = await harness.seat_player(holdem)
    rival = asyncio.create_task(call_down(holdem, tables, sitting))
    await button(page, "Call 1.00").click()
    for street in ("Flop", "Turn", "River"):
        await expect(page.locator("#phase")).to_have_text(street)
        await expect(page.locator("#controls [name=kind][value=check]")).to_be_visible()
        await page.keyboard.press("c")
    await expect(page.locator("#outcome")).to_be_visible()
    await rival

    await page.goto(f"/terminal/hands/{grand_prix}/1#proof")
    await expect(page.locator("#proofs [data-verdict=fair]:visible")).to_have_count(5)
    await page.keyboard.press("Escape")
    await button(page, "Sign out").click()
    await expect(page.get_by_label("Card number")).to_be_visible()
