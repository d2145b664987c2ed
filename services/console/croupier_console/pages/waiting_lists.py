"""Waiting lists as a player meets them, and the public board."""

import math
from collections.abc import AsyncIterator
from typing import NamedTuple

from starlette.responses import Response

from croupier.client.tables import Tables
from croupier.client.waiting_lists import WaitingLists
from croupier.games.reasons import TableReason
from croupier.refusals import Refused
from croupier.runtime.wall_clock import now_ms
from croupier.v1.table_pb2 import TableSettings
from croupier_console.data.answers import if_answered
from croupier_console.data.card_room import Game
from croupier_console.pages.lobby import note_activity
from croupier_console.web.cookies import Cookie
from croupier_console.web.own_entries import entered
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.PLAYER)

_TOURNAMENTS_ON_BOARD = 12


class Call(NamedTuple):
    """A seat that a table holds for the player."""

    table_id: str
    settings: TableSettings
    sitting: int
    seconds_left: int


@pages.get("/board", None)
async def board(ctx: RequestContext) -> Response:
    games = (await ctx.app.card_room.games()).values()
    shown = [game for game in games if game.open_tables or game.waiters]
    listed = await if_answered(ctx.app.tournaments.all()) or ()
    tournaments = [each for each in listed if not each.is_over][:_TOURNAMENTS_ON_BOARD]
    meters = await if_answered(ctx.app.meters.get())
    return ctx.page("terminal/board.html", games=shown, tournaments=tournaments, meters=meters)


@pages.post("/terminal/lists/join", "Sit")
async def join(ctx: RequestContext) -> Response:
    await join_list(ctx, ctx.fields.text("table"))
    await note_activity(ctx)
    return ctx.redirect("/terminal")


@pages.post("/terminal/lists/leave", "Sit")
async def leave(ctx: RequestContext) -> Response:
    await WaitingLists(ctx.wallet).leave(ctx.fields.number("ticket"), request_id=ctx.request_id)
    await ctx.app.control.catch_up()
    await note_activity(ctx)
    return ctx.redirect("/terminal")


@pages.get("/terminal/calls", "Sit")
async def calls(ctx: RequestContext) -> Response:
    """The player's places, calls, move and tournaments, for every page. Asking renews nothing."""
    player_id = ctx.caller.subject
    games = await ctx.app.card_room.games() if ctx.app.places.of(player_id) else {}
    places, held = [], []
    for place in ctx.app.places.of(player_id):
        if game := games.get(place.joined.list_id):
            found = [] if place.joined.table_id else [call async for call in _calls(ctx, game)]
            held += found
            places += [] if found else [(place, game)]
    move = ctx.app.places.recent_move(player_id)
    moved_to = await Tables(ctx.dealers).get(move.table_id) if move else None
    return ctx.page(
        "terminal/calls.html",
        places=places,
        calls=held,
        move=move,
        moved_to=moved_to,
        entered=await entered(ctx),
    )


async def join_list(ctx: RequestContext, table_id: str) -> None:
    if ctx.caller.fixed_table:
        raise Refused(TableReason.SEAT_IS_FIXED)
    await WaitingLists(ctx.wallet).join(table_id, request_id=ctx.request_id)
    # So that the next page already shows the place.
    await ctx.app.control.catch_up()


async def _calls(ctx: RequestContext, game: Game) -> AsyncIterator[Call]:
    """The shared listing shows which tables hold a seat, and only they are asked for whom."""
    for table in game.tables:
        if any(sitting.called for sitting in table.view.sittings):
            update = await Tables(ctx.dealers).get(table.table_id)
            own = {each.sitting for each in update.own}
            for sitting in update.view.sittings:
                if sitting.called and sitting.sitting in own:
                    seconds = max(0, math.ceil((sitting.call_ends_ms - now_ms()) / 1000))
                    yield Call(table.table_id, update.view.settings, sitting.sitting, seconds)
