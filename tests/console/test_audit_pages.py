"""The audit's pages, over a journal that `JournalBuilder` writes."""

import os
import re
import signal

import pytest

from croupier.client.auditor import Auditor
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor import rpc
from croupier_auditor.live import worker_supervisor
from tests.auditor.conftest import builder  # noqa: F401
from tests.auditor.journal_builder import HOLDEM
from tests.auditor.test_service import DAY, worker_pids
from tests.console.harness import Person

REPORT = f"/audit/report?first={DAY}"


@pytest.fixture
def journal(builder):  # noqa: F811
    return builder


@pytest.fixture
async def open_audit(services, journal):
    """Gives a demo's visitor, for whom a stand-in signs, once the auditor has caught up."""
    token, host = services.token(ROLE_SUPERVISOR, "visitor-1"), await services.start("console")
    async with Person(f"http://{host.settings.http}/") as person:
        person.carry(services.keys, token)

        async def open_audit():
            journal.store(services.database)
            await services.start("auditor")
            await Auditor(services.connect("auditor", token)).caught_up()
            return person

        yield open_audit


async def test_times_are_shown_and_typed_in_the_floors_zone(journal, open_audit):
    journal.post(LedgerEvent(calendar_set={"time_zone": "America/Montreal", "cut_off": "06:00"}))
    journal.open(HOLDEM).play(1)
    person = await open_audit()

    assert f"{DAY} 07:00:" in await person.read(f"/audit/hands/{HOLDEM}/1")
    found = await person.read(f"/audit?from={DAY}T07:00&until={DAY}T08:00")
    assert f"{HOLDEM} #1" in found and "America/Montreal" in found
    assert "No finished hand" in await person.read(f"/audit?from={DAY}T12:00")


@pytest.mark.plain_starts
async def test_the_report_and_its_csv_say_when_the_auditor_is_behind(
    services, journal, open_audit, monkeypatch
):
    monkeypatch.setattr(worker_supervisor, "STARVED_S", 1_000)
    monkeypatch.setattr(rpc, "_PATIENCE_S", 0.2)
    table = journal.open(HOLDEM).play(1)
    person = await open_audit()
    assert "Incomplete" not in await person.read(REPORT)

    [worker] = worker_pids()
    os.kill(worker, signal.SIGSTOP)
    try:
        table.play(2)
        journal.store(services.database)
        page, sheet = await person.read(REPORT), await person.get(REPORT.replace("?", "/days.csv?"))
        hands = await person.read("/audit")
    finally:
        os.kill(worker, signal.SIGCONT)

    assert "Incomplete" in page and "may be missing" in hands
    assert "INCOMPLETE" in sheet.text and "-incomplete" in sheet.headers["content-disposition"]


async def test_every_row_of_a_long_sheet_can_be_reached(journal, open_audit):
    for number in range(120):
        journal.deposit(f"big-{number}", 10**6, flagged=True)
    person = await open_audit()

    rows, path = [], REPORT
    while path:
        page = await person.read(path)
        rows = re.findall(r"<bdi>big-(\d+)", page.partition('id="large_transactions"')[2]) + rows
        earlier = re.search(r'href="([^"#]+)#large_transactions">Earlier', page)
        path = earlier and f"/audit/report{earlier[1]}"

    assert rows == [str(number) for number in range(120)]


async def test_two_people_acknowledge_a_finding(journal, open_audit):
    table = journal.open(HOLDEM)
    table.begin()
    table.void(approver_id="staff:one")
    person = await open_audit()
    ticks = dict.fromkeys(re.findall(r'name="(finding-\w+)"', await person.read("/audit")), "on")
    assert ticks

    assert "tick the findings" in await person.submit("/audit", "/acknowledge", 400, reason="x")
    page = await person.submit("/audit", "/acknowledge", reason="a drill", **ticks)

    assert "No open finding" in page
    assert "visitor-1 and stand-in</td><td>a drill" in page


async def test_players_totals_and_shared_hands(journal, open_audit):
    table, other = journal.open(HOLDEM).play(2), journal.open(HOLDEM, "other").play(1)
    journal.now_ms += 24 * 3_600_000
    table.play(3)
    person, first = await open_audit(), f"{table.id}-0"

    everyone = await person.read("/audit/players?all=time")
    assert re.search(rf"{first}</bdi></a></td>\s*<td[^>]*>[\d.]+</td>\s*<td[^>]*>5<", everyone)
    alone = await person.read(f"/audit/players?all=time&player={first}")
    assert re.findall(r"<tr><td>([\d-]+)</td>", alone) == ["2026-03-08", DAY]
    assert f"{other.id}-0" in everyone and f"{other.id}-0" not in alone
    period = f"first={DAY}&last=2026-03-08&total=on"
    sheet = await person.read(f"/audit/report/tables.csv?{period}")
    assert sheet.splitlines()[1].startswith(f"{DAY}/2026-03-08,{HOLDEM},holdem,5,")
    assert f"{DAY}/2026-03-08" in await person.read(f"/audit/report?{period}")

    assert f"{HOLDEM} #5" in await person.read(f"/audit?player={first}&with={table.id}-1")
    assert f"{HOLDEM} #5" not in await person.read(f"/audit?player={first}&with={other.id}-1")
    assert (await person.get(f"/audit?player={first}&player={other.id}-1")).status_code == 400
