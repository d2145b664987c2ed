"""One table as staff see it, and a supervisor's orders."""

from functools import partial
from urllib.parse import quote

from starlette.responses import Response

from croupier.client.pit import Pit
from croupier.refusals import Refused
from croupier.seeds import change_settings, settings_as_toml
from croupier.v1 import table_pb2 as pb
from croupier_console.table_view.live import follow_table, glance
from croupier_console.table_view.scene import Scene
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
async def table(visit: RequestContext) -> Response:
    table_id = visit.path("table")
    try:
        story = await glance(visit.dealers, table_id)
    except Refused as refused:
        if refused.reason != "TABLE_QUARANTINED":
            raise
        return visit.page("floor/quarantine.html", table_id=table_id)
    scene, settings = Scene(story, visit.words), settings_as_toml(_coming_settings(story))
    return visit.page(
        "floor/table.html", table_id=table_id, story=story, scene=scene, settings=settings
    )


@pages.get("/floor/tables/{table}/live", "GetBooks")
async def table_live(visit: RequestContext) -> Response:
    table_id = visit.path("table")

    def draw(story: TableViewState) -> str:
        scene = Scene(story, visit.words)
        return visit.render("floor/table_live.html", table_id=table_id, story=story, scene=scene)

    return visit.live(partial(follow_table, visit.dealers, table_id, draw))


@pages.post("/floor/status", "SetFloorStatus")
async def set_floor_status(visit: RequestContext) -> Response:
    status, reason = visit.fields.choice("order", _ORDERS), visit.fields.text("reason")
    changed = await Pit(visit.dealers).set_floor_status(
        status,
        reason,
        include_closed=bool(visit.fields.text("include_closed")),
        request_id=visit.request_id,
    )
    visit.console.lookout.forget()
    return visit.go("/floor", done="ordered" if changed else "unchanged")


@pages.post("/floor/tables/{table}/status", "SetTableStatus")
async def set_status(visit: RequestContext) -> Response:
    status, reason = visit.fields.choice("order", _ORDERS), visit.fields.text("reason")
    pit = Pit(visit.dealers)
    await pit.set_status(visit.path("table"), status, reason, request_id=visit.request_id)
    return _back(visit, "ordered")


@pages.post("/floor/tables/{table}/reload", "SetTableStatus")
async def end_quarantine(visit: RequestContext) -> Response:
    table_id, reason, pit = visit.path("table"), visit.fields.text("reason"), Pit(visit.dealers)
    await pit.set_status(table_id, pb.TABLE_STATUS_PAUSED, reason, request_id=visit.request_id)
    return _back(visit, "reloaded")


@pages.post("/floor/tables/{table}/settings", "ChangeSettings")
async def set_settings(visit: RequestContext) -> Response:
    settings, reason = await _changed_settings(visit), visit.fields.text("reason")
    pit = Pit(visit.dealers)
    await pit.change_settings(visit.path("table"), settings, reason, request_id=visit.request_id)
    return _back(visit, "scheduled")


@pages.post("/floor/tables/{table}/copy", "OpenTable")
async def open_copy(visit: RequestContext) -> Response:
    table_id, settings = visit.fields.text("table_id").lower(), await _changed_settings(visit)
    await Pit(visit.dealers).open_table(table_id, settings, request_id=visit.request_id)
    return _back(visit, "opened", table_id)


@pages.post("/floor/tables/{table}/remove", "RemovePlayer")
async def remove_player(visit: RequestContext) -> Response:
    sitting, reason = visit.fields.number("sitting"), visit.fields.text("reason")
    pit = Pit(visit.dealers)
    await pit.remove_player(visit.path("table"), sitting, reason, request_id=visit.request_id)
    return _back(visit, "removed")


@pages.post("/floor/tables/{table}/void", "VoidHand")
async def void_hand(visit: RequestContext) -> Response:
    hand, reason = visit.fields.number("hand"), visit.fields.text("reason")
    async with visit.second_person() as approver:
        await Pit(visit.dealers).void_hand(
            visit.path("table"), hand, reason, approver, request_id=visit.request_id
        )
    return _back(visit, "voided")


async def _changed_settings(visit: RequestContext) -> pb.TableSettings:
    changes = [line for line in visit.fields.text("changes").splitlines() if line.strip()]
    story = await glance(visit.dealers, visit.path("table"))
    return change_settings(_coming_settings(story), changes)


def _coming_settings(story: TableViewState) -> pb.TableSettings:
    view = story.update.view
    return view.next_settings if view.HasField("next_settings") else view.settings


def _back(visit: RequestContext, done: str, table_id: str = "") -> Response:
    visit.console.lookout.forget()
    return visit.go(f"/floor/tables/{quote(table_id or visit.path('table'))}", done=done)
