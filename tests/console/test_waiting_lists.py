"""Waiting lists, calls and moves at the terminal, and the public board."""

import re

import pytest
from playwright.async_api import expect

from croupier.client.waiting_lists import WaitingLists
from croupier_console.i18n import translator_for
from tests.console.chromium import (
    button,
    harness_in_the_browsers_loop,  # noqa: F401
    needs_chromium,
)
from tests.console.harness import unique
from tests.console.players import arrive, full_table, own_stakes

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


async def panel_of(page, harness, table_id):
    stakes = translator_for("en").stakes((await harness.tables.get(table_id)).view.settings)
    return page.locator(".game", has=page.get_by_text(stakes, exact=True))


async def join_list(harness, table_id):
    [player] = (await harness.wallet.fund_demo_players([unique("waiter")], 500_00)).players
    async with harness.floor.connect("wallet", player.token) as connection:
        return player, (await WaitingLists(connection).join(table_id)).ticket


async def test_a_player_waits_moves_up_is_called_on_another_page_and_sits(page, harness):
    table_id, [(tables, sitting), _] = await full_table(harness)
    first, ticket = await join_list(harness, table_id)
    player = await arrive(page, harness)
    await page.goto("/terminal")
    panel = await panel_of(page, harness, table_id)
    await panel.get_by_role("button", name="Join the waiting list").click()
    await expect(panel.locator(".waiters li")).to_have_count(2)
    await expect(panel.locator(".waiters .own")).to_have_text("You")

    await page.get_by_role("link", name="My hands").click()
    await expect(page.locator("#calls")).to_contain_text("at number 2")
    async with harness.floor.connect("wallet", first.token) as connection:
        await WaitingLists(connection).leave(ticket)
    await expect(page.locator("#calls")).to_contain_text("at number 1")

    await tables.leave(table_id, sitting)
    await expect(page.locator("#calls [role=timer]")).to_have_text(re.compile(r"\d+ seconds left"))
    await page.get_by_role("link", name="Take the seat").click()
    await button(page, "Buy chips").click()
    await expect(page.locator(".seat.own .stack")).to_have_text("400.00")
    await expect(page.locator("#calls > div")).to_have_count(0)
    assert (await harness.wallet.balance(player.player_id)).at_tables_cents == 400_00


async def test_a_player_joins_at_a_full_table_and_declines_the_call(page, harness):
    table_id, [(tables, sitting), _] = await full_table(harness)
    await arrive(page, harness)
    await page.goto(f"/terminal/tables/{table_id}")
    await button(page, "Join the waiting list").press("Enter")
    await expect(page.locator(".buy-in")).to_have_text("You are on the waiting list, at number 1.")
    await tables.leave(table_id, sitting)
    await button(page, "No, thanks").click()
    await expect(button(page, "Sit down")).to_be_visible()
    assert len((await harness.tables.get(table_id)).view.sittings) == 1


async def test_a_moved_player_is_followed_to_the_new_table(page, harness):
    stakes = own_stakes()
    old, new = [await harness.table("holdem-1-2", *stakes, f"name={name}") for name in "AB"]
    await arrive(page, harness)
    await page.goto(f"/terminal/tables/{old}")
    await button(page, "Sit down").click()
    await expect(page.locator(".seat.own .stack")).to_have_text("400.00")
    [sitting] = (await harness.tables.get(old)).view.sittings

    await harness.pit.move_player(old, sitting.sitting, new, "to balance the tables")

    await expect(page).to_have_url(f"/terminal/tables/{new}")
    await expect(page.locator(".seat.own .stack")).to_have_text("400.00")


async def test_the_board_needs_no_sign_in_names_nobody_and_keeps_up(browser, harness):
    table_id, sitters = await full_table(harness)
    waiter, _ = await join_list(harness, table_id)
    async with browser.tab() as page:
        await page.goto("/board")
        panel = await panel_of(page, harness, table_id)
        await expect(panel).to_contain_text("1 player is waiting")
        await expect(panel).to_contain_text("No open seat")
        assert waiter.player_id not in await page.content()

        for tables, sitting in sitters:
            await tables.leave(table_id, sitting)
        await expect(panel.locator(".summary")).to_have_text("1 table 1 open seat")
        await button(page, "Slovenčina").click()
        await expect(page.locator("h1")).to_have_text("Hry a poradovníky")


async def test_counts_have_each_languages_plurals():
    slovak, french = translator_for("sk"), translator_for("fr")
    assert [slovak("lists.waiting", count=count) for count in (1, 3, 5)] == [
        "Čaká 1 hráč",
        "Čakajú 3 hráči",
        "Čaká 5 hráčov",
    ]
    assert [french("lists.seconds", count=count) for count in (0, 2)] == [
        "Il reste 0 seconde",
        "Il reste 2 secondes",
    ]
