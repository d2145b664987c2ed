"""A tournament's clock, for a screen in the room. It needs no sign-in."""

from starlette.responses import Response

from croupier.refusals import Refused
from croupier.tournament_ids import series_of
from croupier.tournaments.reasons import TournamentReason
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.PLAYER)


@pages.get("/clock/{name}", None)
async def clock(ctx: RequestContext) -> Response:
    """`name` is a tournament's id, or a series, which shows its event in play or else its next.

    Only a listed tournament is read, so that a stranger cannot make the dealer search its history.
    """
    name, tournaments = ctx.path("name"), await ctx.app.tournaments.all()
    named = [each for each in tournaments if each.id == name]
    named = named or [each for each in tournaments if series_of(each.id) == name]
    if not named:
        raise Refused(TournamentReason.NO_SUCH_TOURNAMENT)
    seen = next((each for each in named if each.is_under_way), named[0])
    if seen.status == "finished":
        seen = await ctx.app.tournaments.public(seen.id)
    return ctx.page("tournaments/clock.html", seen=seen)
