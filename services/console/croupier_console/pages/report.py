"""The report of any period, its players and significant events, and each sheet as CSV."""

import asyncio
from typing import Any

from starlette.responses import Response

from croupier.client.report_csv import SHEETS, calendar_of, to_csv
from croupier.client.report_names import add_names, ids_in, named_rows
from croupier.refusals import Refused
from croupier.v1.auditor_pb2 import FindEventsResponse
from croupier.v1.reports_pb2 import EventFilter, Report
from croupier_console.data.charts import ReturnAxis
from croupier_console.data.names import names_of, one_player_id, player_names
from croupier_console.reasons import ConsoleReason
from croupier_console.web.cookies import Cookie
from croupier_console.web.filter_mistakes import catching_mistake
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_ROWS_A_PAGE = 50
_ELSEWHERE = ("significant_events", "players", "dealing", "suspect_cards")
_SHOWN = [sheet for sheet in SHEETS if sheet not in _ELSEWHERE]


@pages.get("/audit/report", "GetReport")
async def report(ctx: RequestContext) -> Response:
    with catching_mistake(ctx) as mistake:
        report = await _report(ctx, _SHOWN, total=bool(ctx.fields.text("total")))
        # The first page of a sheet has its latest rows.
        sheets: dict[str, Page[Any]] = {
            name: Page(getattr(report, name)[::-1], ctx.fields.number(name), _ROWS_A_PAGE)
            for name in _SHOWN
        }
    if mistake.message:
        return ctx.page("audit/report_days.html", mistake.status, mistake=mistake.message)
    found = FindEventsResponse()
    with catching_mistake(ctx) as mistake:
        found = await _events(ctx, report)
    ids = [
        getattr(row, field, "")
        for row in [*found.events, *(row for page in sheets.values() for row in page.shown)]
        for field in ("player_id", "staff_id", "cashier_id")
    ]
    ids += [event.subject for event in found.events]
    return ctx.page(
        "audit/report.html",
        mistake.status,
        report=report,
        sheets=sheets,
        found=found,
        events_mistake=mistake.message,
        names=await names_of(ctx.wallet, ids),
        axis=ReturnAxis.around(report.returns),
        calendar=calendar_of(report),
    )


@pages.get("/audit/players", "GetReport")
async def players(ctx: RequestContext) -> Response:
    """Every player's totals, or one player's with their days."""
    with catching_mistake(ctx) as mistake:
        player_id = await one_player_id(ctx.wallet, ctx.fields.text("player"))
        report, number = (
            await _report(ctx, ["players"], player_id, total=True),
            ctx.fields.number("page"),
        )
        by_day = await _report(ctx, ["players"], player_id, total=False) if player_id else Report()
    if mistake.message:
        return ctx.page("audit/players.html", mistake.status, mistake=mistake.message)
    ranked = sorted(report.players, key=lambda row: -row.theoretical_loss_cents)
    totals = Page(ranked, number, _ROWS_A_PAGE)
    return ctx.page(
        "audit/players.html",
        report=report,
        player_id=player_id,
        totals=totals,
        days=Page(by_day.players[::-1], number, _ROWS_A_PAGE),
        names=await names_of(ctx.wallet, (row.player_id for row in totals.shown)),
    )


@pages.get("/audit/report/{sheet}.csv", "GetReport")
async def report_sheet(ctx: RequestContext) -> Response:
    if (sheet := ctx.path("sheet")) not in SHEETS:
        raise Refused(ConsoleReason.NOT_FOUND)
    player_id = await one_player_id(ctx.wallet, ctx.fields.text("player"))
    report = await _report(ctx, [sheet], player_id, total=bool(ctx.fields.text("total")))
    rows = named_rows(report)
    add_names(rows, await player_names(ctx.wallet, ids_in(rows)))
    mark = "-incomplete" if report.behind else ""
    name = f"croupier-{sheet}-{report.first_day}-to-{report.last_day}{mark}.csv"
    return Response(
        # Excel reads a file as UTF-8 only if it begins with a byte order mark.
        (await asyncio.to_thread(to_csv, report, sheet)).encode("utf-8-sig"),
        media_type="text/csv",
        headers={"content-disposition": f'attachment; filename="{name}"'},
    )


async def _report(
    ctx: RequestContext, sheets: list[str], player_id: str = "", *, total: bool
) -> Report:
    all_time = bool(ctx.fields.text("all"))
    first, last = ("", "") if all_time else (ctx.fields.text("first"), ctx.fields.text("last"))
    player_ids = [player_id] if player_id else []
    return await ctx.auditor.report(
        first, last, sheets=sheets, total=total, all_time=all_time, player_ids=player_ids
    )


async def _events(ctx: RequestContext, report: Report) -> FindEventsResponse:
    fields = ctx.fields
    wanted = EventFilter(
        kinds=[fields.text("kind")] if fields.text("kind") else [],
        subject=await one_player_id(ctx.wallet, fields.text("about")),
        staff_id=fields.text("staff"),
        text=fields.text("words"),
        hide_routine=not fields.text("routine"),
    )
    return await ctx.auditor.find_events(
        report.first_day,
        report.last_day,
        filter=wanted,
        page_size=_ROWS_A_PAGE,
        page_token=fields.text("after"),
    )
