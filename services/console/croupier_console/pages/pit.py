"""One table as staff see it, and a supervisor's orders."""

from functools import partial
from urllib.parse import quote

from starlette.responses import Response

from croupier.client.pit import Pit
from croupier.refusals import Refused
from croupier.seeds import change_settings, settings_as_toml
from croupier.v1 import table_pb2 as pb
from croupier_console.table_view.live import fetch_table_state, follow_table
from croupier_console.table_view.scene_builder import build_scene
from croupier_console.table_view.state import TableViewState
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_ORDERS = {
    "open": pb.TABLE_STATUS_OPEN,
    "pause": pb.TABLE_STATUS_PAUSED,
    "drain": pb.TABLE_STATUS_DRAINING,
    "close": pb.TABLE_STATUS_CLOSING,
}


@pages.get("/floor/tables/{table}", "GetBooks")
async def table(ctx: RequestContext) -> Response:
    table_id = ctx.path("table")
    try:
        state = await fetch_table_state(ctx.dealers, table_id)
    except Refused as refused:
        if refused.reason != "TABLE_QUARANTINED":
            raise
        return ctx.page("floor/quarantine.html", table_id=table_id)
    scene, settings = build_scene(state, ctx.translator), settings_as_toml(_coming_settings(state))
    return ctx.page(
        "floor/table.html", table_id=table_id, state=state, scene=scene, settings=settings
    )


@pages.get("/floor/tables/{table}/live", "GetBooks")
async def table_live(ctx: RequestContext) -> Response:
    table_id = ctx.path("table")

    def draw(state: TableViewState) -> str:
        scene = build_scene(state, ctx.translator)
        return ctx.render("floor/table_live.html", table_id=table_id, state=state, scene=scene)

    return ctx.live(partial(follow_table, ctx.dealers, table_id, draw))


@pages.post("/floor/status", "SetFloorStatus")
async def set_floor_status(ctx: RequestContext) -> Response:
    status, reason = ctx.fields.choice("order", _ORDERS), ctx.fields.text("reason")
    changed = await Pit(ctx.dealers).set_floor_status(
        status,
        reason,
        include_closed=bool(ctx.fields.text("include_closed")),
        request_id=ctx.request_id,
    )
    ctx.app.overview_cache.invalidate()
    return ctx.redirect("/floor", done="ordered" if changed else "unchanged")


@pages.post("/floor/tables/{table}/status", "SetTableStatus")
async def set_status(ctx: RequestContext) -> Response:
    status, reason = ctx.fields.choice("order", _ORDERS), ctx.fields.text("reason")
    pit = Pit(ctx.dealers)
    await pit.set_status(ctx.path("table"), status, reason, request_id=ctx.request_id)
    return _back(ctx, "ordered")


@pages.post("/floor/tables/{table}/reload", "SetTableStatus")
async def end_quarantine(ctx: RequestContext) -> Response:
    table_id, reason, pit = ctx.path("table"), ctx.fields.text("reason"), Pit(ctx.dealers)
    await pit.set_status(table_id, pb.TABLE_STATUS_PAUSED, reason, request_id=ctx.request_id)
    return _back(ctx, "reloaded")


@pages.post("/floor/tables/{table}/settings", "ChangeSettings")
async def set_settings(ctx: RequestContext) -> Response:
    settings, reason = await _changed_settings(ctx), ctx.fields.text("reason")
    pit = Pit(ctx.dealers)
    await pit.change_settings(ctx.path("table"), settings, reason, request_id=ctx.request_id)
    return _back(ctx, "scheduled")


@pages.post("/floor/tables/{table}/copy", "OpenTable")
async def open_copy(ctx: RequestContext) -> Response:
    table_id, settings = ctx.fields.text("table_id").lower(), await _changed_settings(ctx)
    await Pit(ctx.dealers).open_table(table_id, settings, request_id=ctx.request_id)
    return _back(ctx, "opened", table_id)


@pages.post("/floor/tables/{table}/remove", "RemovePlayer")
async def remove_player(ctx: RequestContext) -> Response:
    sitting, reason = ctx.fields.number("sitting"), ctx.fields.text("reason")
    pit = Pit(ctx.dealers)
    await pit.remove_player(ctx.path("table"), sitting, reason, request_id=ctx.request_id)
    return _back(ctx, "removed")


@pages.post("/floor/tables/{table}/void", "VoidHand")
async def void_hand(ctx: RequestContext) -> Response:
    hand, reason = ctx.fields.number("hand"), ctx.fields.text("reason")
    async with ctx.second_person() as approver:
        await Pit(ctx.dealers).void_hand(
            ctx.path("table"), hand, reason, approver, request_id=ctx.request_id
        )
    return _back(ctx, "voided")


async def _changed_settings(ctx: RequestContext) -> pb.TableSettings:
    changes = [line for line in ctx.fields.text("changes").splitlines() if line.strip()]
    state = await fetch_table_state(ctx.dealers, ctx.path("table"))
    return change_settings(_coming_settings(state), changes)


def _coming_settings(state: TableViewState) -> pb.TableSettings:
    view = state.update.view
    return view.next_settings if view.HasField("next_settings") else view.settings


def _back(ctx: RequestContext, done: str, table_id: str = "") -> Response:
    ctx.app.overview_cache.invalidate()
    return ctx.redirect(f"/floor/tables/{quote(table_id or ctx.path('table'))}", done=done)
