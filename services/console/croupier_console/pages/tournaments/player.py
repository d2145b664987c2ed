"""A player's tournaments: choosing one, following it, buying into it and agreeing a deal."""

from dataclasses import replace
from urllib.parse import quote

from starlette.responses import Response

from croupier.client.tournaments import Tournaments
from croupier.client.wallet import Wallet
from croupier.v1 import tournament_pb2 as pb
from croupier_console.data.tournaments import STANDINGS_A_PAGE, Seen
from croupier_console.fields import whole_number
from croupier_console.pages.lobby import note_activity
from croupier_console.pages.questions import ask_with, must_ask
from croupier_console.web.cookies import Cookie
from croupier_console.web.own_entries import list_for, look_at
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.PLAYER)

_ENDED_LISTED = 24
_TOURNAMENTS_A_PAGE = 48
_METHODS = {
    "icm": pb.DEAL_METHOD_ICM,
    "chips": pb.DEAL_METHOD_CHIPS,
    "own_figures": pb.DEAL_METHOD_OWN_FIGURES,
}
_SHARE = "share-"


@pages.get("/terminal/tournaments", "Register")
async def tournaments(ctx: RequestContext) -> Response:
    await note_activity(ctx)
    found = await list_for(ctx, ended=_ENDED_LISTED)
    page = Page(found, ctx.fields.number("page"), _TOURNAMENTS_A_PAGE)
    return ctx.page("tournaments/list.html", tournaments=page)


@pages.get("/terminal/tournaments/{tournament}", "Register")
async def tournament(ctx: RequestContext) -> Response:
    await note_activity(ctx)
    seen, page = await _with_standings(ctx, fresh=True)
    calendar = await Wallet(ctx.wallet).calendar() if seen.view.settings.starts_ms else None
    return ctx.page("tournaments/tournament.html", seen=seen, page=page, calendar=calendar)


@pages.get("/terminal/tournaments/{tournament}/now", "Register")
async def tournament_now(ctx: RequestContext) -> Response:
    """The part of the tournament's page that changes. Asking renews nothing."""
    seen, page = await _with_standings(ctx, fresh=False)
    return ctx.page("tournaments/tournament_now.html", seen=seen, page=page)


@pages.get("/terminal/tournaments/{tournament}/strip", "Register")
async def strip(ctx: RequestContext) -> Response:
    """The tournament's part of a table's page."""
    seen = await look_at(ctx, ctx.path("tournament"), fresh=bool(ctx.fields.text("fresh")))
    return ctx.page("tournaments/strip.html", seen=seen, table_id=ctx.fields.text("table"))


@pages.post("/terminal/tournaments/{tournament}/register", "Register")
async def register(ctx: RequestContext) -> Response:
    if must_ask(ctx):
        return await _ask(ctx, "register")
    await Tournaments(ctx.dealers).register(ctx.path("tournament"), request_id=ctx.request_id)
    return ctx.redirect(await _note_act(ctx))


@pages.post("/terminal/tournaments/{tournament}/unregister", "Register")
async def unregister(ctx: RequestContext) -> Response:
    await Tournaments(ctx.dealers).unregister(ctx.path("tournament"), request_id=ctx.request_id)
    return ctx.redirect(await _note_act(ctx))


@pages.post("/terminal/tournaments/{tournament}/rebuy", "Rebuy")
async def rebuy(ctx: RequestContext) -> Response:
    if must_ask(ctx):
        return await _ask(ctx, "rebuy")
    await Tournaments(ctx.dealers).rebuy(ctx.path("tournament"), request_id=ctx.request_id)
    return ctx.stay(await _note_act(ctx))


@pages.post("/terminal/tournaments/{tournament}/decline-rebuy", "DeclineRebuy")
async def decline_rebuy(ctx: RequestContext) -> Response:
    await Tournaments(ctx.dealers).decline_rebuy(ctx.path("tournament"), request_id=ctx.request_id)
    return ctx.stay(await _note_act(ctx))


@pages.post("/terminal/tournaments/{tournament}/add-on", "AddOn")
async def add_on(ctx: RequestContext) -> Response:
    if must_ask(ctx):
        return await _ask(ctx, "add_on")
    await Tournaments(ctx.dealers).add_on(ctx.path("tournament"), request_id=ctx.request_id)
    return ctx.stay(await _note_act(ctx))


@pages.post("/terminal/tournaments/{tournament}/propose", "ProposeDeal")
async def propose_deal(ctx: RequestContext) -> Response:
    fields, method = ctx.fields, ctx.fields.choice("by", _METHODS)
    shares_cents = {
        whole_number("entry", name.removeprefix(_SHARE)): fields.money(name)
        for name in fields.names()
        if name.startswith(_SHARE) and method == pb.DEAL_METHOD_OWN_FIGURES
    }
    await Tournaments(ctx.dealers).propose_deal(
        ctx.path("tournament"), method, shares_cents, request_id=ctx.request_id
    )
    return ctx.stay(await _note_act(ctx))


@pages.post("/terminal/tournaments/{tournament}/answer", "AnswerDeal")
async def answer_deal(ctx: RequestContext) -> Response:
    await Tournaments(ctx.dealers).answer_deal(
        ctx.path("tournament"),
        ctx.fields.number("offer"),
        agreed=ctx.fields.choice("agreed", {"yes": True, "no": False}),
        request_id=ctx.request_id,
    )
    return ctx.stay(await _note_act(ctx))


async def _with_standings(ctx: RequestContext, *, fresh: bool) -> tuple[Seen, Page[int]]:
    seen = await look_at(ctx, ctx.path("tournament"), fresh=fresh)
    page = Page(range(seen.view.entries), ctx.fields.number("page"), STANDINGS_A_PAGE)
    if page.number > 1:
        asked = Tournaments(ctx.dealers).get(
            seen.id, standings=STANDINGS_A_PAGE, skip=page.shown[0]
        )
        seen = replace(seen, standings=(await asked).standings)
    return seen, page


async def _ask(ctx: RequestContext, purchase: str) -> Response:
    """Shows the price before any money moves."""
    seen = await look_at(ctx, ctx.path("tournament"))
    return ask_with(ctx, "tournaments/question.html", seen=seen, purchase=purchase)


async def _note_act(ctx: RequestContext) -> str:
    """Gives the address of the tournament's page."""
    ctx.app.tournaments.invalidate(ctx.path("tournament"), ctx.caller.subject)
    await note_activity(ctx)
    return f"/terminal/tournaments/{quote(ctx.path('tournament'))}"
