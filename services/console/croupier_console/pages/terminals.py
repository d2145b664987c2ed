"""The floor's terminals, and fixing one to a table or a seat."""

from starlette.responses import Response

from croupier.client.identity import Identity
from croupier.client.tables import Tables
from croupier.games.reasons import TableReason
from croupier.refusals import CallReason, Refused
from croupier_console.web.cookies import Cookie
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_TERMINALS_A_PAGE = 50


@pages.get("/floor/terminals", "ListTerminals")
async def terminals(ctx: RequestContext) -> Response:
    in_use = [each for each in await Identity(ctx.wallet).terminals() if not each.revoked]
    in_use.sort(key=lambda terminal: terminal.name.casefold())
    return ctx.page(
        "floor/terminals.html",
        terminals=Page(in_use, ctx.fields.number("page"), _TERMINALS_A_PAGE),
        tables=await Tables(ctx.dealers).list_all(),
    )


@pages.post("/floor/terminals/fix", "FixTerminal")
async def fix_terminal(ctx: RequestContext) -> Response:
    table_id, seat = ctx.fields.text("table").lower(), ctx.fields.number("seat")
    if seat and not table_id:
        raise Refused(CallReason.BAD_FIELD, "a seat needs a table", problem="seat_alone")
    # The wallet knows no tables, so it would accept one that seats nobody.
    if table_id and seat > (await Tables(ctx.dealers).get(table_id)).view.settings.seats:
        raise Refused(TableReason.NO_SUCH_SEAT)
    await Identity(ctx.wallet).fix_terminal(
        ctx.fields.text("terminal"), table_id, seat, request_id=ctx.request_id
    )
    done = "terminal_fixed" if table_id else "terminal_freed"
    return ctx.redirect("/floor/terminals", page=ctx.fields.number("page"), done=done)
