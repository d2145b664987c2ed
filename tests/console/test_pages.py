"""The pages over plain HTTP, on a demo floor."""

import asyncio
import csv
import re

import pytest

from croupier.client import actions
from croupier.client.auditor import Auditor
from croupier.v1 import access_pb2 as roles
from croupier.v1.table_pb2 import TABLE_STATUS_PAUSED
from croupier_console.web.cookies import Cookie
from tests.console.harness import MARKUP, PASSWORD, PIN, Person, unique
from tests.support.commands import croupier
from tests.support.waiting import eventually

CASHIER, SUPERVISOR = roles.ROLE_CASHIER, roles.ROLE_SUPERVISOR
AUDITOR = roles.ROLE_AUDITOR


async def hand_in_play(harness):
    table_id = await harness.table("holdem-1-2")
    players = [await harness.seat_player(table_id) for _ in range(2)]
    await eventually(lambda: turns_at(harness, table_id))
    return table_id, players


async def turns_at(harness, table_id):
    return (await harness.tables.get(table_id)).turns


def cards_in(html):
    return {int(card) for card in re.findall(r'data-card="(\d+)"', html)}


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/floor?page=-1", 400, "page must be a whole number"),
        ("/floor?state=lost", 400, "state must be one of"),
        ("/floor/tables/nowhere", 404, "no such table"),
        ("/floor/tables/a%00b", 400, "control character"),
        ("/cage/players/nobody", 404, "No such player"),
        (f"/audit/hands/holdem-1-2/{'9' * 30}", 400, "hand must be a whole number"),
        ("/audit/hands/holdem-1-2/999999", 404, "no such hand"),
        ("/audit?from=soon", 400, "from must be a time"),
        ("/audit?until=9999-12-31T23:59", 400, "until must be a time"),
        ("/audit?size=lots", 400, "not an amount"),
        ("/audit?hand=3", 400, "needs a table"),
        ("/audit/report?first=never", 400, "never"),
        ("/audit/report/secrets.csv", 404, "no such page"),
    ],
)
async def test_bad_input_gets_its_cause(harness, path, status, cause):
    response = await (await harness.person(SUPERVISOR)).get(path)
    assert (response.status_code, cause in response.text) == (status, True), response.text


async def test_the_same_cash_form_sent_at_once_pays_once_with_one_receipt(harness):
    player, cashier = await harness.account(), await harness.person(CASHIER)
    path = f"/cage/players/{player.player_id}"
    await cashier.submit(path, "/deposit", amount="1 250,50")
    action, hidden = await cashier.form(path, "/pay-out")

    sent = [cashier.post(action, data=hidden | {"amount": "50.50"}) for _ in range(3)]
    responses = await asyncio.gather(*sent)

    assert len({response.url for response in responses}) == 1
    assert 'id="receipt"' in responses[0].text
    assert (await harness.wallet.balance(player.player_id)).available_cents == 1_200_00
    assert "that much" in await cashier.submit(path, "/pay-out", 409, amount="1200.01")


async def test_the_cage_opens_finds_limits_and_excludes_a_player(harness):
    cashier, name = await harness.person(CASHIER), unique("Kamzík")
    pins = {"pin": PIN, "pin_again": PIN}
    await cashier.submit("/cage", "/players", name=name, birth_date="1980-02-28", **pins)
    path = (await cashier.get("/cage", params={"find": name.upper()})).url.path

    await cashier.submit(path, "/limit", kind="deposit", period="day", most="100")
    assert "0 min of 1 h 30 min" in await cashier.submit(
        path, "/limit", kind="time", period="week", most="90"
    )
    assert "limit" in await cashier.submit(path, "/deposit", 409, amount="100.01")
    assert "Ends on" in await cashier.submit(path, "/remove-limit", kind="deposit", period="day")
    assert "PIN is changed" in await cashier.submit(
        path, "/pin", pin="90817263", pin_again="90817263"
    )
    assert "Self-excluded until" in await cashier.submit(path, "/exclude", days="30")
    assert "self-excluded" in await cashier.submit(path, "/deposit", 409, amount="1")


async def test_a_void_needs_another_supervisor_to_sign_on_the_spot(harness):
    (table_id, _), supervisor = await hand_in_play(harness), await harness.person()
    first, second = await harness.staff(SUPERVISOR), await harness.staff(SUPERVISOR)
    await supervisor.submit("/sign-in", "/sign-in", username=first, password=PASSWORD)

    async def void(status, approver, password=PASSWORD):
        signed = {"approver": approver, "approver_password": password}
        path = f"/floor/tables/{table_id}"
        return await supervisor.submit(path, "/void", status, hand="1", reason="misdeal", **signed)

    assert "Another supervisor must approve" in await void(403, "")
    assert "nobody approves their own act" in await void(403, first)
    assert "details are wrong" in await void(403, second, "not the password")
    assert "every stake is returned" in await void(200, second)
    view = (await harness.tables.get(table_id)).view
    assert (view.status, view.HasField("holdem")) == (TABLE_STATUS_PAUSED, False)


async def test_a_stand_in_signs_for_a_visitor(harness):
    path = f"/cage/players/{(await harness.account()).player_id}"
    page = await (await harness.visitor()).submit(path, "/adjust", amount="+5", reason="goodwill")
    assert "<dt>Approved by</dt><dd>stand-in</dd>" in page


async def test_a_credit_on_top_of_what_the_house_covered_needs_its_box_ticked(harness):
    player_id, visitor = (await harness.account()).player_id, await harness.visitor()
    path, deposit = f"/cage/players/{player_id}", await harness.cage.deposit(player_id, 30_00)
    await harness.cage.pay_out(player_id, 30_00)
    await visitor.submit(f"{path}?receipt={deposit.number}", "/reverse", reason="Wrong card")
    assert "have had 30.00" in await visitor.submit(path, "/adjust", 409, amount="50", reason="Win")
    await visitor.submit(path, "/adjust", amount="20", reason="Win", on_top="on")
    assert (await harness.wallet.balance(player_id)).total_cents == 20_00


async def test_the_pit_changes_and_copies_a_table_and_removes_a_player(harness):
    table_id, supervisor = await harness.table("holdem-1-2"), await harness.person(SUPERVISOR)
    path, copy_id = f"/floor/tables/{table_id}", unique("copy")
    _, sitting, _ = await harness.seat_player(table_id)

    assert "Seats: type a whole" in await supervisor.submit(path, "/settings", 400, seats="four")
    await supervisor.submit(path, "/settings", seats="4", name="Back room")
    await supervisor.submit(path, "/remove", sitting=sitting, reason="asleep")
    await supervisor.submit(path, "/copy", table_id=copy_id, seats="2")
    await supervisor.submit(f"/floor/tables/{copy_id}", "/status", order="close")

    view, copy = [(await harness.tables.get(each)).view for each in (table_id, copy_id)]
    assert (view.settings.seats, list(view.sittings)) == (4, [])
    assert (copy.settings.name, copy.settings.seats) == ("Back room", 2)
    assert copy_id in await supervisor.read(f"/floor?state=closed&find={copy_id}&game=holdem")
    assert "No table matches" in await supervisor.read(f"/floor?state=occupied&find={copy_id}")


async def test_hidden_cards_reach_only_their_player_and_then_an_auditor_with_a_reason(harness):
    table_id, players = await hand_in_play(harness)
    own = [set((await tables.get(table_id)).own[0].cards) for tables, _, _ in players]
    player, auditor = await harness.person(), await harness.person(AUDITOR)
    player.carry(harness.floor.keys, players[0][2], Cookie.PLAYER)

    async with player.watching(f"/terminal/tables/{table_id}/live") as frames:
        assert cards_in(await anext(frames)) == own[0]
    async with auditor.watching(f"/floor/tables/{table_id}/live") as frames:
        assert cards_in(await anext(frames)) == set()

    [turn] = await turns_at(harness, table_id)
    tables = next(tables for tables, sitting, _ in players if sitting == turn.sitting)
    await tables.act(table_id, turn.sitting, turn.decision, actions.FOLD)
    path = f"/audit/hands/{table_id}/1"
    assert cards_in(await player.read(f"/terminal/hands/{table_id}/1")) == own[0]
    assert cards_in(await auditor.read(path)) == set()
    assert cards_in(await auditor.submit(path, path, reason="a dispute")) == own[0] | own[1]

    async with harness.floor.connect("auditor", harness.floor.token(AUDITOR)) as connection:
        await Auditor(connection).caught_up()
    assert path in await auditor.read(f"/audit?table={table_id}&from=2020-01-01T00:00")
    assert path not in await auditor.read(f"/audit?table={table_id}&size=500")
    assert f"/terminal/hands/{table_id}/1" in await player.read("/terminal/hands")
    assert "Actual against expected return" in await auditor.read("/audit/report")
    assert "a dispute" in await auditor.read("/audit/report/significant_events.csv")
    sheet = csv.DictReader((await auditor.read("/audit/report/tables.csv"))[1:].splitlines())
    assert [(r["hands"], r["drop"]) for r in sheet if r["table_id"] == table_id] == [
        ("1", "400.00")
    ]


async def test_a_demo_floors_report_says_that_it_counts_play_money(harness):
    assert "Deposits and play money" in await (await harness.person(AUDITOR)).read("/audit/report")
    told = await asyncio.to_thread(croupier, "report", "day", data=harness.floor.path)
    assert "deposits include play money" in told.stderr


async def test_markup_in_a_name_is_escaped_in_pages_and_live_updates(harness):
    table_id, visitor = (
        await harness.table("grand-prix-1", f"name={MARKUP}"),
        await harness.visitor(),
    )
    table = f"/terminal/tables/{table_id}"
    for path in (table, f"{table}/rules", f"/floor/tables/{table_id}"):
        assert "<img src=x" not in (await visitor.get(path)).text
        assert MARKUP in await visitor.read(path)
    async with visitor.watching(f"{table}/live") as frames:
        assert "&lt;img src=x" in await anext(frames)


async def test_a_full_table_offers_its_waiting_list(harness):
    # Stakes of its own, since any table of the same stakes could call the visitor.
    table_id = await harness.table("holdem-1-2", "seats=2", "small_blind=0.25")
    visitor = await harness.visitor()
    for _ in range(2):
        await harness.seat_player(table_id)
    path = f"/terminal/tables/{table_id}"
    assert "Join the waiting list" in await visitor.read(path)
    assert "You are on the waiting list" in await visitor.submit(path, "/sit")


async def test_metrics_name_a_page_by_its_pattern(harness):
    await (await harness.person(CASHIER)).read("/floor/tables/holdem-1-2")
    async with Person(f"http://{harness.floor.metrics_address('console')}") as prometheus:
        metrics = await prometheus.read("/metrics")
    assert 'croupier_console_requests_total{page="GET /floor/tables/{table}"' in metrics
    assert "holdem-1-2" not in metrics
