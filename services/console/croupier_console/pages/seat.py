"""A terminal at the table."""

from functools import partial
from typing import Any
from urllib.parse import quote

from starlette.responses import Response

from croupier.client.stakes import usual_buy_in_cents
from croupier.client.tables import Tables
from croupier.enum_words import enum_word
from croupier.v1.action_pb2 import Action, ActionKind
from croupier_console.fields import Fields
from croupier_console.games.registry import ACTION_READERS
from croupier_console.pages.lobby import note_activity
from croupier_console.table_view.live import fetch_table_state, follow_table
from croupier_console.table_view.scene_builder import build_scene, own_hand_name
from croupier_console.table_view.state import TableViewState
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.PLAYER)

_KINDS = {enum_word(ActionKind, kind): kind for kind in ActionKind.values()[1:]}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}


@pages.get("/terminal/tables/{table}", "Sit")
async def table(ctx: RequestContext) -> Response:
    table_id = ctx.path("table")
    state = await fetch_table_state(ctx.dealers, table_id)
    return ctx.page("terminal/table.html", **_table_values(ctx, state))


@pages.get("/terminal/tables/{table}/live", "Sit")
async def table_live(ctx: RequestContext) -> Response:
    def draw(state: TableViewState) -> str:
        return ctx.render("terminal/live.html", **_table_values(ctx, state))

    return ctx.live(partial(follow_table, ctx.dealers, ctx.path("table"), draw))


@pages.post("/terminal/tables/{table}/sit", "Sit")
async def sit(ctx: RequestContext) -> Response:
    """Takes a seat and buys chips. At a full table the form has no amount, and joins the list."""
    table_id, tables, cents = (
        ctx.path("table"),
        Tables(ctx.dealers),
        ctx.fields.number("cents"),
    )
    seated = await tables.sit(
        table_id,
        wait=not cents,
        post_blind=bool(ctx.fields.text("post_blind")),
        request_id=ctx.request_id,
    )
    if cents:
        await tables.buy_chips(table_id, seated.sitting, cents, request_id=f"{ctx.request_id}+")
    return await _done(ctx)


@pages.post("/terminal/tables/{table}/buy", "BuyChips")
async def buy_chips(ctx: RequestContext) -> Response:
    cents, tables = ctx.fields.number("cents"), Tables(ctx.dealers)
    await tables.buy_chips(*_sitting(ctx), cents, request_id=ctx.request_id)
    return await _done(ctx)


@pages.post("/terminal/tables/{table}/act", "Act")
async def act(ctx: RequestContext) -> Response:
    decision, action = ctx.fields.number("decision"), _action(ctx.fields)
    await Tables(ctx.dealers).act(*_sitting(ctx), decision, action, request_id=ctx.request_id)
    return await _done(ctx)


@pages.post("/terminal/tables/{table}/sit-out", "SitOut")
async def sit_out(ctx: RequestContext) -> Response:
    await Tables(ctx.dealers).sit_out(*_sitting(ctx), request_id=ctx.request_id)
    return await _done(ctx)


@pages.post("/terminal/tables/{table}/sit-in", "SitIn")
async def sit_in(ctx: RequestContext) -> Response:
    post_blind, tables = bool(ctx.fields.text("post_blind")), Tables(ctx.dealers)
    await tables.sit_in(*_sitting(ctx), post_blind=post_blind, request_id=ctx.request_id)
    return await _done(ctx)


@pages.post("/terminal/tables/{table}/leave", "Leave")
async def leave(ctx: RequestContext) -> Response:
    tables = Tables(ctx.dealers)
    await tables.leave(*_sitting(ctx), finish_hand=True, request_id=ctx.request_id)
    return await _done(ctx)


def _table_values(ctx: RequestContext, state: TableViewState) -> dict[str, Any]:
    view = state.update.view
    sittings = {sitting.sitting: sitting for sitting in view.sittings}
    own = next((own for own in reversed(state.update.own) if own.sitting in sittings), None)
    scene = build_scene(state, ctx.translator, own.sitting if own else 0)
    turn = scene.own.turn if scene.own else None
    return {
        "table_id": state.update.table_id,
        "state": state,
        "scene": scene,
        "own": own,
        "sitting": sittings[own.sitting] if own else None,
        "turn": turn,
        "legal": {_KIND_NAMES[legal.kind]: legal for legal in turn.legal_actions} if turn else {},
        "usual_buy_in_cents": usual_buy_in_cents(view.settings),
        "own_hand": own_hand_name(scene, ctx.translator),
    }


def _action(fields: Fields) -> Action:
    kind = fields.choice("kind", _KINDS)
    read = ACTION_READERS.get(kind)
    return read(kind, fields) if read else Action(kind=kind)


def _sitting(ctx: RequestContext) -> tuple[str, int]:
    return ctx.path("table"), ctx.fields.number("sitting")


async def _done(ctx: RequestContext) -> Response:
    await note_activity(ctx)
    return ctx.stay(f"/terminal/tables/{quote(ctx.path('table'))}")


@pages.get("/terminal/tables/{table}/rules", "Sit")
async def rules(ctx: RequestContext) -> Response:
    rules = await Tables(ctx.dealers).rules(ctx.path("table"), ctx.translator.language)
    return ctx.page("terminal/rules.html", rules=rules)
