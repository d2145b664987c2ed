"""Tournaments as staff see them, and a supervisor's orders to one."""

from dataclasses import replace
from typing import Any
from urllib.parse import quote

from starlette.responses import Response

from croupier.client.tournaments import Tournaments
from croupier.client.wallet import Wallet
from croupier.refusals import Refused
from croupier.tournaments.reasons import TournamentReason
from croupier.tournaments.settings import MAX_ENTRIES
from croupier.v1.tournament_pb2 import CANCEL_MODE_ROLL_BACK, CANCEL_MODE_ROLL_FORWARD
from croupier_console.data.names import names_of, players_called
from croupier_console.data.tournaments import STANDINGS_A_PAGE, listed, seen_in
from croupier_console.web.cookies import Cookie
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_ENDED_LISTED = 1_000
_TOURNAMENTS_A_PAGE = 50
_MODES = {"roll_back": CANCEL_MODE_ROLL_BACK, "roll_forward": CANCEL_MODE_ROLL_FORWARD}


@pages.get("/floor/tournaments", "GetBooks")
async def tournaments(ctx: RequestContext) -> Response:
    found = listed(await Tournaments(ctx.dealers).list_all(ended=_ENDED_LISTED))
    return ctx.page(
        "tournaments/pit_list.html",
        tournaments=Page(found, ctx.fields.number("page"), _TOURNAMENTS_A_PAGE),
        calendar=await Wallet(ctx.wallet).calendar(),
    )


@pages.get("/floor/tournaments/{tournament}", "GetBooks")
async def tournament(ctx: RequestContext) -> Response:
    try:
        values = await _values(ctx)
    except Refused as refused:
        if refused.reason != TournamentReason.TOURNAMENT_QUARANTINED:
            raise
        return ctx.page("tournaments/pit_quarantine.html", tournament_id=ctx.path("tournament"))
    is_scheduled, chosen = values["seen"].view.settings.starts_ms, ctx.fields.text("player")
    return ctx.page(
        "tournaments/pit.html",
        calendar=await Wallet(ctx.wallet).calendar() if is_scheduled else None,
        chosen=chosen,
        chosen_names=await names_of(ctx.wallet, [chosen]) if chosen else {},
        **values,
    )


@pages.get("/floor/tournaments/{tournament}/now", "GetBooks")
async def tournament_now(ctx: RequestContext) -> Response:
    return ctx.page("tournaments/pit_now.html", **await _values(ctx))


@pages.post("/floor/tournaments/{tournament}/pause", "SetTournamentPaused")
async def set_paused(ctx: RequestContext) -> Response:
    paused = ctx.fields.choice("order", {"pause": True, "resume": False})
    await Tournaments(ctx.dealers).set_paused(
        ctx.path("tournament"),
        paused=paused,
        reason=ctx.fields.text("reason"),
        request_id=ctx.request_id,
    )
    return back(ctx, ctx.path("tournament"), "paused" if paused else "resumed")


@pages.post("/floor/tournaments/{tournament}/disqualify", "Disqualify")
async def disqualify(ctx: RequestContext) -> Response:
    await Tournaments(ctx.dealers).disqualify(*_about_player(ctx), request_id=ctx.request_id)
    return back(ctx, ctx.path("tournament"), "disqualified")


@pages.post("/floor/tournaments/{tournament}/unregister", "Disqualify")
async def unregister(ctx: RequestContext) -> Response:
    await Tournaments(ctx.dealers).unregister(*_about_player(ctx), request_id=ctx.request_id)
    return back(ctx, ctx.path("tournament"), "unregistered")


@pages.post("/floor/tournaments/{tournament}/cancel", "CancelTournament")
async def cancel(ctx: RequestContext) -> Response:
    mode, reason = ctx.fields.choice("mode", _MODES), ctx.fields.text("reason")
    async with ctx.second_person() as approver:
        await Tournaments(ctx.dealers).cancel(
            ctx.path("tournament"), mode, reason, approver, request_id=ctx.request_id
        )
    return back(ctx, ctx.path("tournament"), "cancelled")


def back(ctx: RequestContext, tournament_id: str, done: str) -> Response:
    ctx.app.tournaments.invalidate(tournament_id)
    return ctx.redirect(f"/floor/tournaments/{quote(tournament_id)}", done=f"tournament_{done}")


def _about_player(ctx: RequestContext) -> tuple[str, str, str]:
    return ctx.path("tournament"), ctx.fields.text("player"), ctx.fields.text("reason")


async def _values(ctx: RequestContext) -> dict[str, Any]:
    """One page of the standings, or else the entries of the players whom `find` may mean."""
    client, own_id, sought = (
        Tournaments(ctx.dealers),
        ctx.path("tournament"),
        ctx.fields.text("find"),
    )
    if sought:
        ids = {
            sought,
            *(each.player_id for each in (await players_called(ctx.wallet, sought)).players),
        }
        seen = seen_in(await client.get(own_id, standings=MAX_ENTRIES))
        seen = replace(seen, standings=[each for each in seen.standings if each.player_id in ids])
        page = Page(range(0), 1, STANDINGS_A_PAGE)
    else:
        number = max(1, ctx.fields.number("page", MAX_ENTRIES))
        skip = (number - 1) * STANDINGS_A_PAGE
        seen = seen_in(await client.get(own_id, standings=STANDINGS_A_PAGE, skip=skip))
        page = Page(range(seen.view.entries), number, STANDINGS_A_PAGE)
    names = await names_of(ctx.wallet, (each.player_id for each in seen.standings))
    return {"seen": seen, "page": page, "names": names}
