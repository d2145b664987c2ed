"""Finding people, keeping their accounts and barring them, in a browser."""

import pytest
from playwright.async_api import expect

from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_SUPERVISOR
from tests.console.cage_browser import (
    PHONE,
    fits,
    is_told,
    new_player,
    new_surname,
    send,
    sign_in,
)
from tests.console.chromium import (
    button,
    harness_in_the_browsers_loop,  # noqa: F401
    needs_chromium,
)
from tests.console.harness import PASSWORD, PIN, unique

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


async def search(page, typed):
    await page.goto("/cage")
    await expect(page.get_by_label("Find a player")).to_be_focused()
    async with page.expect_navigation():
        await page.keyboard.type(f"{typed}\n")


async def open_account(page, name, born, document=""):
    await page.goto("/cage")
    typed = {"name": name, "birth_date": born, "document": document}
    await send(page, "/cage/players", "Open", **typed, pin=PIN, pin_again=PIN)


async def test_a_swiped_card_or_an_exact_name_opens_an_account_and_nothing_less(page, harness):
    surname = new_surname()
    longer = await new_player(harness, f"Annabel {surname}son")
    await harness.wallet.self_exclude(30, longer.player_id)

    await search(page, f";{longer.card_number}?")
    await expect(page.locator("h1")).to_have_text(longer.name)

    await search(page, f"Anna {surname}")
    await expect(page.locator(".people")).to_contain_text(f"Near matches {longer.name} Self-excl")

    exact = await new_player(harness, f"Anna {surname}")
    await search(page, exact.name.upper())
    await expect(page.locator("h1")).to_have_text(exact.name)
    await page.get_by_role("link", name="near matches too").click()
    await expect(page.locator(".people a")).to_have_text([exact.name, longer.name])
    await page.set_viewport_size(PHONE)
    assert await fits(page)


async def test_a_near_match_is_shown_and_a_barred_one_needs_a_supervisors_decision(page, harness):
    surname, boss = new_surname(), await harness.staff(ROLE_SUPERVISOR)
    robert = await new_player(harness, f"Robert {surname}", unique("X"))
    await sign_in(page, harness, ROLE_CASHIER)
    dialog = page.get_by_role("dialog")

    await open_account(page, f"Zed {new_surname()}", "1950-01-01", robert.document)
    await expect(dialog).to_contain_text("already has an account")
    await expect(dialog).to_contain_text("The same document")
    await expect(button(dialog, "It is someone else")).to_have_count(0)

    await open_account(page, f"Twin {surname}", robert.birth_date)
    await expect(dialog.get_by_role("link")).to_have_text(robert.name)
    await button(dialog, "It is someone else").click()
    await is_told(page, "account is open")

    await harness.wallet.self_exclude(30, robert.player_id)
    await open_account(page, f"Bob {surname}", robert.birth_date)
    await expect(dialog).to_contain_text(f"{robert.name} Self-excluded")
    await button(dialog, "It is someone else").click()
    await dialog.get_by_label("Why this is").fill("A triplet; saw both passports")
    await dialog.get_by_label("Their username").fill(boss)
    await dialog.get_by_label("Their password").fill(PASSWORD)
    await button(dialog, "It is someone else").click()
    await expect(page.locator("h1")).to_have_text(f"Bob {surname}")


@pytest.mark.parametrize("language", ["FR", pytest.param("SK", marks=pytest.mark.long)])
async def test_every_page_is_translated_and_fits_a_phone(page, harness, language):
    player = await new_player(harness)
    receipt = await harness.cage.deposit(player.player_id, 1_234_50)
    await page.goto("/cage")
    async with page.expect_navigation():
        await page.get_by_text(language, exact=True).click()
    await page.set_viewport_size(PHONE)
    paths = await page.locator(".cage-pages a").evaluate_all("all => all.map((a) => a.pathname)")
    assert len(paths) == 8

    for path in [*paths, f"/cage/receipts?number={receipt.number}"]:
        assert (await page.goto(path)).status == 200, path
        assert "Window" not in await page.locator(".cage-pages").inner_text()
        assert await fits(page), path
    await expect(page.locator("#available")).to_have_text("1 234,50")
