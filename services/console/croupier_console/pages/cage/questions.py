"""The question that a page asks before money moves.

The page's script shows it, and sends the same form again with `confirmed`. The question comes from
here, so that it shows the amount exactly as it will be booked.
"""

from starlette.responses import JSONResponse, Response

from croupier.v1.cage_pb2 import PlayerDetails
from croupier_console.web.request import RequestContext


def must_ask(ctx: RequestContext) -> bool:
    return ctx.is_scripted and not ctx.fields.text("confirmed")


def ask(ctx: RequestContext, act: str, cents: int, player: PlayerDetails | None = None) -> Response:
    """`act` names the question's text."""
    question = ctx.render("cage/question.html", act=act, cents=cents, player=player)
    return JSONResponse({"question": question})
