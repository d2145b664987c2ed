"""Nicknames, terminals that are fixed to a seat, and terminals that renew their tokens."""

import pytest
from playwright.async_api import expect

from tests.console.chromium import (
    button,
    harness_in_the_browsers_loop,  # noqa: F401
    needs_chromium,
)
from tests.console.harness import unique
from tests.console.players import arrive, enrol, full_table, sign_in

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


async def choose_nickname(page, nickname):
    await page.goto("/terminal")
    await page.locator("#own-nickname").click()
    await page.get_by_label("Nickname").fill(nickname)
    # A key, unlike a click, does not wait for the page's scripts.
    await page.wait_for_load_state()
    await page.keyboard.press("Enter")


async def test_a_nickname_is_one_players_and_is_all_that_the_board_shows(page, harness):
    table_id, _ = await full_table(harness)
    player, nickname = await arrive(page, harness), unique("<i>Žofia")
    await choose_nickname(page, nickname)
    await expect(page.locator("#own-nickname")).to_have_text(f"Nickname: {nickname}")
    await page.goto(f"/terminal/tables/{table_id}")
    await button(page, "Join the waiting list").click()
    await expect(page.locator(".buy-in")).to_contain_text("number 1")

    await arrive(page, harness)
    await page.goto("/board")
    await expect(page.locator(".waiters li", has_text=nickname)).to_have_count(1)
    board = await page.content()
    assert not any(each in board for each in (player.name, player.player_id, player.card_number))
    await choose_nickname(page, nickname.upper())
    await expect(page.locator(".error")).to_contain_text("Another player has that nickname")
    await expect(page.get_by_label("Nickname")).to_have_value(nickname.upper())


async def test_a_fixed_terminal_seats_its_player_in_its_seat_and_nowhere_else(page, harness):
    table_id, other = await harness.table("holdem-1-2"), await harness.table("holdem-1-2")
    terminal = await enrol(page, harness)
    await harness.identity.fix_terminal(terminal.terminal_id, table_id, 4)
    await sign_in(page, harness, 500_00)
    await expect(page).to_have_url(f"/terminal/tables/{table_id}")
    await button(page, "Sit down").click()
    await expect(page.locator(".seat.own")).to_have_attribute("data-seat", "4")

    await page.goto("/terminal")
    await expect(page.locator(".tile")).to_have_count(1)
    await expect(page.locator("#fixed")).to_contain_text("seat 4")
    await page.goto(f"/terminal/tables/{other}")
    await expect(page.locator(".buy-in")).to_contain_text("seats you nowhere else")
