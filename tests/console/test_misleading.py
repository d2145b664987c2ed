"""Pages that must not show, or do, something other than what their reader thinks."""

import asyncio
import subprocess

import pytest
from playwright.async_api import expect

from croupier.client import actions
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier_ops.local.services import CROUPIER
from tests.console.chromium import (
    button,
    harness_in_the_browsers_loop,  # noqa: F401
    hung,
    needs_chromium,
    sit_down,
)
from tests.console.harness import PASSWORD
from tests.support.waiting import eventually

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


async def test_a_second_supervisors_password_serves_one_try_of_the_form_they_signed(page, harness):
    table_id, second = await harness.table("holdem-1-2"), await harness.staff(ROLE_SUPERVISOR)
    await page.goto(f"/floor/tables/{table_id}")
    fold, form = page.locator("summary", has_text="Void"), page.locator("form[action$=void]")
    password = form.get_by_label("Their password")
    await fold.click()
    await form.get_by_label("Hand").fill("7")
    await form.get_by_label("Reason").fill("misdeal")
    await form.get_by_label("Their username").fill(second)

    await password.fill(PASSWORD)
    await button(page, "Void the hand").click()
    await expect(form.get_by_role("alert")).to_be_visible()
    await expect(password).to_be_empty()
    await expect(form.get_by_label("Reason")).to_have_value("misdeal")

    await password.fill(PASSWORD)
    await form.get_by_label("Hand").fill("8")
    await expect(password).to_be_empty()

    await password.fill(PASSWORD)
    await fold.click()
    await expect(password).to_be_empty()


async def test_a_second_click_does_not_answer_the_next_decision(page, harness):
    table_id = await harness.table("grand-prix-5")
    await sit_down(page, table_id)
    await button(page, "Bet 15").click()
    await button(page, "Withdraw").hover()
    # The page's time stands still, so the second click is early however slow the machine is.
    await page.clock.pause_at(await page.evaluate("Date.now() / 1000 + 1"))
    await button(page, "Withdraw").click()
    await expect(page.locator(".question")).to_contain_text("Bet 2")
    await page.clock.run_for(700)

    await page.mouse.down()
    await page.mouse.up()

    await expect(page.locator(".turn")).not_to_have_attribute("aria-busy", "true")
    await page.clock.resume()
    await button(page, "Let it ride").click()
    await expect(page.locator("#outcome")).to_be_visible()
    await expect(page.locator(".seat.own .chip")).to_have_count(2)


async def test_chips_bought_in_mid_hand_are_drawn_apart_from_those_in_play(page, harness):
    table_id = await harness.table("holdem-1-2")
    players = [await harness.seat_player(table_id, 100_00, spare_cents=100_00) for _ in range(2)]

    async def first_turn():
        return (await harness.tables.get(table_id)).turns

    [turn] = await eventually(first_turn)
    tables, sitting, _ = next(player for player in players if player[1] == turn.sitting)
    await tables.act(table_id, sitting, turn.decision, actions.raise_to(100_00))
    await tables.buy_chips(table_id, sitting, 100_00)

    for area in ("floor", "terminal"):
        await page.goto(f"/{area}/tables/{table_id}")
        seat = page.locator(".seat", has_text="All-in")
        await expect(seat.locator(".stack")).to_have_text("0.00")
        await expect(seat.locator(".next-hand")).to_have_text("+100.00 next hand")
    shown = await asyncio.to_thread(croupier_says, harness.floor, "pit", "show", table_id)
    [row] = [" ".join(line.split()) for line in shown.splitlines() if "all-in" in line]
    assert " 0.00 100.00 " in row and "100.00 more" in row


def croupier_says(floor, *arguments):
    command = [*CROUPIER, *arguments, "--data", floor.path]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("service", ["console", "dealer"])
async def test_a_live_page_says_so_while_a_service_hangs(page, harness, floor, service):
    table_id = await harness.table("holdem-1-2")
    await sit_down(page, table_id)
    await expect(page.locator(".seat.own .stack")).to_have_text("200.00")
    notice = page.locator("#offline")
    await expect(notice).to_be_hidden()

    with hung(floor, service):
        await expect(notice).to_contain_text("out of date")
        await expect(notice).to_be_visible()

    await expect(notice).to_be_hidden()
    await button(page, "Leave").click()
    await expect(button(page, "Sit down")).to_be_visible()


async def test_heartbeats_keep_a_quiet_tables_page_on_its_first_stream(page, harness):
    await page.add_init_script(
        """
        window.beats = [];
        window.EventSource = class extends EventSource {
            constructor(url) {
                super(url);
                const stream = beats.push(0) - 1;
                this.addEventListener("heartbeat", () => beats[stream]++);
            }
        };
        """
    )
    await page.goto(f"/terminal/tables/{await harness.table('holdem-1-2')}")

    # Three take longer than the page would wait without them.
    await eventually(lambda: page.evaluate("beats.some((count) => count >= 3)"))

    await expect(page.locator("#offline")).to_be_hidden()
