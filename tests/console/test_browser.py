"""The console in Chromium, used as people use it."""

import asyncio
import json
import os
import re
import signal
from urllib.parse import urlsplit

import pytest
from playwright.async_api import expect

from croupier.cards.card import format_cards
from croupier.cards.shuffle import commitment, shuffle
from croupier.client import actions
from croupier.games.grand_prix.receipt import DealReceipt, ProgressiveOutcome, check_deal
from croupier.v1.access_pb2 import ROLE_CASHIER
from croupier.v1.action_pb2 import ACTION_KIND_CHECK
from croupier.v1.table_pb2 import TABLE_STATUS_PAUSED
from tests.console.chromium import (
    button,
    harness_in_the_browsers_loop,  # noqa: F401
    needs_chromium,
    sit_down,
)
from tests.console.harness import MARKUP, PASSWORD, PIN, unique
from tests.jackpots.decks import ENTROPY, ROYALS, STRAIGHT_FLUSHES
from tests.support.up import await_ready
from tests.support.waiting import eventually

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


async def own_cards(page):
    cards = page.locator("#own-cards [data-card]")
    await expect(cards.first).to_be_visible()
    return bytes(await cards.evaluate_all("cards => cards.map(card => +card.dataset.card)"))


async def call_down(table_id, tables, sitting):
    """Plays a rival who checks or calls to the end of the first hand."""

    async def own_turn_or_end():
        update = await tables.get(table_id)
        is_over = update.view.hand and not update.view.HasField("holdem")
        return is_over or next((turn for turn in update.turns if turn.sitting == sitting), None)

    while (turn := await eventually(own_turn_or_end)) is not True:
        action = actions.CHECK if actions.legal(turn, ACTION_KIND_CHECK) else actions.CALL
        await tables.act(table_id, sitting, turn.decision, action)


async def test_a_round_of_grand_prix_is_played_by_touch_and_checked_in_the_browser(page, harness):
    table_id = await harness.table("grand-prix-5")
    await sit_down(page, table_id)
    await page.locator(".preset[data-cents='1000']").tap()
    await page.get_by_label("Five-card bonus").check()
    await page.get_by_label("Three-card bonus").select_option("200")
    async with page.expect_request("**/act") as sent:
        await button(page, r"Bet 33.00 3 × 10.00 \+ bonuses 3.00").tap()
    entropy = bytes.fromhex((await sent.value).post_data_json["entropy"])

    chips = page.locator(".seat.own .chip")
    await expect(page.locator(".call")).to_have_text("Rien ne va plus")
    await expect(chips).to_have_text(["10", "10", "10", "2", "1"])
    await expect(page.locator("#controls button")).to_have_text(["Withdraw", "Let it ride"])
    cards = await own_cards(page)
    await button(page, "Withdraw").dblclick()
    await expect(page.locator(".question")).to_contain_text("Bet 2")
    await expect(chips).to_have_text(["10", "10", "2", "1"])
    await page.reload()
    assert await own_cards(page) == cards
    await button(page, "Let it ride").tap()

    await expect(page.locator("#outcome")).to_be_visible()
    [sitting] = (await harness.tables.get(table_id)).view.sittings
    await expect(page.locator(".seat.own .stack")).to_have_text(f"{sitting.stack_cents / 100:,.2f}")
    await button(page, "✓ Fair").tap()
    proofs, sheet = page.locator("#proofs li:visible"), page.locator("#fair-dialog textarea")
    await expect(proofs.and_(page.locator("[data-verdict=fair]"))).to_have_count(5)
    text = await sheet.input_value()
    assert check_deal(DealReceipt.from_json(text), entropy).hands == {1: cards}

    receipt, failed = json.loads(text), page.locator("#proofs [data-verdict=unfair]:visible")
    for forged, cause in [
        ({"commitment": "00" * 32}, "saw before you bet"),
        ({"entropy": ["00" * 32]}, "random bytes"),
        ({"board": receipt["board"][2:] + receipt["board"][:2]}, "every hand and the common"),
        ({"secret": "00" * 32}, "revealed secret"),
        ({"secret": "no"}, "can be read"),
    ]:
        await sheet.fill(json.dumps(receipt | forged))
        await expect(failed.filter(has_text=cause)).to_have_count(1)


async def test_the_browser_shuffles_as_the_dealer_does(page):
    await page.goto("/sign-in")
    deals = [([seed] * 32, [[seed + part] * 16 for part in range(seed % 8)]) for seed in range(40)]
    decks = await page.evaluate(
        """async (deals) => {
            const { shuffle } = await import("/static/any/fair_deal.js");
            return Promise.all(deals.map(async (deal) => (await shuffle(...deal)).join("")));
        }""",
        deals,
    )
    assert decks == [format_cards(shuffle(bytes(s), list(map(bytes, e)))) for s, e in deals]


async def test_the_browsers_proof_fails_a_progressive_bet_that_was_passed_over(page):
    await page.goto("/sign-in")
    won_with = {ROYALS[0]: "royal_flush", bytes(32): ""}
    won_with |= dict.fromkeys(STRAIGHT_FLUSHES, "straight_flush")
    receipts = [
        DealReceipt(
            *("t", 1, commitment(secret), secret, (1, 2), (ENTROPY, ENTROPY), {}, b""),
            progressive={seat: ProgressiveOutcome(1_00, 0, claim)},
        )
        for secret, hand in won_with.items()
        for claim in {hand, "", "straight_flush"}
        for seat in (1, 2, 3)
    ]
    proofs = await page.evaluate(
        """async (texts) => {
            const { checkDeal } = await import("/static/any/fair_deal.js");
            return Promise.all(texts.map((text) => checkDeal(text, () => null)));
        }""",
        [receipt.to_json() for receipt in receipts],
    )
    verdicts = [proof["progressive"] for proof in proofs]
    assert verdicts == [check_deal(receipt).fair for receipt in receipts]
    assert set(verdicts) == {True, False}


async def test_a_hand_of_holdem_by_keyboard_outlives_restarts_and_is_replayed(page, harness, floor):
    table_id = await harness.table("holdem-1-2")
    await sit_down(page, table_id)
    await expect(page.locator(".seat.own .stack")).to_have_text("200.00")
    tables, sitting, _ = await harness.seat_player(table_id)
    rival = asyncio.create_task(call_down(table_id, tables, sitting))

    await expect(button(page, "Raise to 4.00")).to_be_visible()
    cards = await own_cards(page)
    for key in ("ArrowUp", "ArrowUp", "ArrowUp", "ArrowDown"):
        await page.keyboard.press(key)
    await expect(button(page, "Raise to 4.50")).to_be_visible()
    await page.get_by_role("slider").press("Enter")
    await expect(page.locator("#phase")).to_have_text("Flop")
    await expect(page.locator(".turn .actions button")).to_have_text(["Fold", "Check", "Bet 2.00"])
    await expect(page.get_by_role("timer")).to_have_text(re.compile(r"^\d:\d\d$"))

    for service in ("dealer", "console"):
        await page.evaluate("document.getElementById('phase').textContent = 'stale'")
        os.kill(pid := floor.pids()[service], signal.SIGKILL)
        await asyncio.to_thread(await_ready, floor.path, [pid])
        await expect(page.locator("#phase")).to_have_text("Flop")
        await expect(page.locator("#offline")).to_be_hidden()
        assert await own_cards(page) == cards
    for street in ("Flop", "Turn", "River"):
        await expect(page.locator("#phase")).to_have_text(street)
        await expect(button(page, "Check")).to_be_visible()
        await page.keyboard.press("c")
    await expect(page.locator("#outcome")).to_be_visible()
    await rival

    await page.goto("/audit")
    await page.get_by_label("Table id").fill(table_id)
    await page.get_by_label("Hand at that table").fill("1")
    await button(page, "Find").click()
    await expect(page.locator("#steps [aria-current]")).to_contain_text("Hand 1 begins")
    await expect(page.locator("#stage .card")).to_have_count(0)
    await button(page, "Next").click()
    await page.keyboard.press("ArrowRight")
    await expect(page.locator("#stage .pot")).to_have_text("Pot 3.00")
    await button(page, "End").click()
    await expect(page.locator("#stage .pot")).to_have_text("Pot 9.00")
    await expect(page.locator("#arithmetic")).to_contain_text("= 9.00")


async def test_a_double_click_takes_one_deposit_and_a_name_of_markup_stays_text(page, harness):
    username, name = await harness.staff(ROLE_CASHIER, MARKUP), unique(MARKUP)
    await page.goto("/sign-in")
    await page.get_by_label("Username").fill(username)
    await page.get_by_label("Password").fill(PASSWORD)
    await page.keyboard.press("Enter")
    await page.get_by_label("Full name").fill(name)
    await page.get_by_label("Date of birth").fill("1980-02-29")
    await page.get_by_label("PIN, typed").fill(PIN)
    await page.get_by_label("PIN again").fill(PIN)
    await button(page, "Open the account").click()

    await page.get_by_label("Take cash").fill("12,345")
    await button(page, "Take cash").click()
    await expect(page.get_by_role("alert")).to_contain_text("thousands or decimals")
    await page.get_by_label("Take cash").fill("250")
    await button(page, "Take cash").dblclick()
    await button(page, "Confirm").dblclick()

    await expect(page.locator("#receipt")).to_contain_text(name)
    await expect(page.locator("h1")).to_have_text(name)
    await expect(page.locator(".whoami b")).to_have_text(MARKUP)
    await expect(page.locator("img[src=x]")).to_have_count(0)
    player_id = urlsplit(page.url).path.split("/")[-1]
    assert [line.amount_cents async for line in harness.wallet.statement(player_id)] == [250_00]


async def lose_the_answer(page, pattern):
    """Lets the first confirmed form act, and loses its answer."""
    lost = []

    async def lose(route):
        if lost or "confirmed" not in route.request.post_data_json:
            return await route.continue_()
        lost.append(await route.fetch())
        return await route.abort()

    await page.route(pattern, lose)


async def test_a_deposit_whose_answer_was_lost_is_sent_again_and_taken_once(page, harness):
    player = await harness.account()
    await page.goto(f"/cage/players/{player.player_id}")

    await lose_the_answer(page, "**/deposit")
    await page.get_by_label("Take cash").fill("40")
    await button(page, "Take cash").click()
    await button(page, "Confirm").click()
    await expect(page.get_by_role("alert")).to_contain_text("count only once")
    await button(page, "Take cash").click()
    await button(page, "Confirm").click()

    await expect(page.locator("#receipt")).to_be_visible()
    await expect(page.locator("#available")).to_have_text("40.00")


async def test_a_slip_after_a_lost_answer_does_not_pay_twice(page, harness):
    player = await harness.account()
    await harness.cage.deposit(player.player_id, 100_00)
    await page.goto(f"/cage/players/{player.player_id}")
    await lose_the_answer(page, "**/pay-out")

    for amount, alert in [
        ("40", "count only once"),
        ("1,000", "thousands or decimals"),
        ("45", "already sent"),
    ]:
        await pay(page, amount)
        await expect(page.get_by_role("alert")).to_contain_text(alert)
    await pay(page, "40")

    await expect(page.locator("#receipt")).to_be_visible()
    assert (await harness.wallet.balance(player.player_id)).available_cents == 60_00


async def test_a_form_is_free_again_once_its_lost_answer_proves_a_refusal(page, harness):
    player = await harness.account()
    await harness.cage.deposit(player.player_id, 100_00)
    await page.goto(f"/cage/players/{player.player_id}")
    await lose_the_answer(page, "**/pay-out")

    for alert in ("count only once", "there is 100.00"):
        await pay(page, "400")
        await expect(page.get_by_role("alert")).to_contain_text(alert)
    await pay(page, "40")

    await expect(page.locator("#available")).to_have_text("60.00")


async def pay(page, amount):
    await page.get_by_label("Pay cash").fill(amount)
    await button(page, "Pay cash").click()
    if amount.isdigit():
        await button(page, "Confirm").click()


async def test_a_table_is_found_on_the_live_floor_and_paused(page, harness):
    name = unique(MARKUP)
    table_id = await harness.table("holdem-1-2", f"name={name}")
    await page.goto(f"/floor?find={table_id}")
    tile = page.locator(".tile")
    await expect(tile.locator("strong")).to_have_text(name)
    for _ in range(2):
        await harness.seat_player(table_id)
    await expect(tile).to_contain_text("Pre-flop2 of 9 seats")
    await expect(page.locator(".health .up")).to_have_count(5)

    await tile.click()
    async with page.expect_navigation():
        await button(page, "Pause").click()

    await expect(page.locator(".call")).to_have_text("Paused")
    assert (await harness.tables.get(table_id)).view.status == TABLE_STATUS_PAUSED


async def test_a_player_enrols_signs_in_and_is_signed_out_when_revoked(page, harness):
    player, table_id = await harness.account(), await harness.table("holdem-1-2")
    await harness.cage.deposit(player.player_id, 300_00)
    await page.context.clear_cookies()
    await page.goto("/terminal")
    await page.get_by_label("Enrolment code").fill((await harness.identity.add_terminal("T")).code)
    await button(page, "Enrol").tap()
    await page.get_by_label("Card number").fill(player.card_number)
    await page.get_by_label("PIN").fill(PIN)
    await button(page, "Sign in").tap()
    await expect(page.locator("#available")).to_have_text("300.00")

    await sit_down(page, table_id)
    await page.get_by_text("Add chips").tap()
    await button(page, "Buy chips 40.00").tap()
    await expect(page.locator(".seat.own .stack")).to_have_text("240.00")
    await page.get_by_text("Add chips").tap()
    await expect(page.locator(".preset").last).to_have_text("60")
    await page.get_by_text("Add chips").tap()
    for label in ("Sit out", "Deal me in", "Leave"):
        await button(page, label).click()
    await expect(button(page, "Sit down")).to_be_visible()
    assert (await harness.wallet.balance(player.player_id)).available_cents == 300_00

    await harness.identity.revoke(player.player_id)
    await expect(page.get_by_label("Card number")).to_be_visible()


async def test_the_terminal_and_its_rules_speak_french_and_slovak(page, harness):
    await page.goto(f"/terminal/tables/{await harness.table('grand-prix-5')}")
    for language, sit, rules, heading in [
        ("Français", "S'asseoir avec 5 000,00", "Règles du jeu", "Les paiements"),
        ("Slovenčina", "Prisadnúť so sumou 5 000,00", "Pravidlá hry", "Výhry"),
    ]:
        async with page.expect_navigation():
            await button(page, language).tap()
        await page.locator(".preset").last.tap()
        await expect(page.locator("#controls .primary")).to_have_text(sit)
        await page.get_by_role("link", name=rules).tap()
        await expect(page.locator("#rules h2", has_text=heading)).to_be_visible()
        await page.keyboard.press("Escape")
