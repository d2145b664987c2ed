"""A terminal at the table."""

from functools import partial
from typing import Any
from urllib.parse import quote

from starlette.responses import Response

from croupier.client.stakes import usual_buy_in_cents
from croupier.client.tables import Tables
from croupier.games.grand_prix.bets import BETS
from croupier.games.grand_prix.pay_table import Line, ThreeCardLine
from croupier.v1.action_pb2 import ACTION_KIND_PLACE_BETS, Action, ActionKind
from croupier_console.pages.lobby import note_activity
from croupier_console.table_view.live import follow_table, glance
from croupier_console.table_view.scene import Scene
from croupier_console.table_view.state import TableViewState
from croupier_console.web.cookies import Cookie
from croupier_console.web.fields import Fields
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.PLAYER)

_KINDS = {name.removeprefix("ACTION_KIND_").lower(): kind for name, kind in ActionKind.items()[1:]}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}


@pages.get("/terminal/tables/{table}", "Sit")
async def table(visit: RequestContext) -> Response:
    table_id = visit.path("table")
    story = await glance(visit.dealers, table_id)
    return visit.page("terminal/table.html", **_at_the_table(visit, story))


@pages.get("/terminal/tables/{table}/live", "Sit")
async def table_live(visit: RequestContext) -> Response:
    def draw(story: TableViewState) -> str:
        return visit.render("terminal/live.html", **_at_the_table(visit, story))

    return visit.live(partial(follow_table, visit.dealers, visit.path("table"), draw))


@pages.post("/terminal/tables/{table}/sit", "Sit")
async def sit(visit: RequestContext) -> Response:
    """Takes a seat and buys chips. At a full table the form has no amount, and joins the list."""
    table_id, tables, cents = (
        visit.path("table"),
        Tables(visit.dealers),
        visit.fields.number("cents"),
    )
    seated = await tables.sit(
        table_id,
        wait=not cents,
        post_blind=bool(visit.fields.text("post_blind")),
        request_id=visit.request_id,
    )
    if cents:
        await tables.buy_chips(table_id, seated.sitting, cents, request_id=f"{visit.request_id}+")
    return await _done(visit)


@pages.post("/terminal/tables/{table}/buy", "BuyChips")
async def buy_chips(visit: RequestContext) -> Response:
    cents, tables = visit.fields.number("cents"), Tables(visit.dealers)
    await tables.buy_chips(*_sitting(visit), cents, request_id=visit.request_id)
    return await _done(visit)


@pages.post("/terminal/tables/{table}/act", "Act")
async def act(visit: RequestContext) -> Response:
    decision, action = visit.fields.number("decision"), _action(visit.fields)
    await Tables(visit.dealers).act(*_sitting(visit), decision, action, request_id=visit.request_id)
    return await _done(visit)


@pages.post("/terminal/tables/{table}/sit-out", "SitOut")
async def sit_out(visit: RequestContext) -> Response:
    await Tables(visit.dealers).sit_out(*_sitting(visit), request_id=visit.request_id)
    return await _done(visit)


@pages.post("/terminal/tables/{table}/sit-in", "SitIn")
async def sit_in(visit: RequestContext) -> Response:
    post_blind, tables = bool(visit.fields.text("post_blind")), Tables(visit.dealers)
    await tables.sit_in(*_sitting(visit), post_blind=post_blind, request_id=visit.request_id)
    return await _done(visit)


@pages.post("/terminal/tables/{table}/leave", "Leave")
async def leave(visit: RequestContext) -> Response:
    tables = Tables(visit.dealers)
    await tables.leave(*_sitting(visit), finish_hand=True, request_id=visit.request_id)
    return await _done(visit)


def _at_the_table(visit: RequestContext, story: TableViewState) -> dict[str, Any]:
    view = story.update.view
    sittings = {sitting.sitting: sitting for sitting in view.sittings}
    own = next((own for own in reversed(story.update.own) if own.sitting in sittings), None)
    scene = Scene(story, visit.words, own.sitting if own else 0)
    turn = scene.own.turn if scene.own else None
    return {
        "table_id": story.update.table_id,
        "story": story,
        "scene": scene,
        "own": own,
        "sitting": sittings[own.sitting] if own else None,
        "turn": turn,
        "legal": {_KIND_NAMES[legal.kind]: legal for legal in turn.legal_actions} if turn else {},
        "usual_buy_in_cents": usual_buy_in_cents(view.settings),
        "lines": [line.name.lower() for line in Line],
        "three_card_lines": [line.name.lower() for line in ThreeCardLine],
    }


def _action(fields: Fields) -> Action:
    kind = fields.choice("kind", _KINDS)
    if kind != ACTION_KIND_PLACE_BETS:
        cents = fields.number("cents") if fields.text("kind") in ("bet", "raise") else 0
        return Action(kind=kind, amount_cents=cents, bet=fields.number("bet", BETS))
    # The entropy is the browser's own, or the check of the deal would prove nothing.
    return Action(
        kind=kind,
        bets_cents=[fields.number("cents")] * BETS,
        five_card_bonus_cents=fields.number("five_card_cents"),
        three_card_bonus_cents=fields.number("three_card_cents"),
        commitment=fields.hex("commitment"),
        entropy=fields.hex("entropy"),
    )


def _sitting(visit: RequestContext) -> tuple[str, int]:
    return visit.path("table"), visit.fields.number("sitting")


async def _done(visit: RequestContext) -> Response:
    await note_activity(visit)
    return visit.stay(f"/terminal/tables/{quote(visit.path('table'))}")


@pages.get("/terminal/tables/{table}/rules", "Sit")
async def rules(visit: RequestContext) -> Response:
    rules = await Tables(visit.dealers).rules(visit.path("table"), visit.words.language)
    return visit.page("terminal/rules.html", rules=rules)
