"""The form that announces a tournament. Its fields are the keys of an event's file."""

from starlette.responses import Response

from croupier.client.tournaments import Tournaments
from croupier.client.wallet import Wallet
from croupier.games.reasons import TableReason
from croupier.refusals import Refused
from croupier.runtime.wall_clock import now_ms
from croupier.seeds import tournament_from
from croupier.seeds.structures import load_structures
from croupier.seeds.tournaments import DEFAULT_STRUCTURE, KEYS
from croupier_console.pages.tournaments.pit import back
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)


@pages.get("/floor/new-tournament", "CreateTournament")
async def new_tournament(ctx: RequestContext) -> Response:
    t = ctx.translator
    return ctx.page(
        "tournaments/pit_new.html",
        structures={name: t.label("structures", name) for name in load_structures()},
        usual_structure=DEFAULT_STRUCTURE,
        calendar=await Wallet(ctx.wallet).calendar(),
    )


@pages.post("/floor/new-tournament", "CreateTournament")
async def create(ctx: RequestContext) -> Response:
    zone = (await Wallet(ctx.wallet).calendar()).local(now_ms()).tzinfo
    try:
        settings = tournament_from({key: ctx.fields.text(key) for key in KEYS}, str(zone), now_ms())
    except Refused as refused:
        raise _by_label(ctx, refused) from None
    series, client = ctx.fields.text("series").lower(), Tournaments(ctx.dealers)
    return back(ctx, await client.create(series, settings, request_id=ctx.request_id), "created")


def _by_label(ctx: RequestContext, refused: Refused) -> Refused:
    """Names the field at fault as the form does."""
    t, key = ctx.translator, refused.metadata.get("key", "")
    _, found, cause = refused.message.partition(f": {key} ")
    if not found:
        return refused
    text = t("setting_mistakes.other", label=t.label("tournament_form", key), cause=cause)
    return Refused(TableReason.BAD_SETTINGS, text)
