"""The floor at a glance: its tables, its pulse and its health."""

import asyncio
from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_PAUSED
from croupier_console.data.charts import curve
from croupier_console.web.cookies import Cookie
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages
from croupier_console.web.sse import LivePage

pages = Pages(Cookie.STAFF)

TABLES_A_PAGE = 48
_REDRAW_S = 1.0
_GAMES = {"": "", "holdem": "holdem", "grand-prix": "grand_prix"}
_STATES: dict[str, Callable[[TableSummary], bool]] = {
    "": lambda table: table.view.status != TABLE_STATUS_CLOSED,
    "occupied": lambda table: bool(table.view.sittings),
    "stopped": lambda table: (
        table.quarantined or table.view.frozen or table.view.status == TABLE_STATUS_PAUSED
    ),
    "closed": lambda table: table.view.status == TABLE_STATUS_CLOSED,
}


@pages.get("/floor", "GetBooks")
async def floor(visit: RequestContext) -> Response:
    return visit.page("floor/floor.html", **await _figures(visit))


@pages.get("/floor/live", "GetBooks")
async def floor_live(visit: RequestContext) -> Response:
    async def follow(page: LivePage) -> None:
        while True:
            visit.console.sessions.verify(visit.token)
            await page.show(visit.render("floor/live.html", **await _figures(visit)))
            await asyncio.sleep(_REDRAW_S)

    return visit.live(follow)


async def _figures(visit: RequestContext) -> dict[str, Any]:
    overview = await visit.console.lookout.overview(visit.token)
    rates = visit.console.pulse.rates()
    tables = _chosen(visit, overview.tables or [])
    return {
        "overview": overview,
        "tables": Page(tables, visit.fields.number("page"), TABLES_A_PAGE),
        "hands": curve(rates.hands),
        "staked": curve([cents / 100 for cents in rates.staked_cents]),
    }


def _chosen(visit: RequestContext, tables: list[TableSummary]) -> list[TableSummary]:
    in_state, game = visit.fields.choice("state", _STATES), visit.fields.choice("game", _GAMES)
    sought = visit.fields.text("find").casefold()
    return [
        table
        for table in tables
        if in_state(table)
        and (not game or table.view.settings.WhichOneof("game") == game)
        and (sought in table.table_id or sought in table.view.settings.name.casefold())
    ]
