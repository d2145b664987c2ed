"""What every page of a terminal needs to know of its player's tournaments."""

from croupier.client.tournaments import Tournaments
from croupier.durations import MINUTE_MS
from croupier.runtime.wall_clock import now_ms
from croupier.tournament_ids import tournament_of
from croupier_console.data.answers import if_answered
from croupier_console.data.tournaments import Seen, listed
from croupier_console.web.renewal import renew_player, renew_terminal
from croupier_console.web.request import RequestContext

_RENEW_WITH_MS_LEFT = 5 * MINUTE_MS


async def list_for(ctx: RequestContext, *, ended: int = 0) -> list[Seen]:
    """Every tournament, with the player's part in it."""
    tournaments = listed(await Tournaments(ctx.dealers).list_all(ended=ended))
    ctx.entries.note(tournaments)
    return tournaments


async def look_at(ctx: RequestContext, tournament_id: str, *, fresh: bool = False) -> Seen:
    followed = ctx.app.tournaments
    seen = await followed.for_player(tournament_id, ctx.caller.subject, ctx.token, fresh=fresh)
    ctx.entries.update(seen)
    return seen


async def of_table(ctx: RequestContext, table_id: str) -> Seen | None:
    """A table opens in time for the player's turn, even if its tournament cannot be read."""
    return await if_answered(look_at(ctx, tournament_of(table_id), fresh=True))


async def entered(ctx: RequestContext) -> list[Seen]:
    """Those that the player is in. One that cannot be read just now is left out."""
    if ctx.entries.tournament_ids is None:
        await if_answered(list_for(ctx))
    ids = sorted(ctx.entries.tournament_ids or ())
    found = [await if_answered(look_at(ctx, each)) for each in ids]
    return [each for each in found if each and each.is_in]


async def table_in_play(ctx: RequestContext) -> str:
    """The table at which a player who has just signed in is being dealt to, if there is one."""
    tournaments = await if_answered(list_for(ctx)) or ()
    return next((each.own.standing.table_id for each in tournaments if each.table_number), "")


async def keep_signed_in(ctx: RequestContext) -> None:
    """Renews the token of a player who waits for a start, or for a break or a pause to end."""
    is_due = ctx.caller.session and ctx.caller.expires_ms - now_ms() < _RENEW_WITH_MS_LEFT
    if is_due and ctx.entries.tournament_ids:
        tournaments = await if_answered(ctx.app.tournaments.all()) or ()
        if ctx.entries.excuse_idleness(tournaments):
            await renew_player(ctx)
            await renew_terminal(ctx)
