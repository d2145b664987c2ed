"""Whole rounds dealt from the croupier's screen, in a real browser."""

from contextlib import asynccontextmanager
from datetime import date, timedelta

import pytest
from playwright.async_api import expect

from croupier.cards.card import parse_cards
from croupier.client import actions
from croupier.client.croupier import Croupier
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_CROUPIER, ROLE_SHOE, ROLE_SUPERVISOR
from tests.console.cage_browser import sign_in
from tests.console.chromium import (  # noqa: F401
    button,
    harness_in_the_browsers_loop,
    needs_chromium,
    post_unseen,
    sit_down,
)
from tests.console.harness import PASSWORD
from tests.console.pit_browser import audited
from tests.support.commands import croupier
from tests.support.waiting import eventually

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


@asynccontextmanager
async def croupiers_tablet(browser, harness, table_id):
    """A new croupier, who signs in and takes the table."""
    async with browser.tab(viewport={"width": 1024, "height": 768}) as tablet:
        await sign_in(tablet, harness, ROLE_CROUPIER)
        await tablet.goto("/")
        await tablet.locator(f"a.tile[href$={table_id!r}]").tap()
        await button(tablet, "Take this table").tap()
        await expect(button(tablet, "Leave the table")).to_be_visible()
        yield tablet


async def asks(tablet, words):
    await expect(tablet.locator("#next")).to_contain_text(words)


async def choose(page, card):
    await page.locator(f"[name=rank][value={card[0]!r}]").tap()
    await page.locator(f"[name=suit][value={card[1]!r}]").tap()
    chosen = page.locator(".chosen-card > .card")
    await expect(chosen).to_have_attribute("data-card", str(parse_cards(card)[0]))


async def key_in(tablet, place, cards, first=1):
    for number, card in enumerate(cards.split(), first):
        await asks(tablet, f"{place} {number}")
        await choose(tablet, card)
        await button(tablet, "Confirm this card").tap()


async def key_in_unseen(tablet, place, cards, first=1):
    """As `key_in`, but it only sends the keypad's form."""
    for number, (rank, suit) in enumerate(cards.split(), first):
        await asks(tablet, f"{place} {number}")
        action = await tablet.locator("form:has(.keypad)").get_attribute("action")
        await post_unseen(tablet, tablet.url, action, rank=rank, suit=suit)


async def rival_plays(harness, table_id, rival, *kinds):
    """The rival's next turn, with the first of these actions that is legal."""
    tables, sitting, _ = rival

    async def own_turn():
        return [t for t in (await harness.tables.get(table_id)).turns if t.sitting == sitting]

    [turn] = await eventually(own_turn)
    action = next(each for each in kinds if actions.legal(turn, each.kind))
    await tables.act(table_id, sitting, turn.decision, action)


async def test_a_grand_prix_round_with_a_card_that_was_keyed_wrongly(browser, page, harness):
    table_id = await harness.table("grand-prix-keyed")
    await sit_down(page, table_id)
    await expect(page.locator("#physical")).to_contain_text("no fair-deal receipt")
    await expect(page.locator("#call")).to_have_text("Waiting for a croupier")
    async with croupiers_tablet(browser, harness, table_id) as tablet:
        await asks(tablet, "Place your bets")
        await button(page, "Bet").tap()
        await asks(tablet, "Rien ne va plus")
        await button(tablet, "The cards are out").tap()
        await button(page, "Withdraw").tap()
        await expect(tablet.locator("#taken-back")).to_have_text("Bet 1 goes back to seat 1")
        await asks(tablet, "Set your first card aside")
        await key_in(tablet, "Common card", "Kh")
        await expect(page.locator(".common .card")).to_have_count(1)
        await button(page, "Let it ride").tap()
        await key_in(tablet, "Common card", "4c", first=2)

        await key_in(tablet, "Seat 1, card", "Kd 9s")
        await asks(tablet, "Seat 1, card 3")
        await choose(tablet, "Kd")
        await expect(tablet.locator(".repeat:visible")).to_contain_text("Seat 1, card 1")
        await button(tablet, "Confirm this card").tap()
        await asks(tablet, "A card came twice")
        await expect(page.locator("#call")).to_have_text("Waiting for a supervisor")

        await tablet.get_by_role("link", name="Seat 1, card 3").tap()
        await choose(tablet, "Ks")
        await tablet.get_by_label("Reason").fill("Wrong suit")
        await tablet.get_by_label("Their username").fill(await harness.staff(ROLE_CROUPIER))
        await tablet.get_by_label("Their password").fill(PASSWORD)
        await button(tablet, "Correct the card").tap()
        await expect(tablet.locator(".error")).to_contain_text("only a supervisor")
        await tablet.get_by_label("Their username").fill(await harness.staff(ROLE_SUPERVISOR))
        await tablet.get_by_label("Their password").fill(PASSWORD)
        await button(tablet, "Correct the card").tap()

        await asks(tablet, "Check the result")
        await expect(tablet.locator(".results")).to_contain_text("Three of a kind")
        await expect(tablet.locator(".results .gain")).to_have_text("+6.00")
        await button(tablet, "Confirm the result").tap()
        await expect(page.locator("#outcome")).to_contain_text("+6.00")
        await expect(page.locator("#recent li")).to_have_count(1)
        await expect(page.locator("#recent .verdict")).to_have_count(0)
        await asks(tablet, "Paid")

        await button(tablet, "Sign out").tap()
        await expect(page.locator("#call")).to_have_text("Waiting for a croupier")

    await audited(harness)
    for path in ("/terminal/hands", f"/audit?table={table_id}"):
        await page.goto(path)
        listed = page.locator("#hands tr", has_text=table_id)
        await expect(listed).to_contain_text("Physical cards")
        await expect(listed.get_by_role("link", name="Proof")).to_have_count(0)
    found = croupier("audit", "hands", "--table", table_id, data=harness.floor.path).stdout
    assert f"{table_id} (physical cards)" in found
    await page.goto(f"/audit/hands/{table_id}/1")
    await expect(page.locator(".heading .badge")).to_contain_text("keyed in by the croupier")
    await expect(page.locator("#dealt-by")).to_contain_text("corrects K♦ to K♠")
    await expect(page.locator("#dealt-by")).to_contain_text("Wrong suit")
    first, last = (date.today() + timedelta(days) for days in (-2, 1))
    await page.goto(f"/audit/report/dealing?first={first}&last={last}")
    row = page.locator("#by_table tr", has_text=table_id).locator("td")
    await expect(row).to_contain_text([table_id, *"100010", "5", "Too few", "700.00%"])


async def test_a_holdem_hand_after_a_misdeal_with_an_exposed_card(browser, page, harness):
    table_id = await harness.table("holdem-1-2", "cards=keyed", "between_hands=0 s", "rake=0%")
    await sit_down(page, table_id)
    await expect(page.locator(".seat.own .stack")).to_have_text("200.00")
    rival = await harness.seat_player(table_id)
    async with croupiers_tablet(browser, harness, table_id) as tablet:
        await asks(tablet, "Two each")
        await tablet.get_by_role("link", name="Misdeal or mishap").tap()
        await tablet.get_by_label("too many cards").tap()
        await button(tablet, "Declare it").tap()
        await expect(tablet.locator(".heading")).to_contain_text("Hand 2")
        await button(tablet, "The cards are out").tap()
        await asks(tablet, "Waiting for seat 1")

        await tablet.get_by_role("link", name="Misdeal or mishap").tap()
        await tablet.get_by_label("Seat 2, card 2").tap()
        await button(tablet, "Declare it").tap()
        await asks(tablet, "The exposed card")
        await choose(tablet, "2c")
        await button(tablet, "Confirm this card").tap()

        await button(page, "Call").tap()
        await rival_plays(harness, table_id, rival, actions.CHECK)
        await asks(tablet, "Burn no card")
        for first, street in ((1, "Ah 7d 9c"), (4, "Js"), (5, "3h")):
            await key_in_unseen(tablet, "Common card", street, first)
            await rival_plays(harness, table_id, rival, actions.CHECK)
            await expect(page.locator(".common .card")).to_have_count(max(first, 3))
            await page.locator(".turn [value=check]").tap()
        await rival_plays(harness, table_id, rival, actions.SHOW)
        await key_in_unseen(tablet, "Seat 2, card", "Kc Qd")
        await expect(button(page, "Muck")).to_be_visible()
        await button(page, "Show").tap()
        await asks(tablet, "Seat 1, card 1")
        await key_in_unseen(tablet, "Seat 1, card", "As 5d")
        await expect(tablet.locator(".results .figure")).to_have_text(["−2.00", "+2.00"])
        await button(tablet, "Confirm the result").tap()
        await expect(page.locator("#recent .gain")).to_have_text("+2.00")


async def test_the_screen_says_only_that_a_shoes_card_was_read(browser, page, harness):
    table_id = await harness.table("grand-prix-keyed", "cards=shoe")
    token = harness.floor.issuer.issue("owner", ROLE_SHOE, 3_600_000, fixed_table=table_id)
    shoe = Croupier(harness._dealers.as_bearer(token), table_id)
    await sit_down(page, table_id)
    async with croupiers_tablet(browser, harness, table_id) as tablet:
        await asks(tablet, "Place your bets")
        with pytest.raises(Refused, match="No card is due"):
            await shoe.report_card("As")
        await expect(tablet.locator("#warnings")).to_contain_text("refused. No card is due")
        await button(page, "Bet").tap()
        await asks(tablet, "Seat 1, card 1")
        for card in ("As", "Kd", "As"):
            await shoe.report_card(card)
        await asks(tablet, "A card came twice")
        await expect(tablet.locator(".dealt b")).to_have_text(["Read"] * 3)

        await page.goto("/floor")
        await page.locator(".alerts li", has_text="physical cards").get_by_role("link").tap()
        await page.locator(".alerts").get_by_role("link", name=table_id).tap()
        await page.get_by_role("link", name="Seat 1, card 3").tap()
        await page.get_by_label("Reason").fill("Misread")
        await button(page, "Scan it again").tap()
        await asks(tablet, "Scan the same card again")
        for card in ("Qh", "2c", "3c", "4c"):
            await shoe.report_card(card)
        await asks(tablet, "Waiting for seat 1")
        await expect(tablet.locator(".dealt b")).to_have_text(["Read"] * 6)
        await expect(tablet.locator("[data-card], .small-cards span")).to_have_count(0)
        await page.goto(f"/terminal/tables/{table_id}")
        await expect(page.locator("#own-cards .card")).to_have_text(["A", "K", "Q"])


async def test_a_demo_floors_visitor_can_deal_at_its_keyed_table(page):
    await page.goto("/floor")
    await page.get_by_role("link", name="Deal", exact=True).tap()
    await page.locator("a.tile[href$='grand-prix-keyed']").tap()
    await button(page, "Take this table").tap()
    await asks(page, "Nobody is at the table")
    await button(page, "Leave the table").tap()
    await page.wait_for_url("**/deal")
