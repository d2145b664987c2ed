"""The past: hands found and replayed, and the day's report."""

import asyncio
from urllib.parse import quote

from starlette.responses import Response

from croupier.client.report_csv import SHEETS, calendar_of, to_csv
from croupier.refusals import CallReason, Refused
from croupier.v1.reports_pb2 import Report
from croupier_console.data.charts import ReturnAxis
from croupier_console.reasons import ConsoleReason
from croupier_console.table_view.replay import scenes_of
from croupier_console.web.cookies import Cookie
from croupier_console.web.fields import whole_number
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

HANDS_A_PAGE = 25
_ROWS_A_PAGE = 50
_FINDING = "finding-"


@pages.get("/audit", "GetReport")
async def find_hands(visit: RequestContext) -> Response:
    fields = visit.fields
    table_id = fields.text("table").lower()
    if hand := fields.number("hand"):
        if not table_id:
            raise Refused(CallReason.BAD_FIELD, "a hand's number needs a table")
        return visit.go(f"/audit/hands/{quote(table_id, safe='')}/{hand}")
    calendar = await visit.auditor.calendar()
    found = await visit.auditor.find_hands(
        table_id=table_id,
        player_id=fields.text("player"),
        from_ms=fields.moment_ms("from", calendar),
        until_ms=fields.moment_ms("until", calendar),
        min_size_cents=fields.money("size") if fields.text("size") else 0,
        page_size=HANDS_A_PAGE,
        page_token=fields.text("after"),
    )
    return visit.page(
        "audit/hands.html", found=found, audit=await visit.auditor.status(), calendar=calendar
    )


@pages.post("/audit/acknowledge", "AcknowledgeFindings")
async def acknowledge(visit: RequestContext) -> Response:
    names, reason = visit.fields.names(), visit.fields.text("reason")
    ticked = [name.removeprefix(_FINDING) for name in names if name.startswith(_FINDING)]
    if not ticked:
        raise Refused(CallReason.BAD_FIELD, "tick the findings that have been looked into")
    async with visit.second_person() as approver:
        await visit.auditor.acknowledge(ticked, reason, approver, request_id=visit.request_id)
    visit.console.lookout.forget()
    return visit.go("/audit", done="acknowledged")


@pages.get("/audit/hands/{table}/{hand}", "GetReport")
async def hand(visit: RequestContext) -> Response:
    return await replay(visit, "audit/hand.html")


@pages.post("/audit/hands/{table}/{hand}", "GetReport")
async def reveal(visit: RequestContext) -> Response:
    return await replay(visit, "audit/hand.html", reveal=True)


async def replay(visit: RequestContext, template: str, *, reveal: bool = False) -> Response:
    """Every step is on the one page, so that a look at hidden cards is recorded once."""
    hand = await visit.auditor.hand(
        visit.path("table"),
        whole_number("hand", visit.path("hand")),
        reveal=reveal,
        reason=visit.fields.text("reason"),
    )
    scenes = scenes_of(hand, visit.words, visit.caller.subject)
    calendar = await visit.auditor.calendar()
    # A long hand would hold up every live table.
    return await asyncio.to_thread(
        visit.page, template, hand=hand, scenes=scenes, revealed=reveal, calendar=calendar
    )


@pages.get("/audit/report", "GetReport")
async def report(visit: RequestContext) -> Response:
    report = await _report(visit)
    # The first page of a sheet has its latest rows.
    sheets = {
        name: Page(getattr(report, name)[::-1], visit.fields.number(name), _ROWS_A_PAGE)
        for name in SHEETS
    }
    return visit.page(
        "audit/report.html",
        sheets=sheets,
        report=report,
        axis=ReturnAxis.around(report.returns),
        calendar=calendar_of(report),
    )


@pages.get("/audit/report/{sheet}.csv", "GetReport")
async def report_sheet(visit: RequestContext) -> Response:
    if (sheet := visit.path("sheet")) not in SHEETS:
        raise Refused(ConsoleReason.NOT_FOUND)
    report = await _report(visit)
    mark = "-incomplete" if report.behind else ""
    name = f"croupier-{sheet}-{report.first_day}-to-{report.last_day}{mark}.csv"
    return Response(
        await asyncio.to_thread(to_csv, report, sheet),
        media_type="text/csv",
        headers={"content-disposition": f'attachment; filename="{name}"'},
    )


async def _report(visit: RequestContext) -> Report:
    return await visit.auditor.report(visit.fields.text("first"), visit.fields.text("last"))
