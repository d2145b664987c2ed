"""The floor at a glance: its tables, its throughput and its health."""

import asyncio
from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_PAUSED
from croupier_console.data.charts import curve
from croupier_console.games.registry import PRESENTERS
from croupier_console.web.cookies import Cookie
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages
from croupier_console.web.sse import LivePage

pages = Pages(Cookie.STAFF)

TABLES_A_PAGE = 48
_REDRAW_S = 1.0
# A query writes a game's name with hyphens.
_BY_QUERY = {name.replace("_", "-"): presenter for name, presenter in PRESENTERS.items()}
_GAMES = {"": ""} | {query: presenter.name for query, presenter in _BY_QUERY.items()}
_GAME_OPTIONS = {"": "Both games" if len(PRESENTERS) == 2 else "All games"} | {
    query: _BY_QUERY[query].title for query in sorted(_BY_QUERY)
}
_STATES: dict[str, Callable[[TableSummary], bool]] = {
    "": lambda table: table.view.status != TABLE_STATUS_CLOSED,
    "occupied": lambda table: bool(table.view.sittings),
    "stopped": lambda table: (
        table.quarantined or table.view.frozen or table.view.status == TABLE_STATUS_PAUSED
    ),
    "closed": lambda table: table.view.status == TABLE_STATUS_CLOSED,
}


@pages.get("/floor", "GetBooks")
async def floor(ctx: RequestContext) -> Response:
    return ctx.page("floor/floor.html", game_options=_GAME_OPTIONS, **await _figures(ctx))


@pages.get("/floor/live", "GetBooks")
async def floor_live(ctx: RequestContext) -> Response:
    async def follow(page: LivePage) -> None:
        while True:
            ctx.app.sessions.verify(ctx.token)
            await page.show(ctx.render("floor/live.html", **await _figures(ctx)))
            await asyncio.sleep(_REDRAW_S)

    return ctx.live(follow)


async def _figures(ctx: RequestContext) -> dict[str, Any]:
    overview = await ctx.app.overview_cache.overview(ctx.token)
    rates = ctx.app.throughput.rates()
    tables = _chosen(ctx, overview.tables or [])
    return {
        "overview": overview,
        "tables": Page(tables, ctx.fields.number("page"), TABLES_A_PAGE),
        "hands": curve(rates.hands),
        "staked": curve([cents / 100 for cents in rates.staked_cents]),
    }


def _chosen(ctx: RequestContext, tables: list[TableSummary]) -> list[TableSummary]:
    in_state, game = ctx.fields.choice("state", _STATES), ctx.fields.choice("game", _GAMES)
    sought = ctx.fields.text("find").casefold()
    return [
        table
        for table in tables
        if in_state(table)
        and (not game or table.view.settings.WhichOneof("game") == game)
        and (sought in table.table_id or sought in table.view.settings.name.casefold())
    ]
