"""A player's past hands, and the terminal's other pages on a phone."""

from dataclasses import replace

import pytest
from playwright.async_api import expect

from croupier.client import actions
from croupier.posted_rules import LANGUAGES
from croupier.runtime.security.identity import Tokens
from croupier.runtime.wall_clock import now_ms
from croupier.v1.events_pb2 import TableEvent
from croupier_console.i18n import translator_for
from tests.console.chromium import (
    button,
    harness_in_the_browsers_loop,  # noqa: F401
    needs_chromium,
    sit_down,
)
from tests.console.players import arrive, full_table, player_cookie, tables_of
from tests.support.waiting import eventually

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]

# What is wrong with the page: a sideways scroll, and each visible text under 11 px.
FAULTS = """() => {
    const hasText = (each) => [...each.childNodes].some((node) => node.data?.trim());
    const scale = (each) => {
        const matrix = each.getScreenCTM?.();
        return matrix ? Math.hypot(matrix.a, matrix.b) : 1;
    };
    const size = (each) => parseFloat(getComputedStyle(each).fontSize) * scale(each);
    const small = [...document.body.querySelectorAll("*")]
        .filter((each) => hasText(each) && each.checkVisibility() && !each.closest(".sprites"))
        .filter((each) => size(each) < 10.95).map((each) => each.textContent);
    return document.documentElement.scrollWidth > innerWidth ? ["too wide", ...small] : small;
}"""


async def play_grand_prix(page, harness):
    """Plays one round, and waits until it is among the player's hands."""
    table_id = await harness.table("grand-prix-5")
    await sit_down(page, table_id)
    await page.locator("[value=place_bets]").click()
    for bet in ("Bet 1", "Bet 2"):
        await expect(page.locator(".question")).to_contain_text(bet)
        await page.keyboard.press("l")
    await expect(page.locator("#outcome")).to_be_visible()
    await until_listed(page, table_id)


async def arrive_and_play_unseen(page, harness):
    """As `arrive` and `play_grand_prix`, but it draws no page. Gives the table's id."""
    await arrive(page, harness)
    table_id, tables = await harness.table("grand-prix-5"), await tables_of(page, harness)
    await tables.sit(table_id, buy_in_cents=500_00)

    async def own_turn():
        update = await tables.get(table_id)
        return update.turns and update

    for bet in range(3):
        update = await eventually(own_turn)
        [turn], opening = update.turns, actions.place_bets(5_00, update.view.commitment)
        action = actions.let_it_ride(bet) if bet else opening
        await tables.act(table_id, turn.sitting, turn.decision, action)
    await until_listed(page, table_id)
    return table_id


async def until_listed(page, table_id):
    async def is_listed():
        return table_id in await (await page.request.get("/terminal/hands")).text()

    await eventually(is_listed)


async def speak(page, language):
    async with page.expect_navigation():
        await page.locator(f".languages [value={language}]").click()


async def test_a_past_round_is_proved_from_my_hands_and_told_in_slovak(page, harness):
    await play_grand_prix(page, harness)
    await page.goto("/terminal/hands")
    # As at another terminal, which never saw the round.
    await page.evaluate("delete sessionStorage.rounds")
    await page.get_by_role("link", name="Proof").click()
    await expect(page.locator("#proofs [data-verdict=fair]:visible")).to_have_count(2)
    await expect(page.locator("#proofs [data-verdict=unfair]:visible")).to_have_count(0)
    await button(page, "Close").click()
    await expect(page.locator("#proof")).to_have_text("Fair")

    await speak(page, "sk")
    steps = page.locator("#steps")
    await expect(steps).to_contain_text("Miesto 1 kladie tri stávky po 5,00")
    await expect(steps).to_contain_text("a sám si berie 3 zakryté karty")
    await expect(steps).to_contain_text("Krupiér odkladá 1 zakrytú kartu")
    await expect(steps.locator("time")).to_have_count(await steps.locator("li").count())
    await expect(page.locator("#arithmetic li").last).to_contain_text("Kasíno")


async def test_reading_past_hands_counts_as_activity(page, harness, floor):
    table_id = await arrive_and_play_unseen(page, harness)

    async def grow_idle():
        cookie = await player_cookie(page, floor)
        caller = Tokens(floor.keys.token_public_keys, lambda _: False).verify(cookie["value"])
        cookie["value"] = floor.issuer.sign(replace(caller, expires_ms=now_ms() + 300_000))
        await page.context.add_cookies([cookie])

    async def is_renewed():
        return (await (await page.request.get("/terminal/session")).json())["seconds_left"] > 600

    for path in ("/terminal/hands", f"/terminal/hands/{table_id}/1"):
        await grow_idle()
        assert not await is_renewed()
        await page.goto(path)
        assert await is_renewed()

    await grow_idle()
    await page.clock.set_fixed_time(now_ms() / 1000 + 600)
    await button(page, "Next").click()
    await eventually(is_renewed)


# French has the longest texts.
@pytest.mark.parametrize(
    "language",
    [pytest.param(each, marks=() if each == "fr" else pytest.mark.long) for each in LANGUAGES],
)
async def test_every_page_fits_a_phone_both_ways_up(page, harness, language):
    table_id, (full, _) = await arrive_and_play_unseen(page, harness), await full_table(harness)
    await page.goto(f"/terminal/tables/{full}")
    await button(page, "Join the waiting list").click()
    await expect(page.locator(".buy-in")).to_contain_text("number 1")
    paths = ["", "/nickname", "/hands", f"/hands/{table_id}/1", f"/tables/{table_id}/rules"]
    faults = {}
    await page.goto("/terminal/nickname")
    await speak(page, language)
    for path in [*(f"/terminal{path}" for path in paths), "/board", "/terminal/sign-in"]:
        await page.goto(path)
        await expect(page.locator("#calls .place")).to_be_visible()
        for width, height in ((390, 844), (844, 390)):
            await page.set_viewport_size({"width": width, "height": height})
            faults[path, width] = await page.evaluate(FAULTS)
    assert {where: found for where, found in faults.items() if found} == {}


async def test_every_kind_of_event_can_be_told():
    worded_by_what_they_hold = {
        *("blind_posted", "player_acted", "hands_shown", "show_chosen"),
        *("card_reported", "croupier_changed"),
        *("showdown", "hand_voided", "clock_stepped", "freeze_changed"),
    }
    kinds = {field.name for field in TableEvent.DESCRIPTOR.oneofs_by_name["fact"].fields}
    texts = translator_for("en").texts
    assert {kind for kind in kinds if f"narration.{kind}" not in texts} == worded_by_what_they_hold
