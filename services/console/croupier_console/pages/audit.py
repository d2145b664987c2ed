"""The audit's pages: findings, hands searched for and replayed, and the day's report."""

import asyncio
from urllib.parse import quote

from starlette.responses import Response

from croupier.client.report_csv import SHEETS, calendar_of, to_csv
from croupier.refusals import CallReason, Refused
from croupier.v1.reports_pb2 import Report
from croupier_console.data.charts import ReturnAxis
from croupier_console.fields import whole_number
from croupier_console.reasons import ConsoleReason
from croupier_console.table_view.replay import scenes_of
from croupier_console.web.cookies import Cookie
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

HANDS_A_PAGE = 25
_ROWS_A_PAGE = 50
_FINDING = "finding-"


@pages.get("/audit", "GetReport")
async def find_hands(ctx: RequestContext) -> Response:
    fields = ctx.fields
    table_id = fields.text("table").lower()
    if hand := fields.number("hand"):
        if not table_id:
            raise Refused(CallReason.BAD_FIELD, "a hand's number needs a table")
        return ctx.redirect(f"/audit/hands/{quote(table_id, safe='')}/{hand}")
    calendar = await ctx.auditor.calendar()
    found = await ctx.auditor.find_hands(
        table_id=table_id,
        player_id=fields.text("player"),
        from_ms=fields.moment_ms("from", calendar),
        until_ms=fields.moment_ms("until", calendar),
        min_size_cents=fields.money("size") if fields.text("size") else 0,
        page_size=HANDS_A_PAGE,
        page_token=fields.text("after"),
    )
    return ctx.page(
        "audit/hands.html", found=found, audit=await ctx.auditor.status(), calendar=calendar
    )


@pages.post("/audit/acknowledge", "AcknowledgeFindings")
async def acknowledge(ctx: RequestContext) -> Response:
    names, reason = ctx.fields.names(), ctx.fields.text("reason")
    ticked = [name.removeprefix(_FINDING) for name in names if name.startswith(_FINDING)]
    if not ticked:
        raise Refused(CallReason.BAD_FIELD, "tick the findings that have been looked into")
    async with ctx.second_person() as approver:
        await ctx.auditor.acknowledge(ticked, reason, approver, request_id=ctx.request_id)
    ctx.app.overview_cache.invalidate()
    return ctx.redirect("/audit", done="acknowledged")


@pages.get("/audit/hands/{table}/{hand}", "GetReport")
async def hand(ctx: RequestContext) -> Response:
    return await replay(ctx, "audit/hand.html")


@pages.post("/audit/hands/{table}/{hand}", "GetReport")
async def reveal(ctx: RequestContext) -> Response:
    return await replay(ctx, "audit/hand.html", reveal=True)


async def replay(ctx: RequestContext, template: str, *, reveal: bool = False) -> Response:
    """Draws every step of a hand on one page, so that a reveal of its cards is logged once."""
    hand = await ctx.auditor.hand(
        ctx.path("table"),
        whole_number("hand", ctx.path("hand")),
        reveal=reveal,
        reason=ctx.fields.text("reason"),
    )
    scenes = scenes_of(hand, ctx.translator, ctx.caller.subject)
    calendar = await ctx.auditor.calendar()
    # Renders in a thread, since a long hand would hold up every live page.
    return await asyncio.to_thread(
        ctx.page, template, hand=hand, scenes=scenes, revealed=reveal, calendar=calendar
    )


@pages.get("/audit/report", "GetReport")
async def report(ctx: RequestContext) -> Response:
    report = await _report(ctx)
    # The first page of a sheet has its latest rows.
    sheets = {
        name: Page(getattr(report, name)[::-1], ctx.fields.number(name), _ROWS_A_PAGE)
        for name in SHEETS
    }
    return ctx.page(
        "audit/report.html",
        sheets=sheets,
        report=report,
        axis=ReturnAxis.around(report.returns),
        calendar=calendar_of(report),
    )


@pages.get("/audit/report/{sheet}.csv", "GetReport")
async def report_sheet(ctx: RequestContext) -> Response:
    if (sheet := ctx.path("sheet")) not in SHEETS:
        raise Refused(ConsoleReason.NOT_FOUND)
    report = await _report(ctx)
    mark = "-incomplete" if report.behind else ""
    name = f"croupier-{sheet}-{report.first_day}-to-{report.last_day}{mark}.csv"
    return Response(
        await asyncio.to_thread(to_csv, report, sheet),
        media_type="text/csv",
        headers={"content-disposition": f'attachment; filename="{name}"'},
    )


async def _report(ctx: RequestContext) -> Report:
    return await ctx.auditor.report(ctx.fields.text("first"), ctx.fields.text("last"))
