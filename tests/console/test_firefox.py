"""One pass through the terminal in Firefox."""

import asyncio

import pytest

from tests.console.firefox import ENTER, ESCAPE, firefox_tab, needs_firefox
from tests.console.harness import PIN
from tests.console.test_browser import call_down

pytestmark = needs_firefox


@pytest.fixture
async def tab(floor, tmp_path):
    async with firefox_tab(floor.console_url, tmp_path) as tab:
        yield tab


async def test_a_player_signs_in_plays_each_game_and_checks_a_past_round(tab, harness):
    grand_prix, holdem = await harness.table("grand-prix-5"), await harness.table("holdem-1-2")
    terminal, player = await harness.identity.add_terminal("Firefox"), await harness.account()
    await harness.cage.deposit(player.player_id, 2_000_00)
    await tab.goto("/terminal")
    await tab.click("[name=code]")
    await tab.type(terminal.code + ENTER)
    await tab.click("[name=card]")
    await tab.type(player.card_number)
    await tab.click("[name=pin]")
    await tab.type(PIN + ENTER)
    await tab.see("#available", "2,000.00")

    await tab.goto(f"/terminal/tables/{grand_prix}")
    await tab.click("button", "Sit down")
    await tab.click("[value=place_bets]")
    for bet in ("Bet 1", "Bet 2"):
        await tab.see(".question", bet)
        await tab.type("l")
    await tab.see("#outcome")
    await tab.see("[data-receipt][data-verdict=fair]")

    await tab.goto(f"/terminal/tables/{holdem}")
    await tab.click("button", "Sit down")
    await tab.see(".seat.own .stack", "200.00")
    tables, sitting, _ = await harness.seat_player(holdem)
    rival = asyncio.create_task(call_down(holdem, tables, sitting))
    await tab.click("button[value=call]")
    for street in ("Flop", "Turn", "River"):
        await tab.see("#phase", street)
        await tab.click("button[value=check]")
    await tab.see("#outcome")
    await rival

    await tab.goto(f"/terminal/hands/{grand_prix}/1#proof")
    await tab.see("#proofs [data-verdict=fair]", many=5)
    await tab.type(ESCAPE)
    await tab.click("button", "Sign out")
    await tab.see("[name=card]")
