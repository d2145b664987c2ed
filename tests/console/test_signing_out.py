"""A terminal keeps nothing of a player whose session is over."""

from dataclasses import replace

import pytest
from playwright.async_api import expect

from croupier.client.identity import Identity
from croupier.client.wallet import Wallet
from croupier.refusals import Refused
from croupier.runtime.security.identity import Tokens
from croupier.runtime.wall_clock import now_ms
from tests.console.chromium import (
    button,
    harness_in_the_browsers_loop,  # noqa: F401
    hung,
    needs_chromium,
    sit_down,
)
from tests.console.harness import PIN
from tests.console.players import arrive, player_cookie, sign_in
from tests.support.waiting import eventually

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


async def speak_french(page):
    async with page.expect_navigation():
        await button(page, "Français").tap()


async def until_the_wallet_refuses(floor, token):
    async with floor.connect("wallet", token) as connection:

        async def refusal():
            try:
                await Wallet(connection).balance()
            except Refused as refused:
                return refused.reason

        assert await eventually(refusal) == "TOKEN_REVOKED"


async def test_the_next_player_inherits_nothing_in_any_tab(page, harness):
    table_id = await harness.table("grand-prix-5")
    await arrive(page, harness)
    await page.goto("/terminal")
    await sit_down(page, table_id)
    await page.locator(".preset[data-cents='2500']").tap()
    await button(page, "Bet 75.00").tap()
    await expect(button(page, "Withdraw")).to_be_visible()
    assert await page.evaluate("sessionStorage.rounds")
    other = await page.context.new_page()
    await other.goto("/terminal")
    await speak_french(other)

    await button(other, "Déconnexion").tap()

    for tab in (other, page):
        await expect(tab.get_by_label("Card number")).to_be_visible()
        await expect(tab.locator("#ending")).to_have_count(0)
        assert await tab.evaluate("Object.values(sessionStorage).join('')") == ""
    await page.go_back()
    await sign_in(page, harness)
    await sit_down(page, await harness.table("grand-prix-5"))
    await expect(button(page, "Bet 15.00")).to_be_visible()


@pytest.mark.parametrize("service", ["wallet", "console"])
async def test_a_sign_out_waits_for_no_service_and_reaches_the_wallet(
    page, harness, floor, service
):
    await arrive(page, harness)
    await page.goto("/terminal")
    token = (await player_cookie(page, floor))["value"]

    with hung(floor, service):
        await button(page, "Sign out").tap()
        left = (
            page.get_by_label("Card number") if service == "wallet" else page.get_by_role("status")
        )
        await expect(left).to_be_visible()
        await expect(page.locator("#available")).to_have_count(0)

    await expect(page.get_by_label("Card number")).to_be_visible()
    await until_the_wallet_refuses(floor, token)


async def test_a_sign_out_that_never_reached_the_console_holds_after_a_reload(page, harness, floor):
    await arrive(page, harness)
    await page.goto("/terminal")
    token = (await player_cookie(page, floor))["value"]
    await page.context.set_offline(True)
    await button(page, "Sign out").tap()
    await expect(page.get_by_role("status")).to_contain_text("You are signed out")
    await page.close()
    await page.context.set_offline(False)

    again = await page.context.new_page()
    await again.goto("/terminal")

    await expect(again.get_by_label("Card number")).to_be_visible()
    await until_the_wallet_refuses(floor, token)


async def test_an_idle_players_lobby_gives_way_to_a_sign_in_that_says_why(page, harness, floor):
    await arrive(page, harness)
    await page.goto("/terminal")
    await speak_french(page)
    cookie = await player_cookie(page, floor)
    caller = Tokens(floor.keys.token_public_keys, lambda _: False).verify(cookie["value"])

    expired = floor.issuer.sign(replace(caller, expires_ms=now_ms()))
    await page.context.add_cookies([cookie | {"value": expired}])

    await expect(page.locator("#ending")).to_contain_text("left idle")
    await expect(page.locator("#ending")).to_contain_text("inactivité")
    await sign_in(page, harness)


async def test_a_sign_in_elsewhere_takes_the_table_off_the_screen_and_says_why(
    page, harness, floor
):
    player = await arrive(page, harness)
    await sit_down(page, await harness.table("holdem-1-2"))
    terminal = await harness.identity.enrol((await harness.identity.add_terminal("Other")).code)

    async with floor.connect("wallet", terminal.token) as elsewhere:
        await Identity(elsewhere).sign_in_player(player.card_number, PIN)

    await expect(page.locator("#ending")).to_contain_text("at another terminal")
    await expect(page.locator("#ending")).to_contain_text("na inom termináli")
