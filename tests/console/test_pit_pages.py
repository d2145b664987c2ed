"""The pit's and the audit's pages in Chromium, used as supervisors and auditors use them."""

import re

import pytest
from playwright.async_api import expect

from croupier.client.waiting_lists import WaitingLists
from croupier.seeds import change_settings
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_SUPERVISOR
from tests.console.chromium import (
    button,
    harness_in_the_browsers_loop,  # noqa: F401
    needs_chromium,
)
from tests.console.harness import MARKUP, PASSWORD, unique
from tests.console.pit_browser import Regular, audited, fold_a_hand, seated, unfold

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


async def sign_in(page, username):
    await page.get_by_label("Username").fill(username)
    await page.get_by_label("Password").fill(PASSWORD)
    await page.keyboard.press("Enter")


async def test_the_table_page_follows_its_players_hand_and_settings(page, harness):
    table_id = await harness.table("holdem-1-2", "between_hands=0")
    await page.goto(f"/floor/tables/{table_id}")
    players = await seated(harness, table_id, "Zoë Kráľová", MARKUP)

    for player in players:
        link = page.locator("#players").get_by_role("link", name=player.name)
        await expect(link).to_have_attribute("href", re.compile(player.id.split(":")[-1]))
    await expect(page.locator(".felt")).to_contain_text("Zoë")
    await expect(page.locator("#void-hand input")).to_have_value("1")

    settings = (await harness.tables.get(table_id)).view.settings
    await harness.pit.change_settings(table_id, change_settings(settings, ["rake=2.5%"]))
    await expect(page.locator("#settings")).to_contain_text("from the next hand")
    await expect(page.locator("#changed-settings [name=rake]")).to_have_value("2.5%")

    void = await unfold(page, "Void the hand")
    await void.get_by_label("Reason").fill("misdeal")
    await fold_a_hand(harness, table_id, players)
    await expect(page.locator("#table .heading")).to_contain_text("Hand 2")
    await expect(page.locator("#void-hand input")).to_have_value("1")


async def test_remove_stays_on_the_chosen_player_when_another_leaves(page, harness):
    table_id = await harness.table("grand-prix-1")
    first, chosen, last = await seated(harness, table_id, "Ann", "Bo", "Cy")
    await page.goto(f"/floor/tables/{table_id}")
    remove = await unfold(page, "Remove a player")
    await remove.get_by_label("Player").select_option(label=f"Seat 2 · {chosen.name}")
    await remove.get_by_label("Reason").fill("asleep")

    await first.tables.leave(table_id, first.sitting)
    await expect(page.locator("#players")).not_to_contain_text(first.name)
    await button(remove, "Remove").click()

    await expect(page.get_by_role("status")).to_contain_text("cashed out")
    staying = [
        each for each in (await harness.tables.get(table_id)).view.sittings if not each.leaving
    ]
    assert [each.sitting for each in staying] == [last.sitting]


async def test_settings_are_a_form_that_names_a_mistake_and_keeps_the_rest(page, harness):
    table_id = await harness.table("grand-prix-5")
    await page.goto(f"/floor/tables/{table_id}")
    form = await unfold(page, "Change the settings")
    await form.get_by_label("Time to act").fill("soon")
    await form.locator("[name='pays.royal_flush']").fill("500")
    await form.get_by_label("Three-card bonus").select_option("No")
    await expect(form.locator("[name='three_card_bonus.min_bet']")).to_be_hidden()

    for typed, mistake in [("soon", ": type a time"), ("2 h", " must be from 100 ms to 1 h")]:
        await form.get_by_label("Time to act").fill(typed)
        await button(form, "Change from").click()
        await expect(form.get_by_role("alert")).to_contain_text("Time to act" + mistake)
    await form.get_by_label("Time to act").fill("20 s")
    await button(form, "Change from").click()

    await expect(page.get_by_role("status")).to_contain_text("new settings")
    settings = (await harness.tables.get(table_id)).view.settings
    assert (settings.action_ms, settings.grand_prix.pays[:2]) == (20_000, [500, 200])
    assert not settings.grand_prix.HasField("three_card_bonus")


async def test_a_player_is_moved_with_their_stack(page, harness):
    here, there = await harness.table("holdem-1-2"), await harness.table("holdem-1-2")
    [player] = await seated(harness, here, "Mover")
    await page.goto(f"/floor/tables/{here}")
    move = await unfold(page, "Move a player")
    await expect(move.locator("#move-to")).not_to_contain_text("holdem-micro")
    await move.get_by_label("Player").select_option(str(player.sitting))
    await move.locator("[name=to]").select_option(there)
    await button(move, "Move with").click()
    await expect(page.get_by_role("status")).to_contain_text("moves with their stack")

    await page.goto(f"/floor/tables/{there}")
    await expect(page.locator("#players tr")).to_contain_text(
        re.compile(f"{player.name}\\s+123.00")
    )


async def test_a_list_that_would_fill_a_table_is_marked_and_leads_to_opening_one(page, harness):
    table_id, copy_id = await harness.table("holdem-1-2", "seats=2", "big_blind=3"), unique("copy")
    await seated(harness, table_id, "Ann", "Bo")
    await page.goto("/floor")
    for name, marks in (("First", 0), ("Second", 1)):
        waiter = await Regular.called(harness, name)
        async with harness.floor.connect("wallet", waiter.token) as connection:
            await WaitingLists(connection).join(table_id)
        panel = page.locator("#lists section", has=page.get_by_role("link", name=waiter.name))
        await expect(panel).to_be_visible()
        await expect(panel.locator(".badge")).to_have_count(marks)

    await panel.get_by_role("link", name="Open another table").click()
    await page.get_by_label("New table's id").fill(copy_id)
    await button(page, "Open the table").click()

    await expect(page.locator("#players")).to_contain_text(f"{waiter.name} Called from the list")


async def test_sign_in_returns_to_the_hand_and_back_works_after_a_reveal(page, harness):
    table_id = await harness.table("holdem-1-2")
    await fold_a_hand(harness, table_id, await seated(harness, table_id, "Ann", "Bo"))
    await audited(harness)
    await page.context.clear_cookies()
    await page.goto(f"/audit?table={table_id}")
    await sign_in(page, await harness.staff(ROLE_AUDITOR))
    await expect(page.get_by_label("Table id")).to_have_value(table_id)

    await page.get_by_role("link", name=f"{table_id} #1").click()
    await page.get_by_text("Show hidden cards").click()
    await page.get_by_label("Reason").fill("a dispute")
    async with page.expect_navigation():
        await button(page, "Show them").click()
    await expect(page.locator("#dealt-in").get_by_role("img")).to_have_count(4)
    await page.get_by_role("link", name="Report").click()
    await page.go_back()

    await expect(page.get_by_text("Show hidden cards")).to_be_visible()
    await expect(page.locator("#dealt-in").get_by_role("img")).to_have_count(0)


async def test_sign_in_returns_only_to_a_page_of_this_console(harness):
    person, username = await harness.person(), await harness.staff(ROLE_SUPERVISOR)
    action, hidden = await person.form("/sign-in", "/sign-in")
    for back in ("//casino.invalid", "https://casino.invalid", "/\\casino.invalid", "/\t/casino"):
        fields = hidden | {"username": username, "password": PASSWORD, "back": back}
        response = await person.post(action, data=fields, follow_redirects=False)
        assert response.headers["location"] == "/"


@pytest.mark.parametrize(
    ("language", "change", "mistake", "notice"),
    [
        pytest.param(
            "fr",
            "Modifier les réglages",
            "Places : la valeur doit aller de 2 à",
            "nouveaux réglages",
            marks=pytest.mark.long,
        ),
        ("sk", "Zmeniť nastavenia", "Miesta: hodnota musí byť od 2 do", "Nové nastavenia"),
    ],
)
async def test_staff_work_in_their_language_on_a_phone(
    page, harness, language, change, mistake, notice
):
    path = f"/floor/tables/{await harness.table('holdem-1-2')}"
    await page.set_viewport_size({"width": 390, "height": 844})
    await page.goto(path)
    await page.locator(f".languages [value={language}]").tap()
    form = await unfold(page, change)
    for seats, place, text in (("40", form, mistake), ("4", page.locator("main"), notice)):
        await form.locator("[name=seats]").fill(seats)
        await page.keyboard.press("Enter")
        await expect(place).to_contain_text(text)

    for each in (path, "/floor", "/floor/approvals", "/floor/terminals", "/audit", "/audit/report"):
        await page.goto(each)
        await expect(page.locator("html")).to_have_attribute("lang", re.compile(language))
        assert await page.evaluate("document.documentElement.scrollWidth") == 390, each
