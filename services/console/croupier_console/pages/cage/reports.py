"""The cage's reports: drawers and the vault against the ledger, and large cash."""

from starlette.responses import JSONResponse, Response

from croupier.client.report_csv import calendar_of
from croupier_console.data.names import names_of
from croupier_console.web.cookies import Cookie
from croupier_console.web.filter_mistakes import FilterMistake, catching_mistake
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_ROWS_A_PAGE, _ALERTS_SHOWN = 50, 3


@pages.get("/cage/reports/drawers", "GetReport")
async def drawers(ctx: RequestContext) -> Response:
    title, first, last = "cash_report.title", ctx.fields.text("first"), ctx.fields.text("last")
    with catching_mistake(ctx) as mistake:
        report = await ctx.auditor.report(first, last, sheets=["drawers", "vault", "cash"])
        rows = Page(report.drawers[::-1], ctx.fields.number("page"), _ROWS_A_PAGE)
    if mistake.message:
        return _days_refused(ctx, title, mistake)
    return ctx.page(
        "cage/drawers_report.html",
        title=title,
        report=report,
        rows=rows,
        names=await names_of(ctx.wallet, (row.cashier_id for row in rows.shown)),
        calendar=calendar_of(report),
    )


@pages.get("/cage/reports/large-cash", "GetReport")
async def large_cash(ctx: RequestContext) -> Response:
    title, first, last = "cage.large_cash", ctx.fields.text("first"), ctx.fields.text("last")
    with catching_mistake(ctx) as mistake:
        report = await ctx.auditor.large_cash(first, last)
        rows = Page(report.large_cash[::-1], ctx.fields.number("page"), _ROWS_A_PAGE)
    if mistake.message:
        return _days_refused(ctx, title, mistake)
    staff_ids = [part.staff_id for row in rows.shown for part in row.parts]
    return ctx.page(
        "cage/large_cash_report.html",
        title=title,
        report=report,
        rows=rows,
        names=await names_of(ctx.wallet, [*staff_ids, *(row.player_id for row in rows.shown)]),
        calendar=calendar_of(report),
    )


@pages.get("/cage/large-cash-alerts", "GetReport")
async def large_cash_alerts(ctx: RequestContext) -> Response:
    """Today's latest large cash, which a supervisor's pages ask for every few seconds."""
    report = await ctx.auditor.large_cash()
    rows = sorted(report.large_cash, key=lambda row: -row.parts[-1].time_ms)
    latest = rows[:_ALERTS_SHOWN]
    html = ctx.render(
        "cage/large_cash_alerts.html",
        latest=latest,
        more=len(rows) - len(latest),
        names=await names_of(ctx.wallet, (row.player_id for row in latest)),
        calendar=calendar_of(report),
    )
    return JSONResponse({"html": html})


def _days_refused(ctx: RequestContext, title: str, mistake: FilterMistake) -> Response:
    return ctx.page(
        "cage/report_days.html", mistake.status, title=title, report=None, mistake=mistake.message
    )
