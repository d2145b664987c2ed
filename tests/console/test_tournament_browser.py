"""Tournaments in a real browser."""

import re
from types import SimpleNamespace

import pytest
from playwright.async_api import expect

from croupier.durations import HOUR_MS
from croupier.runtime.wall_clock import now_ms
from croupier.tournament_ids import table_id
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.tournament_pb2 import DEAL_METHOD_ICM
from tests.console.chromium import (  # noqa: F401
    button,
    harness_in_the_browsers_loop,
    needs_chromium,
    post_unseen,
)
from tests.console.harness import PASSWORD, unique
from tests.console.pit_browser import unfold
from tests.console.players import arrive, tables_of
from tests.console.tournament_event import Event
from tests.support.waiting import eventually
from tests.tournaments.room import level

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]

FOLD = "document.querySelector('.turn [value=fold]')?.click()"
REBUYS = {"rebuy_level": 1, "rebuy_cents": 50_00, "rebuy_chips": 1_000_000, "rebuy_ms": 600_000}


async def confirm(page, name, price):
    await button(page, name).click()
    await expect(page.locator("dialog .amount")).to_have_text(price)
    await button(page, "Confirm").click()


async def register(page, event):
    await page.goto(event.path)
    await confirm(page, "Register", "110.00")
    await expect(page.locator(".own-part")).to_contain_text("You are registered")


async def sit_heads_up(page, event):
    """Starts the event, drawing no page but its table. Gives the player and their rival."""
    player = await arrive(page, event.harness)
    await post_unseen(page, event.path, f"{event.path}/register")
    [rival] = await event.enter("Ann")

    async def tables():
        return (await event.view()).tables

    [number] = await eventually(tables)
    await page.goto(f"/terminal/tables/{table_id(event.id, number)}")
    return player, rival


async def available_cents(harness, player):
    await harness.wallet.books(catch_up=True)
    return (await harness.wallet.balance(player.player_id)).available_cents


async def play_for(event, player, page):
    """Lets the event play the browser's player too, whose page goes on following."""
    standing = await event.standing_of(player.player_id)
    event.rivals[standing.entry] = SimpleNamespace(tables=await tables_of(page, event.harness))


async def lose_every_chip(event, player, rivals):
    """The rivals rebuy far more chips than the player has, and everyone goes all-in."""

    async def is_bust():
        for rival in rivals:
            if (await event.standing_of(rival.id)).chips <= 1_000:
                await event.as_player(rival).rebuy(event.id)
        await event.play()
        return not (await event.standing_of(player.player_id)).chips

    await eventually(is_bust)


async def test_a_player_registers_is_seated_follows_a_move_and_is_told_their_prize(page, harness):
    event = await Event.announce(harness, max_entries=4, seats=3)
    player = await arrive(page, harness)
    await page.goto("/terminal")
    await expect(page.locator(".event").first).to_be_visible()
    await page.goto(event.path)
    await button(page, "Register").click()
    await button(page, "Go back").click()
    assert await available_cents(harness, player) == 2_000_00
    await register(page, event)
    await page.goto("/terminal/hands")
    await expect(page.locator("#calls")).to_contain_text("Starts when full: 1 of 4")

    await event.enter("Ann", "Bob", "Cy")
    await page.wait_for_url(re.compile(f"/tables/{event.id}_[12]$"))
    await expect(page.locator("#rank")).to_have_text("Rank 1 of 4")
    await expect(page.locator(".seat.own .stack")).to_have_text(re.compile(r"^99[05]$"))
    for name in ("Leave", "Sit down"):
        await expect(button(page, name)).to_have_count(0)
    await expect(page.get_by_text("Add chips")).to_be_hidden()

    async def disqualify_a_rival():
        rival = next(
            each for each in await event.standings() if each.entry in event.rivals and each.rank
        )
        await event.pit.disqualify(event.id, rival.player_id, "a test")

        async def has_left():
            await event.play(folding=event.rivals)
            await page.evaluate(FOLD)
            return not (await event.standing_of(rival.player_id)).rank

        await eventually(has_left)

    # The final table is drawn again, at a table of its own.
    await disqualify_a_rival()
    await page.wait_for_url(re.compile(f"/tables/{event.id}_3"))
    await expect(page.locator("#rank")).to_contain_text("of 3")
    await disqualify_a_rival()
    await disqualify_a_rival()
    await expect(page.locator("#result")).to_contain_text("You won the tournament!")
    await expect(page.locator("#result")).to_contain_text("Your prize of 400.00")
    assert await available_cents(harness, player) == 2_290_00


@pytest.mark.parametrize("rebuys", [True, False])
async def test_a_player_with_no_chips_rebuys_or_goes_out(page, harness, rebuys):
    event = await Event.announce(harness, max_entries=2, **REBUYS)
    player, rival = await sit_heads_up(page, event)
    await expect(button(page, "Rebuy")).to_have_text("Rebuy 50.00")
    await play_for(event, player, page)
    await lose_every_chip(event, player, [rival])
    await expect(page.locator("#bust")).to_contain_text("Rebuy, or you are out")
    if rebuys:
        await confirm(page, "Rebuy", "50.00")
        await expect(page.locator(".seat.own .stack")).to_have_text(re.compile("^999,99[05]$"))
        await expect(page.locator("#bust")).to_have_count(0)
    else:
        await button(page, "No, thanks").click()
        await expect(page.locator("#result")).to_contain_text("You finished in place 2 of 2.")
    assert await available_cents(harness, player) == (1_840_00 if rebuys else 1_890_00)


async def test_a_player_takes_the_add_on_in_its_break(page, harness):
    first = level(5, 10)
    first.length_ms, first.break_ms = 100, HOUR_MS
    terms = {"add_on_cents": 30_00, "add_on_chips": 500, "between_hands_ms": 600_000}
    event = await Event.announce(harness, max_entries=2, levels=[first], **REBUYS, **terms)
    player, _ = await sit_heads_up(page, event)

    await confirm(page, "Add-on", "30.00")

    await expect(page.locator(".seat.own .stack")).to_have_text("1,500")
    await expect(button(page, "Add-on")).to_have_count(0)
    assert await available_cents(harness, player) == 1_860_00


@pytest.mark.long
async def test_a_player_who_is_out_enters_again(page, harness):
    player = await arrive(page, harness)
    late = {"starts_ms": now_ms() + 20_000, "min_entries": 2, "late_level": 1, "re_entries": 1}
    event = await Event.announce(harness, max_entries=9, **late, **REBUYS)
    await register(page, event)
    rivals = await event.enter("Ann", "Bob")
    await page.wait_for_url(re.compile("/tables/"), timeout=60_000)
    await play_for(event, player, page)
    await lose_every_chip(event, player, rivals)
    await button(page, "No, thanks").click()
    await page.locator("#result a").click()

    await confirm(page, "Enter again", "110.00")

    await page.wait_for_url(re.compile("/tables/"))
    await expect(page.locator("#rank")).to_have_text("Rank 3 of 3")
    assert await available_cents(harness, player) == 1_780_00


async def test_players_share_the_prizes_by_chips(page, harness):
    event = await Event.announce(harness, max_entries=2, between_hands_ms=600_000)
    player, rival = await sit_heads_up(page, event)

    await page.locator("#propose summary").click()
    await page.get_by_label("Share 200.00").select_option("chips")
    await button(page, "Propose").click()
    await expect(page.locator("#deal")).to_contain_text("By chips")
    await event.as_player(rival).answer_deal(event.id, (await event.view()).deal.offer, agreed=True)
    await button(page, "Agree to 100.00").click()

    await expect(page.locator("#result")).to_contain_text("Your prize of 100.00")
    assert await available_cents(harness, player) == 1_990_00


async def test_players_turn_one_deal_down_and_agree_their_own_figures(page, harness):
    event = await Event.announce(harness, max_entries=2, between_hands_ms=600_000)
    player, rival = await sit_heads_up(page, event)
    await event.as_player(rival).propose_deal(event.id, DEAL_METHOD_ICM)

    async def offer():
        await event.play(folding=event.rivals)
        await page.evaluate(FOLD)
        return (await event.view()).deal.offer

    await eventually(offer)
    await expect(page.locator("#deal")).to_contain_text("By ICM")
    await button(page, "No, play on").click()

    await page.locator("#propose summary").click()
    await page.get_by_label("Share 200.00").select_option("own_figures")
    await page.get_by_label("You", exact=True).fill("120")
    await page.get_by_label(re.compile("^Seat")).fill("70")
    await button(page, "Propose").click()
    await expect(page.locator("#propose .error")).to_contain_text("must add up to 200.00")
    await page.get_by_label(re.compile("^Seat")).fill("80")
    await button(page, "Propose").click()
    await event.as_player(rival).answer_deal(event.id, await eventually(offer), agreed=True)
    await button(page, "Agree to 120.00").click()
    await expect(page.locator("#result")).to_contain_text("Your prize of 120.00")
    assert await available_cents(harness, player) == 2_010_00


async def test_the_pit_creates_pauses_and_cancels_while_the_clock_follows(page, harness):
    series = unique("night")
    await page.goto("/floor/new-tournament")
    typed = {"Name": "Night Owl", "Series": series, "Buy-in": "20", "Most entries": "1"}
    for label, text in typed.items():
        await page.get_by_label(label, exact=True).fill(text)
    await button(page, "Announce").click()
    await expect(page.locator(".error")).to_contain_text("Most entries must be from 2 to 10,000")
    await page.get_by_label("Most entries").fill("3")
    await page.get_by_label("Time to act").fill("10 min")
    await button(page, "Announce").click()
    await page.wait_for_url(re.compile(f"/floor/tournaments/{series}-1"))

    event, clock = Event(harness, f"{series}-1"), await page.context.new_page()
    await clock.goto(f"/clock/{event.id}")
    await expect(clock.locator(".huge")).to_have_text("0 / 3")
    players = await event.enter("Ann", "Bob", "Cy")
    Event(harness, f"{series}-2")  # The series' next event has opened, and is cleaned up too.
    await expect(clock.locator(".face h2")).to_have_text("Level 1")
    await expect(clock.locator(".paid dd")).to_have_text("60.00")
    shown = await clock.locator(".huge").inner_text()
    await expect(clock.locator(".huge")).not_to_have_text(shown)
    await expect(page.locator("#standings")).to_contain_text(players[0].name)
    await button(page, "Pause").click()
    await expect(clock.locator(".state")).to_have_text("Paused")
    await expect(clock.locator("[data-countdown]")).to_have_count(0)

    fold = await unfold(page, "Cancel the tournament")
    await fold.get_by_label("Roll back").check()
    await fold.get_by_label("Reason").fill("a power cut")
    await fold.get_by_label("Their username").fill(await harness.staff(ROLE_SUPERVISOR))
    await fold.get_by_label("Their password").fill(PASSWORD)
    await button(page, "Cancel the tournament").click()
    await expect(clock.locator(".face")).to_contain_text("everything is refunded")
    await harness.wallet.books(catch_up=True)
    balances = [(await harness.wallet.balance(each.id)).available_cents for each in players]
    assert balances == [5_000_00] * 3
