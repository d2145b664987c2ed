"""Players with cards of their own, at terminals in a browser."""

from itertools import count

from playwright.async_api import expect

from croupier.client.tables import Tables
from croupier_console.web.cookies import Cookie, Cookies
from tests.console.chromium import button, post_unseen
from tests.console.harness import PIN, unique

_big_blinds = count(701)


def own_stakes():
    """Settings for two seats whose waiting list no other test's table shares."""
    cents = next(_big_blinds)
    return "seats=2", "chip=0.01", f"big_blind={cents / 100:.2f}"


async def enrol(page, harness):
    await page.context.clear_cookies()
    await page.goto("/terminal")
    terminal = await harness.identity.add_terminal("T")
    await page.get_by_label("Enrolment code").fill(terminal.code)
    await button(page, "Enrol").click()
    await expect(page.get_by_label("Card number")).to_be_visible()
    return terminal


async def _player_with(harness, cents):
    player = await harness.account()
    await harness.cage.deposit(player.player_id, cents)
    return player


async def sign_in(page, harness, cents=2_000_00):
    player = await _player_with(harness, cents)
    await page.get_by_label("Card number").click()
    await page.keyboard.type(player.card_number)
    await page.get_by_label("PIN").fill(PIN)
    async with page.expect_navigation():
        await page.keyboard.press("Enter")
    return player


async def arrive(page, harness, cents=2_000_00):
    """As `enrol` and `sign_in`, but it draws no page."""
    await page.context.clear_cookies()
    terminal, player = await harness.identity.add_terminal("T"), await _player_with(harness, cents)
    await post_unseen(page, "/terminal/sign-in", "/terminal/enrol", code=terminal.code)
    await post_unseen(
        page, "/terminal/sign-in", "/terminal/sign-in", card=player.card_number, pin=PIN
    )
    return player


async def player_cookie(page, floor):
    name = Cookies(floor.keys, secure=False).name(Cookie.PLAYER)
    return next(cookie for cookie in await page.context.cookies() if cookie["name"] == name)


async def tables_of(page, harness):
    """A `Tables` client of the player who is signed in at this page."""
    return Tables(harness._dealers.as_bearer((await player_cookie(page, harness.floor))["value"]))


async def full_table(harness, *changes):
    """A table whose two players have no chips, so that either can leave at once."""
    table_id = await harness.table("holdem-1-2", *own_stakes(), *changes)
    sitters = []
    for player in (await harness.wallet.fund_demo_players([unique("a"), unique("b")], 0)).players:
        tables = Tables(harness._dealers.as_bearer(player.token))
        sitters.append((tables, (await tables.sit(table_id)).sitting))
    return table_id, sitters
