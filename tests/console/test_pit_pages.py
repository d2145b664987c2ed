"""The pit's and the audit's pages in Chromium, used as supervisors and auditors use them."""

import codecs
import re

import pytest
from playwright.async_api import expect

from croupier.client.waiting_lists import WaitingLists
from croupier.seeds import change_settings
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_SUPERVISOR
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING
from tests.console.chromium import (
    button,
    harness_in_the_browsers_loop,  # noqa: F401
    needs_chromium,
)
from tests.console.harness import MARKUP, PASSWORD, unique
from tests.console.pit_browser import Regular, audited, fold_a_hand, seated, unfold

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="module")]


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


async def test_a_terminal_is_fixed_to_a_seat_and_freed(page, harness):
    terminal_id = (await harness.identity.add_terminal(name := unique("Kiosk"))).terminal_id
    await page.goto("/floor")
    await page.get_by_role("link", name="Terminals").click()
    row = page.locator(".case", has_text=name)

    async def fix(table, seat, outcome):
        await row.get_by_label("Table id").fill(table)
        await row.get_by_label("Seat").fill(seat)
        await button(row, "Save").click()
        await expect(page.locator("main")).to_contain_text(outcome)
        [terminal] = [t for t in await harness.identity.terminals() if t.terminal_id == terminal_id]
        return terminal.fixed_table, terminal.fixed_seat

    assert await fix("nowhere", "", "no such table") == ("", 0)
    assert await fix("holdem-1-2", "10", "no such seat") == ("", 0)
    assert await fix("holdem-1-2", "3", "terminal is fixed") == ("holdem-1-2", 3)
    assert await fix("", "", "at any table") == ("", 0)


async def test_table_search_ignores_accents_and_finds_closed_tables(page, harness):
    table_id, model = unique("closed"), (await harness.tables.get("holdem-1-2")).view.settings
    await harness.pit.open_table(table_id, change_settings(model, ["name=Salón Kráľov"]))
    await harness.pit.set_status(table_id, TABLE_STATUS_CLOSING)
    await page.goto("/floor")
    await page.get_by_label("Find a table").fill("kralov SALON")
    await page.keyboard.press("Enter")
    await expect(page.locator(".tile")).to_have_text([re.compile(f"{table_id}.*Closed", re.DOTALL)])


async def test_hands_are_found_by_name_or_card_and_a_mistake_keeps_the_form(page, harness):
    table_id = await harness.table("holdem-1-2")
    players = await seated(harness, table_id, "Žofia Dvořák", "Petr Dvořák")
    await fold_a_hand(harness, table_id, players)
    await audited(harness)
    await page.goto("/audit")

    async def find(**typed):
        for name, text in typed.items():
            await page.locator(f".filter-grid [name={name}]").fill(text)
        async with page.expect_navigation():
            await button(page, "Find").click()

    await find(player="dvorak")
    await page.locator("#namesakes").get_by_role("link", name=players[0].name).click()
    await expect(page.locator("#hands")).to_contain_text(f"{table_id} #1")
    await find(player=players[1].card, size="lots")
    await expect(page.get_by_role("alert")).to_contain_text("not an amount")
    await find(size="1")
    await expect(page.locator("main")).to_contain_text(f"Hands of {players[1].name}")
    await find(table=table_id, hand="7")
    await expect(page.get_by_role("alert")).to_contain_text("no such hand")
    await find(hand="1")
    await expect(
        page.locator("#dealt-in").get_by_role("link", name=players[0].name)
    ).to_be_visible()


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


async def test_the_reports_events_hide_the_routine_and_are_filtered_and_paged(page, harness):
    table_id = await harness.table("grand-prix-1")
    [player] = await seated(harness, table_id, "Éva Šťastná")
    await harness.pit.remove_player(table_id, player.sitting, "trop bruyante")
    settings = (await harness.tables.get(table_id)).view.settings
    for number in range(50):
        await harness.pit.change_settings(table_id, change_settings(settings, [f"name=N{number}"]))
    await audited(harness)
    await page.goto(f"/audit/report?about={table_id}")
    events = page.locator("#significant_events")
    rows = events.locator("tbody tr")

    await expect(rows).to_have_count(50)
    await events.get_by_role("link", name="Older").click()
    await expect(rows).to_have_text([re.compile("trop bruyante")])
    await events.get_by_role("link", name="Show 1 routine event too").click()
    await events.get_by_label("Kind").select_option("Table opened")
    await button(events, "Filter").click()
    await expect(rows).to_have_text([re.compile("Table opened")])
    await events.get_by_label("Kind").select_option("Any kind")
    await events.get_by_label("Table id, or player").fill(player.card)
    await button(events, "Filter").click()
    await expect(rows.get_by_role("link", name=player.name)).to_be_visible()

    sheet = await (await page.request.get("/audit/report/significant_events.csv")).body()
    assert sheet.startswith(codecs.BOM_UTF8) and player.name.encode() in sheet

    await page.get_by_label("Last day").fill("2001-01-01")
    await button(page, "Show").click()
    await expect(page.get_by_role("alert")).to_contain_text("the last day is the first")
    await expect(page.get_by_label("Last day")).to_have_value("2001-01-01")


@pytest.mark.parametrize(
    ("language", "change", "mistake", "notice"),
    [
        (
            "fr",
            "Modifier les réglages",
            "Places : la valeur doit aller de 2 à",
            "nouveaux réglages",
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
