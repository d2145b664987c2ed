"""A terminal away from the table: the choice of a table, a nickname, and past hands."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from croupier.client.own_hands import OwnHands
from croupier.client.players import Players
from croupier.client.tables import Tables
from croupier.client.waiting_lists import WaitingLists
from croupier.client.wallet import Wallet
from croupier.durations import DAY_MS, MINUTE_MS
from croupier.runtime.wall_clock import now_ms
from croupier.v1.dealer_pb2 import TableSummary
from croupier_console.data.answers import if_answered
from croupier_console.data.card_room import free_seats, games_of, takes_players
from croupier_console.pages import audit
from croupier_console.web.cookies import Cookie
from croupier_console.web.own_entries import list_for
from croupier_console.web.paging import Page
from croupier_console.web.renewal import renew_player, renew_terminal
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.PLAYER)

TABLES_A_PAGE = 24
_TOURNAMENTS_SHOWN = 4
_NICKNAME_CHARS = 20
# A token lasts 15 minutes, and needs no renewal while about that much is left. Much more means
# that the clock was set back. Its time of issue cannot tell its age, since renewals keep that.
_FRESH_WITH_MS_LEFT = range(14 * MINUTE_MS, 16 * MINUTE_MS)


@pages.get("/terminal", "Sit")
async def lobby(ctx: RequestContext) -> Response:
    await note_activity(ctx)
    tables = [table for table in await Tables(ctx.dealers).list_all() if not table.quarantined]
    tournaments = await if_answered(list_for(ctx)) or []
    if fixed_table := ctx.caller.fixed_table:
        tables = [each for each in tables if each.table_id == fixed_table or each.own_sitting]
        tournaments, games = [each for each in tournaments if each.is_in], {}
    else:
        games = games_of(tables, await WaitingLists(ctx.wallet).list_all())
    return ctx.page(
        "terminal/lobby.html",
        tables=Page(sorted(tables, key=_lobby_order), ctx.fields.number("page"), TABLES_A_PAGE),
        takes_players=takes_players,
        meters=await if_answered(ctx.app.meters.get()),
        tournaments=tournaments[:_TOURNAMENTS_SHOWN],
        games=[game for game in games.values() if game.has_list],
        nickname=await Players(ctx.wallet).nickname(),
        balance=await Wallet(ctx.wallet).balance(),
    )


@pages.get("/terminal/nickname", "Sit")
async def nickname_page(ctx: RequestContext) -> Response:
    await note_activity(ctx)
    nickname = await Players(ctx.wallet).nickname()
    return ctx.page("terminal/nickname.html", nickname=nickname, most_chars=_NICKNAME_CHARS)


@pages.post("/terminal/nickname", "Sit")
async def set_nickname(ctx: RequestContext) -> Response:
    await Players(ctx.wallet).set_nickname(ctx.fields.text("nickname"), request_id=ctx.request_id)
    return ctx.redirect("/terminal")


@pages.get("/terminal/hands", "Sit")
async def own_hands(ctx: RequestContext) -> Response:
    await note_activity(ctx)
    found = await ctx.auditor.find_hands(
        player_id=ctx.caller.subject,
        page_size=audit.HANDS_A_PAGE,
        page_token=ctx.fields.text("after"),
    )
    return ctx.page("terminal/hands.html", found=found, calendar=await ctx.auditor.calendar())


@pages.get("/terminal/hands.ohh", "Sit")
async def download_hands(ctx: RequestContext) -> Response:
    await note_activity(ctx)
    days, calendar = ctx.fields.number("days"), await ctx.auditor.calendar()
    from_ms = max(now_ms() - days * DAY_MS, 0) if days else 0
    token = ctx.new_cookies.get(Cookie.PLAYER) or ctx.token
    hands = OwnHands(ctx.app.clients.auditor(token)).download(from_ms=from_ms)
    # The first hand is read before the answer begins, so that a refusal can still be a page.
    if not (first := await anext(hands, "")):
        return ctx.page("refusal.html", 404, message=ctx.translator("hands.none_to_download"))

    async def file() -> AsyncIterator[str]:
        async with aclosing(hands):
            yield first
            async for text in hands:
                yield text

    name = f"croupier-hands-{calendar.day_of(now_ms())}.ohh"
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(file(), media_type="application/octet-stream", headers=headers)


@pages.get("/terminal/hands/{table}/{hand}", "Sit")
async def own_hand(ctx: RequestContext) -> Response:
    await note_activity(ctx)
    return await audit.replay(ctx, "terminal/hand.html")


@pages.post("/terminal/active", "Sit")
async def still_active(ctx: RequestContext) -> Response:
    """For what a player does that needs no new page, such as stepping through a replay."""
    await note_activity(ctx)
    return ctx.stay("/terminal")


async def note_activity(ctx: RequestContext) -> None:
    """Renews the token after a player does something. An idle player's is left to expire."""
    ctx.entries.note_activity()
    if ctx.caller.session and ctx.caller.expires_ms - now_ms() not in _FRESH_WITH_MS_LEFT:
        await asyncio.gather(renew_player(ctx), renew_terminal(ctx))


async def back_to_table(ctx: RequestContext) -> Response:
    """The answer to a player's act at the table that the address names."""
    await note_activity(ctx)
    return ctx.stay(f"/terminal/tables/{quote(ctx.path('table'))}")


def _lobby_order(table: TableSummary) -> tuple[bool, bool]:
    """The player's own tables come first, and those with no seat to offer last."""
    return not table.own_sitting, not free_seats(table.view)
