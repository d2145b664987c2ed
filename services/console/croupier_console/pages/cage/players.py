"""What the pages about one player share."""

from urllib.parse import quote

from starlette.responses import Response

from croupier.client.cage import Cage
from croupier.refusals import Refused
from croupier.v1.cage_pb2 import PlayerDetails
from croupier_console.reasons import ConsoleReason
from croupier_console.web.request import RequestContext


async def details_of(ctx: RequestContext, player_id: str) -> PlayerDetails:
    """A player's details. An erased or a demo account has only its id."""
    found = (await Cage(ctx.wallet).find_players(player_id)).players
    nameless = PlayerDetails(player_id=player_id)
    return next((each for each in found if each.player_id == player_id), nameless)


def new_pin(ctx: RequestContext) -> str:
    """The PIN that the player typed twice."""
    if ctx.fields.text("pin") != ctx.fields.text("pin_again"):
        raise Refused(ConsoleReason.PINS_DIFFER)
    return ctx.fields.text("pin")


def to_account(ctx: RequestContext, player_id: str, **query: object) -> Response:
    return ctx.redirect(f"/cage/players/{quote(player_id)}", **query)
