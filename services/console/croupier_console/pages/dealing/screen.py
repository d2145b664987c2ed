"""Choosing a table, and dealing at it."""

from functools import partial
from typing import Any

from starlette.responses import Response

from croupier.client.croupier import Croupier
from croupier.client.deal_view import needs_the_pit
from croupier.client.tables import Tables
from croupier.enum_words import enum_word
from croupier.refusal_message import refused_by
from croupier.refusals import Refused
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED, DealWait
from croupier.v1.table_pb2 import TableView
from croupier_console.games.registry import halt_of
from croupier_console.pages.dealing.forms import croupier_at, keyed_card, may_deal, screen_path
from croupier_console.table_view.live import fetch_table_state, follow_table
from croupier_console.table_view.scene_builder import build_scene
from croupier_console.table_view.state import TableViewState
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

# A refused card changes nothing at the table, so the screen has to ask.
_ASK_EVERY_S = 1.0


@pages.get("/deal", "GetDeal")
async def tables(ctx: RequestContext) -> Response:
    physical = [each for each in await Tables(ctx.dealers).list_all() if each.view.settings.cards]
    return ctx.page("dealing/tables.html", tables=physical, needs_the_pit=needs_the_pit)


@pages.get("/deal/{table}", "GetDeal")
async def screen(ctx: RequestContext) -> Response:
    state = await fetch_table_state(ctx.dealers, ctx.path("table"))
    if not state.update.view.settings.cards:
        return ctx.redirect("/deal")
    return ctx.page("dealing/screen.html", **await _values(ctx, state))


@pages.get("/deal/{table}/live", "GetDeal")
async def screen_live(ctx: RequestContext) -> Response:
    async def draw(state: TableViewState) -> str:
        return ctx.render("dealing/live.html", **await _values(ctx, state))

    follow = partial(follow_table, ctx.dealers, ctx.path("table"), draw, at_least_s=_ASK_EVERY_S)
    return ctx.live(follow)


@pages.post("/deal/{table}/take", "GetDeal")
async def take(ctx: RequestContext) -> Response:
    """Leaves any other table first, since the croupier has plainly come to this one."""
    try:
        await croupier_at(ctx).take_table(request_id=ctx.request_id)
    except Refused as refused:
        if refused.reason != "AT_ANOTHER_TABLE":
            raise
        await croupier_at(ctx, refused.metadata["table_id"]).leave_table()
        # The refusal did not use the id up, and a form sent again must find this answer under it.
        await croupier_at(ctx).take_table(request_id=ctx.request_id)
    return ctx.stay(screen_path(ctx))


@pages.post("/deal/{table}/leave", "LeaveTable")
async def leave(ctx: RequestContext) -> Response:
    await croupier_at(ctx).leave_table(request_id=ctx.request_id)
    return ctx.redirect("/deal")


@pages.post("/deal/{table}/card", "GetDeal")
async def card(ctx: RequestContext) -> Response:
    step = ctx.fields.number("step")
    await croupier_at(ctx).report_card(keyed_card(ctx), step, request_id=ctx.request_id)
    return ctx.stay(screen_path(ctx))


@pages.post("/deal/{table}/dealt", "GetDeal")
async def dealt(ctx: RequestContext) -> Response:
    await croupier_at(ctx).confirm_deal(ctx.fields.number("step"), request_id=ctx.request_id)
    return ctx.stay(screen_path(ctx))


@pages.post("/deal/{table}/result", "GetDeal")
async def result(ctx: RequestContext) -> Response:
    await croupier_at(ctx).confirm_result(ctx.fields.number("step"), request_id=ctx.request_id)
    return ctx.stay(screen_path(ctx))


def halt_of_dealing(view: TableView) -> str | None:
    """A freeze only keeps the next hand from starting, so the one in play is dealt to its end."""
    return halt_of(TableView(status=view.status) if view.WhichOneof("game") else view)


async def _values(ctx: RequestContext, state: TableViewState) -> dict[str, Any]:
    """The drawn table comes from `state`. All that the croupier acts on comes from one answer."""
    asked = await Croupier(ctx.dealers, ctx.path("table")).deal()
    view, ending = asked.update.view, state.ending
    refused = refused_by(asked.refused_card) if asked.HasField("refused_card") else None
    return {
        "path": screen_path(ctx),
        "table_id": ctx.path("table"),
        # Seats go by their numbers here, as they do in the prompts.
        "scene": build_scene(state, ctx.translator, names=dict.fromkeys(state.nicknames, "")),
        "view": view,
        "turns": asked.update.turns,
        "wait": enum_word(DealWait, view.deal.wait) if view.deal.wait else "",
        "halt": halt_of_dealing(view),
        "is_keyed": view.settings.cards == CARD_SOURCE_KEYED,
        "is_own": asked.croupier_id == ctx.caller.subject,
        "may_deal": may_deal(ctx),
        "croupier_id": asked.croupier_id,
        "result": asked.result,
        "ending": ending if ending and ending.hand == view.hand else None,
        "seats": {each.sitting: each.seat for each in (*state.just_left, *view.sittings)},
        "refusal": ctx.explain(refused) if refused else "",
        "refusals": asked.refused_cards,
    }
