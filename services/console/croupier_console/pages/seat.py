"""A terminal at the table."""

import asyncio

from starlette.responses import Response

from croupier.client.tables import Tables
from croupier.tournament_ids import tournament_of
from croupier.v1.action_pb2 import Action
from croupier_console.fields import Fields
from croupier_console.games.registry import ACTION_READERS
from croupier_console.pages.buy_in import offer_for
from croupier_console.pages.lobby import back_to_table
from croupier_console.pages.table_page import KIND_NAMES, TablePage
from croupier_console.pages.terminal_sign_in import session_news
from croupier_console.pages.tournaments.table_page import TournamentTablePage
from croupier_console.table_view.feed import TableFeeds
from croupier_console.table_view.nicknames import fetch_nicknames
from croupier_console.table_view.public_drawing import PublicDrawing
from croupier_console.table_view.state import TableViewState
from croupier_console.table_view.viewer import Viewer
from croupier_console.web.cookies import Cookie
from croupier_console.web.own_entries import of_table
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages
from croupier_console.web.sse import LivePage

pages = Pages(Cookie.PLAYER)

_KINDS = {name: kind for kind, name in KIND_NAMES.items()}


@pages.get("/terminal/tables/{table}", "Sit")
async def table(ctx: RequestContext) -> Response:
    table_id, state, viewer = ctx.path("table"), TableViewState(), Viewer()
    update = await Tables(ctx.dealers).get(table_id)
    state.apply_public(update)
    viewer.note(state.sittings, update.own)
    if tournament_of(table_id):
        return await _tournament_table(ctx, state, viewer)
    offer, _ = await asyncio.gather(
        offer_for(ctx, update), fetch_nicknames(ctx.dealers, table_id, state)
    )
    values = TablePage(ctx, viewer, offer).values(PublicDrawing(state, ctx.translator))
    return ctx.page("terminal/table.html", **values)


async def _tournament_table(ctx: RequestContext, state: TableViewState, viewer: Viewer) -> Response:
    """A player who is still in the tournament is shown only their own table."""
    table_id = ctx.path("table")
    seen, _ = await asyncio.gather(
        of_table(ctx, table_id), fetch_nicknames(ctx.dealers, table_id, state)
    )
    if seen and seen.own.standing.table_id not in ("", table_id):
        return ctx.redirect(f"/terminal/tables/{seen.own.standing.table_id}")
    values = TournamentTablePage(ctx, viewer).values(PublicDrawing(state, ctx.translator))
    return ctx.page("terminal/table.html", seen=seen, **values)


@pages.get("/terminal/tables/{table}/live", "Sit")
async def table_live(ctx: RequestContext) -> Response:
    """`sitting` is the player's last, in case it has ended. It gives access to nothing hidden."""
    feeds: TableFeeds = ctx.request.app.state.table_feeds
    table_id, viewer = ctx.path("table"), Viewer(ctx.fields.number("sitting"))
    table_page = (TournamentTablePage if tournament_of(table_id) else TablePage)(ctx, viewer)

    async def follow(page: LivePage) -> None:
        told = None
        with feeds.subscribe(table_id, ctx.caller.subject, ctx.token, viewer) as subscription:
            while await subscription.hear():
                ctx.app.sessions.verify(ctx.token)
                await table_page.send(subscription.feed.drawing(ctx.translator), page)
                if told != (news := session_news(ctx)):
                    told = news
                    await page.prompt_session_check()

    return ctx.live(follow)


@pages.post("/terminal/tables/{table}/show", "ShowHand")
async def show(ctx: RequestContext) -> Response:
    hand = ctx.fields.number("hand")
    await Tables(ctx.dealers).show_hand(*_sitting(ctx), hand, request_id=ctx.request_id)
    return await back_to_table(ctx)


@pages.post("/terminal/tables/{table}/act", "Act")
async def act(ctx: RequestContext) -> Response:
    decision, action = ctx.fields.number("decision"), _action(ctx.fields)
    await Tables(ctx.dealers).act(*_sitting(ctx), decision, action, request_id=ctx.request_id)
    return await back_to_table(ctx)


@pages.post("/terminal/tables/{table}/sit-out", "SitOut")
async def sit_out(ctx: RequestContext) -> Response:
    await Tables(ctx.dealers).sit_out(*_sitting(ctx), request_id=ctx.request_id)
    return await back_to_table(ctx)


@pages.post("/terminal/tables/{table}/sit-in", "SitIn")
async def sit_in(ctx: RequestContext) -> Response:
    post_blind, tables = bool(ctx.fields.text("post_blind")), Tables(ctx.dealers)
    await tables.sit_in(*_sitting(ctx), post_blind=post_blind, request_id=ctx.request_id)
    return await back_to_table(ctx)


@pages.post("/terminal/tables/{table}/leave", "Leave")
async def leave(ctx: RequestContext) -> Response:
    tables = Tables(ctx.dealers)
    await tables.leave(*_sitting(ctx), finish_hand=True, request_id=ctx.request_id)
    return await back_to_table(ctx)


def _action(fields: Fields) -> Action:
    kind = fields.choice("kind", _KINDS)
    read = ACTION_READERS.get(kind)
    return read(kind, fields) if read else Action(kind=kind)


def _sitting(ctx: RequestContext) -> tuple[str, int]:
    return ctx.path("table"), ctx.fields.number("sitting")


@pages.get("/terminal/tables/{table}/rules", "Sit")
async def rules(ctx: RequestContext) -> Response:
    rules = await Tables(ctx.dealers).rules(ctx.path("table"), ctx.translator.language)
    return ctx.page("terminal/rules.html", rules=rules)
