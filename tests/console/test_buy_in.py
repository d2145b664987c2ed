"""The buy-in form offers what will be accepted, and nothing else."""

import pytest
from playwright.async_api import expect

from croupier.client.players import Players
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.ledger_pb2 import LIMIT_KIND_LOSS, LIMIT_PERIOD_DAY
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING, TABLE_STATUS_DRAINING
from tests.console.chromium import (
    button,
    harness_in_the_browsers_loop,  # noqa: F401
    needs_chromium,
)
from tests.console.players import arrive

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


async def expect_range(page, least_cents, most_cents):
    slider = page.locator(".buy-in [type=range]")
    await expect(slider).to_have_attribute("min", str(least_cents))
    await expect(slider).to_have_attribute("max", str(most_cents))


async def test_the_form_follows_the_balance_and_the_loss_limit(page, harness):
    table_id, player = await harness.table("holdem-1-2"), await arrive(page, harness, 39_00)
    await page.goto(f"/terminal/tables/{table_id}")
    await expect(page.locator(".buy-in")).to_contain_text("at least 40.00, and you have 39.00")
    await expect(button(page, "Sit down")).to_have_count(0)

    await harness.cage.deposit(player.player_id, 111_10)
    await page.reload()
    await expect_range(page, 40_00, 150_00)

    # A change of the table has the open page ask again, and the chosen amount stays.
    await page.locator(".buy-in [type=range]").fill("6000")
    await harness.wallet.set_limit(LIMIT_KIND_LOSS, LIMIT_PERIOD_DAY, 75_00, player.player_id)
    await harness.seat_player(table_id)
    await expect_range(page, 40_00, 75_00)
    await expect(page.locator(".buy-in")).to_contain_text("Your loss limit has 75.00 left")
    await button(page, "Sit down with 60.00").click()
    await expect(page.locator(".seat.own")).to_be_visible()
    assert (await harness.wallet.balance(player.player_id)).at_tables_cents == 60_00


async def test_a_returning_player_is_offered_at_least_what_they_left_with(page, harness):
    table_id = await harness.table("holdem-1-2")
    await arrive(page, harness)
    await page.goto(f"/terminal/tables/{table_id}")
    await button(page, "Sit down with 200.00").click()
    await expect(page.locator(".seat.own .stack")).to_have_text("200.00")
    await button(page, "Leave").click()
    await expect(page.locator(".buy-in")).to_contain_text("come back with at least 200.00")
    await expect_range(page, 200_00, 400_00)


async def test_a_banned_player_is_offered_no_seat_and_told_why(page, harness, floor):
    table_id, player = await harness.table("holdem-1-2"), await arrive(page, harness)
    await page.goto(f"/terminal/tables/{table_id}")
    await expect(button(page, "Sit down")).to_be_visible()
    async with floor.connect("wallet", floor.token(ROLE_SUPERVISOR)) as connection:
        await Players(connection).ban(player.player_id, "collusion")
    await expect(page.locator(".buy-in")).to_contain_text("The house has banned you")
    await expect(button(page, "Sit down")).to_have_count(0)


async def test_a_refused_buy_in_takes_no_seat_and_is_explained_in_slovak(harness):
    table_id = await harness.table("holdem-1-2", "max_buy_in=20,000.00")
    visitor = await harness.visitor()
    visitor.headers["accept-language"] = "sk"
    answer = await visitor.submit(f"/terminal/tables/{table_id}", "/sit", 409, cents="1500000")
    assert "K dispozícii máte len 10 000,00." in " ".join(answer.split())
    assert not (await harness.tables.get(table_id)).view.sittings


@pytest.mark.parametrize("status", [TABLE_STATUS_DRAINING, TABLE_STATUS_CLOSING])
async def test_a_table_that_closes_stops_offering_a_seat(page, harness, status):
    table_id = await harness.table("holdem-1-2")
    await harness.seat_player(table_id)
    await page.goto(f"/terminal/tables/{table_id}")
    await expect(button(page, "Sit down")).to_be_visible()
    await harness.pit.set_status(table_id, status)
    await expect(page.locator(".buy-in")).to_have_text("The table is closed or closing.")
    assert "/sit" not in await (await page.request.get(page.url)).text()
