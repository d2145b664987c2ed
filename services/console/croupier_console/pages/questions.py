"""The question that a page asks before money moves, or before an act that is hard to undo.

The page's script shows it, and sends the same form again with `confirmed`. The question comes from
here, so that it shows the amount exactly as it will be booked.
"""

from starlette.responses import JSONResponse, Response

from croupier.v1.cage_pb2 import PlayerDetails
from croupier_console.web.request import RequestContext


def must_ask(ctx: RequestContext) -> bool:
    return ctx.is_scripted and not ctx.fields.text("confirmed")


def ask(
    ctx: RequestContext,
    act: str,
    cents: int | None = None,
    player: PlayerDetails | None = None,
    note: str = "",
) -> Response:
    """`act` names the question's text."""
    return ask_with(ctx, "cage/question.html", act=act, cents=cents, player=player, note=note)


def ask_with(ctx: RequestContext, template: str, **values: object) -> Response:
    return JSONResponse({"question": ctx.render(template, **values)})
