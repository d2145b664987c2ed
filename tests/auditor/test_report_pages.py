"""A report is whole, or says that it is not, and goes by the floor's own calendar."""

import asyncio
import csv
import io

import pytest

from croupier.client.report_csv import SHEETS, to_csv
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor import rpc
from croupier_auditor.live import worker_supervisor
from croupier_auditor.queries import reports
from tests.auditor.journal_builder import HOLDEM
from tests.auditor.test_service import DAY, HOUR_MS, as_role, refusal
from tests.support.commands import croupier


async def run(services, *arguments, status=0):
    """On a machine in yet another zone."""
    variables = {
        "CROUPIER_AUDITOR": services.addresses["auditor"],
        "CROUPIER_TOKEN": services.token(ROLE_AUDITOR),
        "CROUPIER_POSTGRES_DSN": services.database.dsn("auditor"),
        "CROUPIER_KEYS": services.keys.folder,
        "CROUPIER_CHECKPOINTS": services.folder / "checkpoints",
        "TZ": "Asia/Tokyo",
    }
    return await asyncio.to_thread(croupier, *arguments, status=status, **variables)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("events", [8, 23])
async def test_every_row_of_both_lists_can_be_reached(builder, services, monkeypatch, events):
    monkeypatch.setattr(reports, "PAGE_NOTES", 4)
    limits = [builder.post(LedgerEvent(player_id="ann", limit_set={})) for _ in range(events)]
    large = [builder.deposit("ann", 1, flagged=True) for _ in range(12)]
    builder.store(services.database)
    await services.start("auditor")
    auditor = as_role(services)
    await auditor.caught_up()

    page = await auditor.report_page(DAY)
    assert (len(page.significant_events), page.cut_short) == (4, True)
    assert rows(to_csv(page, "significant_events"))[0]["day"].startswith("INCOMPLETE")
    assert "INCOMPLETE" not in to_csv(page, "days")
    assert await refusal(auditor.report_page(DAY, page_token="1.2")) == "BAD_FIELD"
    whole = await auditor.report(DAY)
    assert (whole.cut_short, whole.days) == (False, page.days)
    assert [row.entry for row in whole.large_transactions] == [
        f"ledger:{e.position}" for e in large
    ]
    listed = rows((await run(services, "report", "events", "--day", DAY, "--format=csv")).stdout)
    assert [row["entry"] for row in listed if row["kind"] == "limit_set"] == [
        f"ledger:{entry.position}" for entry in limits
    ]


async def test_a_short_total_never_looks_final(builder, services, monkeypatch):
    monkeypatch.setattr(rpc, "_PATIENCE_S", 0.01)
    table = builder.open(HOLDEM).play(2)
    builder.close().store(services.database)
    await services.start("auditor")
    auditor = as_role(services)
    await auditor.caught_up()
    may_go_on, ask = asyncio.Event(), worker_supervisor._ask

    async def held_up(*order):
        await may_go_on.wait()
        return await ask(*order)

    monkeypatch.setattr(worker_supervisor, "_ask", held_up)
    builder.now_ms += 24 * HOUR_MS
    table.play(3)
    builder.store(services.database)

    assert not (await auditor.report(DAY)).behind
    short = await auditor.report("2026-03-08")
    assert (short.behind, short.days[0].hands) == (True, 0)
    assert all("INCOMPLETE" in to_csv(short, sheet) for sheet in SHEETS)
    # The entries are dated long ago, and have only just come.
    assert (await auditor.status()).lag_ms < HOUR_MS
    asking = "report", "day", "--day", "2026-03-08"
    for format in "table", "csv":
        done = await run(services, *asking, "--wait=0", "--format", format, status=1)
        assert "INCOMPLETE" in done.stdout
    may_go_on.set()
    assert rows((await run(services, *asking, "--format=csv")).stdout)[0]["hands"] == "3"


async def test_days_and_times_go_by_the_ledgers_calendar_wherever_they_are_asked(
    builder, services, monkeypatch
):
    monkeypatch.setenv("CROUPIER_TIME_ZONE", "Pacific/Auckland")
    builder.post(LedgerEvent(calendar_set={"time_zone": "America/Montreal", "cut_off": "06:00"}))
    # 03:00 in Montreal, and past the cut-off in UTC.
    builder.now_ms += 19 * HOUR_MS
    table = builder.open(HOLDEM).play(2)
    builder.post(LedgerEvent(player_id="ann", limit_set={"effective_ms": builder.now_ms}))
    later = {"time_zone": "Europe/Bratislava", "cut_off": "04:00", "first_day": "2026-03-08"}
    builder.post(LedgerEvent(calendar_set=later))
    builder.now_ms += 6 * HOUR_MS
    table.play(1)
    builder.post(LedgerEvent(player_id="ann", limit_set={}))
    builder.close().store(services.database)
    assert " 14:00:" in (await run(services, "audit", "verify")).stdout.split(" CET\n")[0]
    await services.start("auditor")
    await as_role(services).caught_up()

    report = await as_role(services).report(DAY, "2026-03-08")
    assert [day.hands for day in report.days] == [2, 1]
    first, second = (
        r for r in rows(to_csv(report, "significant_events")) if r["kind"] == "limit_set"
    )
    assert (first["time"][:16], first["time"][-6:]) == ("2026-03-08 03:00", "-04:00")
    assert first["detail"] == "effective: 2026-03-08 03:00 EDT"
    assert (second["time"][:16], second["time"][-6:]) == ("2026-03-08 14:00", "+01:00")
    span = "--from", "2026-03-08 03:00", "--until", "2026-03-08 03:30"
    assert (await run(services, "audit", "hands", *span)).stdout.count(" EDT ") == 2
