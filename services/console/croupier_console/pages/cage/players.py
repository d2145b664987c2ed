"""What the pages about players share."""

from urllib.parse import quote

from starlette.responses import Response

from croupier.client.cage import Cage
from croupier.v1.cage_pb2 import FindPlayersResponse, PlayerDetails
from croupier_console.web.request import RequestContext

_MATCHES_A_PAGE = 25


async def details_of(ctx: RequestContext, player_id: str) -> PlayerDetails:
    """A player's details. An erased or a demo account has no name."""
    found = (await Cage(ctx.wallet).find_players(player_id)).players
    nameless = PlayerDetails(player_id=player_id)
    return next((each for each in found if each.player_id == player_id), nameless)


async def search(
    ctx: RequestContext, sought: str, token: str = ""
) -> tuple[FindPlayersResponse, PlayerDetails | None]:
    """A page of matches, and the player who alone matches exactly, if there is one."""
    found = await Cage(ctx.wallet).find_players(sought, size=_MATCHES_A_PAGE, token=token)
    return found, found.players[0] if found.exact_count == 1 and not token else None


def to_account(ctx: RequestContext, player_id: str, **query: object) -> Response:
    given = {name: value for name, value in query.items() if value}
    return ctx.redirect(f"/cage/players/{quote(player_id)}", **given)
