"""The pit's and the audit's forms and filters, over plain HTTP."""

import codecs
import re

from croupier.seeds import change_settings
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING
from tests.console.harness import PASSWORD, unique
from tests.console.pit_browser import audited, fold_a_hand, seated
from tests.support.waiting import eventually


async def test_a_terminal_is_fixed_to_a_seat_and_freed(tab, harness):
    terminal_id = (await harness.identity.add_terminal(unique("Kiosk"))).terminal_id
    await tab.goto("/floor")
    await tab.follow("Terminals")
    while terminal_id not in tab.texts("span[@class='id']"):
        await tab.follow("Next")
    row = f"input[@value='{terminal_id}']/../.."

    async def place():
        [terminal] = [t for t in await harness.identity.terminals() if t.terminal_id == terminal_id]
        return terminal.fixed_table, terminal.fixed_seat

    assert "no such table" in await tab.refusal("/fix", row, table="nowhere")
    assert "no such seat" in await tab.refusal("/fix", row, table="holdem-1-2", seat="10")
    assert await place() == ("", 0)
    await tab.send("/fix", row, table="holdem-1-2", seat="3")
    assert "terminal is fixed" in tab.told and await place() == ("holdem-1-2", 3)
    await tab.send("/fix", row, table="", seat="")
    assert "at any table" in tab.told and await place() == ("", 0)


async def test_table_search_ignores_accents_and_finds_closed_tables(tab, harness):
    table_id, model = unique("closed"), (await harness.tables.get("holdem-1-2")).view.settings
    await harness.pit.open_table(table_id, change_settings(model, ["name=Salón Kráľov"]))
    await harness.pit.set_status(table_id, TABLE_STATUS_CLOSING)
    await tab.goto("/floor")
    await tab.send("find", find="kralov SALON")
    tiles = zip(tab.all("a[@class]"), tab.texts("a[@class]"), strict=True)
    [tile] = [text for link, text in tiles if "tile" in link.get("class").split()]
    assert re.search(f"{table_id}.*Closed", tile)


async def test_hands_are_found_by_name_or_card_and_a_mistake_keeps_the_form(tab, harness):
    table_id = await harness.table("holdem-1-2")
    players = await seated(harness, table_id, "Žofia Dvořák", "Petr Dvořák")
    await fold_a_hand(harness, table_id, players)
    await audited(harness)
    await tab.goto("/audit")

    await tab.send("size", player="dvorak")
    await tab.follow(players[0].name, "*[@id='namesakes']")
    assert f"{table_id} #1" in tab.texts("*[@id='hands']//a")
    await tab.send("size", player=players[1].card, size="lots")
    assert "not an amount" in tab.mistake
    await tab.send("size", size="1")
    assert f"Hands of {players[1].name}" in tab.texts("main")[0]
    await tab.send("size", table=table_id, hand="7")
    assert "no such hand" in tab.mistake
    await tab.send("size", hand="1")
    assert players[0].name in tab.texts("*[@id='dealt-in']//a")


async def test_the_reports_events_hide_the_routine_and_are_filtered_and_paged(tab, harness):
    table_id = await harness.table("grand-prix-1")
    [player] = await seated(harness, table_id, "Éva Šťastná")
    await harness.pit.remove_player(table_id, player.sitting, "trop bruyante")
    settings = (await harness.tables.get(table_id)).view.settings
    for number in range(50):
        await harness.pit.change_settings(table_id, change_settings(settings, [f"name=N{number}"]))
    await audited(harness)
    await tab.goto(f"/audit/report?about={table_id}")
    events = "*[@id='significant_events']"
    rows = f"{events}//tbody/tr"

    assert len(tab.all(rows)) == 50
    await tab.follow("Older", events)
    [row] = tab.texts(rows)
    assert "trop bruyante" in row
    await tab.follow("Show 1 routine event too", events)
    await tab.send("kind", events, kind="Table opened")
    [row] = tab.texts(rows)
    assert "Table opened" in row
    await tab.send("kind", events, kind="Any kind", about=player.card)
    assert player.name in tab.texts(f"{rows}//a")

    sheet = (await tab.person.get("/audit/report/significant_events.csv")).content
    assert sheet.startswith(codecs.BOM_UTF8) and player.name.encode() in sheet

    await tab.send("total", last="2001-01-01")
    assert "the last day is the first" in tab.mistake
    assert tab.value("last") == "2001-01-01"


async def test_the_replay_of_a_void_names_its_approver_and_gives_its_reason(tab, harness):
    table_id = await harness.table("holdem-1-2")
    second = await harness.staff(ROLE_SUPERVISOR, "Ivan Kováč")
    await seated(harness, table_id, "Ann", "Bo")

    async def hand_in_play():
        return (await harness.tables.get(table_id)).turns

    await eventually(hand_in_play)
    await tab.goto(f"/floor/tables/{table_id}")
    assert tab.value("hand") == "1"
    signed = {"approver": second, "approver_password": PASSWORD}
    await tab.send("/void", reason="A card was exposed", **signed)
    await audited(harness)

    await tab.goto(f"/audit/hands/{table_id}/1")

    [order] = tab.texts("*[@id='void-order']")
    assert f"Ivan Kováč {second}" in order and "A card was exposed" in order
    assert "The table is now paused" in tab.texts("*[@id='steps']")[0]
