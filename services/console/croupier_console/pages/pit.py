"""A supervisor's orders to one table, or to all."""

from urllib.parse import quote

from starlette.responses import Response

from croupier.client.pit import Pit, coming_settings
from croupier.client.tables import Tables
from croupier.client.tournaments import Tournaments
from croupier.tournament_ids import tournament_of
from croupier.v1 import table_pb2 as pb
from croupier_console.settings_form import SettingsForm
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


@pages.post("/floor/status", "SetFloorStatus")
async def set_floor_status(ctx: RequestContext) -> Response:
    status, reason = ctx.fields.choice("order", _ORDERS), ctx.fields.text("reason")
    tournaments = Tournaments(ctx.dealers)
    # Only a resume looks first, so that nothing can hold up a pause.
    were_paused = await tournaments.paused_ids() if status == pb.TABLE_STATUS_OPEN else set()
    changed = await Pit(ctx.dealers).set_floor_status(
        status,
        reason,
        include_closed=bool(ctx.fields.text("include_closed")),
        request_id=ctx.request_id,
    )
    ctx.app.overview_cache.invalidate()
    has_acted = changed or await tournaments.paused_ids() != were_paused
    return ctx.redirect("/floor", done="ordered" if has_acted else "unchanged")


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


@pages.post("/floor/tables/{table}/move", "MovePlayer")
async def move_player(ctx: RequestContext) -> Response:
    fields = ctx.fields
    await Pit(ctx.dealers).move_player(
        ctx.path("table"),
        fields.number("sitting"),
        fields.text("to"),
        fields.text("reason"),
        request_id=ctx.request_id,
    )
    return _back(ctx, "moved")


@pages.post("/floor/tables/{table}/void", "VoidHand")
async def void_hand(ctx: RequestContext) -> Response:
    hand, reason = ctx.fields.number("hand"), ctx.fields.text("reason")
    async with ctx.second_person() as approver:
        await Pit(ctx.dealers).void_hand(
            ctx.path("table"), hand, reason, approver, request_id=ctx.request_id
        )
    return _back(ctx, "tournament_voided" if tournament_of(ctx.path("table")) else "voided")


async def _changed_settings(ctx: RequestContext) -> pb.TableSettings:
    view = (await Tables(ctx.dealers).get(ctx.path("table"))).view
    return SettingsForm(coming_settings(view), ctx.translator).filled(ctx.fields)


def _back(ctx: RequestContext, done: str, table_id: str = "") -> Response:
    ctx.app.overview_cache.invalidate()
    return ctx.redirect(f"/floor/tables/{quote(table_id or ctx.path('table'))}", done=done)
