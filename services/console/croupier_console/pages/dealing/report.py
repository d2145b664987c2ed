"""The audit's report on physical cards, for each table and each croupier."""

from starlette.responses import Response

from croupier.cards.card import parse_cards
from croupier.client.report_csv import calendar_of
from croupier_console.data.names import names_of
from croupier_console.web.cookies import Cookie
from croupier_console.web.filter_mistakes import catching_mistake
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)


@pages.get("/audit/report/dealing", "GetReport")
async def report(ctx: RequestContext) -> Response:
    first, last = ctx.fields.text("first"), ctx.fields.text("last")
    with catching_mistake(ctx) as mistake:
        report = await ctx.auditor.report(first, last, sheets=["dealing", "suspect_cards"])
    if mistake.message:
        return ctx.page("dealing/report.html", mistake.status, report=None, mistake=mistake.message)
    return ctx.page(
        "dealing/report.html",
        report=report,
        mistake="",
        names=await names_of(ctx.wallet, [row.croupier_id for row in report.dealing]),
        calendar=calendar_of(report),
        parse_cards=parse_cards,
    )
