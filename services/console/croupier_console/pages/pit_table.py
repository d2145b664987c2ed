"""One table as staff see it, kept live: its play, who is at it, and its settings."""

from functools import partial
from typing import Any
from urllib.parse import quote

from starlette.responses import Response

from croupier.client.pit import coming_settings
from croupier.client.tables import Tables
from croupier.refusals import Refused
from croupier.stakes import check_move
from croupier.tournament_ids import tournament_of
from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.table_pb2 import TableSettings, TableView
from croupier_console.data.names import names_of
from croupier_console.settings_form import SettingsForm
from croupier_console.table_view.live import fetch_table_state, follow_table
from croupier_console.table_view.scene_builder import build_scene
from croupier_console.table_view.state import TableViewState
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)


@pages.get("/floor/tables/{table}", "GetBooks")
async def table(ctx: RequestContext) -> Response:
    table_id = ctx.path("table")
    try:
        state = await fetch_table_state(ctx.dealers, table_id)
    except Refused as refused:
        if refused.reason != "TABLE_QUARANTINED":
            raise
        if tournament_id := tournament_of(table_id):
            return ctx.redirect(f"/floor/tournaments/{quote(tournament_id)}")
        return ctx.page("floor/quarantine.html", table_id=table_id)
    template = "tournaments/pit_table.html" if tournament_of(table_id) else "floor/table.html"
    return ctx.page(template, **await _TablePage(ctx, table_id).values(state))


@pages.get("/floor/tables/{table}/live", "GetBooks")
async def table_live(ctx: RequestContext) -> Response:
    page = _TablePage(ctx, ctx.path("table"))
    return ctx.live(partial(follow_table, ctx.dealers, ctx.path("table"), page.redraw))


class _TablePage:
    """Remembers what seldom changes, so that an action needs no call and redraws no form."""

    def __init__(self, ctx: RequestContext, table_id: str) -> None:
        self._ctx, self._table_id = ctx, table_id
        self._player_ids: dict[int, str] = {}
        self._names: dict[str, str] = {}
        self._drawn_settings: tuple[TableSettings, TableSettings] | None = None

    async def redraw(self, state: TableViewState) -> str:
        return self._ctx.render("floor/table_live.html", **await self.values(state))

    async def values(self, state: TableViewState) -> dict[str, Any]:
        # The table may move on during a call, so the view is read after the last one.
        values = await self._changed_settings(state.update.view)
        while any(each.sitting not in self._player_ids for each in state.update.view.sittings):
            await self._ask_who_sits(state.update.view)
        view, t = state.update.view, self._ctx.translator
        names = {
            sitting: self._names.get(each) or each for sitting, each in self._player_ids.items()
        }
        return values | {
            "table_id": self._table_id,
            "state": state,
            "view": view,
            "scene": build_scene(state, t, names=names),
            "player_ids": self._player_ids,
            "names": self._names,
        }

    async def _changed_settings(self, view: TableView) -> dict[str, Any]:
        if view.settings.tournament_id or self._drawn_settings == (
            view.settings,
            view.next_settings,
        ):
            return {}
        self._drawn_settings = view.settings, view.next_settings
        t, jackpots = self._ctx.translator, self._ctx.app.control.jackpots
        settings = list(SettingsForm(coming_settings(view), t, jackpots))
        return {"settings": settings, "move_to": await self._tables_to_move_to(view)}

    async def _ask_who_sits(self, view: TableView) -> None:
        sitters = await Tables(self._ctx.dealers).sitters(self._table_id)
        # Someone in the view may have left since, and then has no id.
        self._player_ids = {each.sitting: "" for each in view.sittings}
        self._player_ids |= {sitting: each.player_id for sitting, each in sitters.items()}
        self._names = await names_of(self._ctx.wallet, self._player_ids.values())

    async def _tables_to_move_to(self, view: TableView) -> list[TableSummary]:
        tables = await Tables(self._ctx.dealers).list_all() if self._ctx.may("MovePlayer") else []
        others = [each for each in tables if each.table_id != self._table_id]
        return [each for each in others if not each.quarantined and _takes(each, view.settings)]


def _takes(table: TableSummary, settings: TableSettings) -> bool:
    try:
        check_move(settings, table.view)
    except Refused:
        return False
    return True
