"""The floor at a glance: its tables, its throughput and its health."""

import asyncio
from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from croupier.client.tables import Tables
from croupier.names import plain_words
from croupier.runtime.limits import check_text
from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.table_pb2 import TABLE_STATUS_PAUSED
from croupier_console.data.answers import if_answered
from croupier_console.data.charts import curve
from croupier_console.games.registry import PRESENTERS
from croupier_console.web.cookies import Cookie
from croupier_console.web.filter_mistakes import catching_mistake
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
_GAME_OPTIONS = {query: _BY_QUERY[query].title for query in sorted(_BY_QUERY)}
_STATES: dict[str, Callable[[TableSummary], bool]] = {
    "": lambda table: True,
    "occupied": lambda table: bool(table.view.sittings),
    "stopped": lambda table: (
        table.quarantined or table.view.frozen or table.view.status == TABLE_STATUS_PAUSED
    ),
}


@pages.get("/floor", "GetBooks")
async def floor(ctx: RequestContext) -> Response:
    figures = await _figures(ctx)
    return ctx.page("floor/floor.html", figures["mistake"].status, games=_GAME_OPTIONS, **figures)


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
    tables, next_after, is_answered = Page[TableSummary]([], 1, TABLES_A_PAGE), "", True
    with catching_mistake(ctx) as mistake:
        state = ctx.fields.text("state")
        # A search looks among closed tables too, unless it names another state.
        if state == "closed" or (ctx.fields.text("find") and not state):
            found = await _search(ctx) if overview.tables is not None else None
            is_answered, found = found is not None, found or []
            tables = Page(found[:TABLES_A_PAGE], 1, TABLES_A_PAGE)
            next_after = tables.shown[-1].table_id if len(found) > TABLES_A_PAGE else ""
        else:
            listed = overview.tables or []
            if state == "stopped" and overview.tables is not None:
                listed = await _with_frozen(ctx, listed)
            chosen = _chosen(ctx, listed)
            tables = Page(chosen, ctx.fields.number("page"), TABLES_A_PAGE)
    return {
        "overview": overview,
        "tables": tables,
        "next_after": next_after,
        "no_dealer": overview.tables is None or not is_answered,
        "mistake": mistake,
        "hands": curve(rates.hands),
        "staked": curve([cents / 100 for cents in rates.staked_cents]),
    }


async def _search(ctx: RequestContext) -> list[TableSummary] | None:
    """A page and one table more, from the dealers. Closed tables are too many to keep here."""
    sought, after = (check_text(n, ctx.fields.text(n), empty=True) for n in ("find", "after"))
    return await if_answered(
        Tables(ctx.dealers).search(
            sought,
            game=ctx.fields.choice("game", _GAMES),
            only_closed=ctx.fields.text("state") == "closed",
            after=after,
            limit=TABLES_A_PAGE + 1,
        )
    )


async def _with_frozen(ctx: RequestContext, tables: list[TableSummary]) -> list[TableSummary]:
    """Adds the frozen tables that are closed. They still wait for a supervisor."""
    frozen = await if_answered(Tables(ctx.dealers).frozen()) or []
    by_id = {table.table_id: table for table in (*tables, *frozen)}
    return [by_id[table_id] for table_id in sorted(by_id)]


def _chosen(ctx: RequestContext, tables: list[TableSummary]) -> list[TableSummary]:
    in_state, game = ctx.fields.choice("state", _STATES), ctx.fields.choice("game", _GAMES)
    sought = ctx.fields.text("find")
    words = plain_words(sought) or [sought]
    return [
        table
        for table in tables
        if in_state(table)
        and (not game or table.view.settings.WhichOneof("game") == game)
        and (not sought or _has_words(table, words))
    ]


def _has_words(table: TableSummary, words: list[str]) -> bool:
    text = " ".join(plain_words(f"{table.table_id} {table.view.settings.name}"))
    return all(word in text for word in words)
