"""The pit's pages for jackpots. Their prizes are approved with the other held wins."""

from urllib.parse import quote

from starlette.responses import Response

from croupier.client.jackpots import Jackpots, coming_settings
from croupier.client.wallet import Wallet
from croupier_console.games.registry import PRESENTERS
from croupier_console.pages.questions import ask, must_ask
from croupier_console.settings_form import JackpotForm
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_EXAMPLES = {name: it.example_jackpot for name, it in PRESENTERS.items() if it.example_jackpot}


@pages.get("/floor/jackpots", "ListJackpots")
async def all_jackpots(ctx: RequestContext) -> Response:
    listed = await Jackpots(ctx.wallet).list_all(include_retired=True)
    listed.sort(key=lambda each: bool(each.successor_id))
    return ctx.page("jackpots/list.html", jackpots=listed, games=list(_EXAMPLES))


@pages.get("/floor/new-jackpot", "OpenJackpot")
async def new_jackpot(ctx: RequestContext) -> Response:
    form = JackpotForm(ctx.fields.choice("game", _EXAMPLES), ctx.translator)
    return ctx.page("jackpots/new.html", settings=list(form))


@pages.post("/floor/new-jackpot", "OpenJackpot")
async def open_jackpot(ctx: RequestContext) -> Response:
    fields = ctx.fields
    settings = JackpotForm(fields.choice("game", _EXAMPLES), ctx.translator).filled(fields)
    jackpot_id = fields.text("jackpot_id").lower()
    meter_cents = fields.money("meter") if fields.text("meter") else 0
    if (cents := meter_cents or settings.seed_cents) and must_ask(ctx):
        return ask(ctx, "open_jackpot", cents)
    await Jackpots(ctx.wallet).open(jackpot_id, settings, meter_cents, request_id=ctx.request_id)
    return _back(ctx, "jackpot_opened", jackpot_id)


@pages.get("/floor/jackpots/{jackpot}", "ListJackpots")
async def one_jackpot(ctx: RequestContext) -> Response:
    client, t = Jackpots(ctx.wallet), ctx.translator
    jackpot = await client.get(ctx.path("jackpot"))
    game = jackpot.settings.WhichOneof("game")
    return ctx.page(
        "jackpots/jackpot.html",
        jackpot=jackpot,
        present=list(JackpotForm(jackpot.settings, t)),
        settings=list(JackpotForm(coming_settings(jackpot), t)),
        successors={
            each.jackpot_id: f"{each.settings.name} ({each.jackpot_id})"
            for each in await client.meters()
            if each.jackpot_id != jackpot.jackpot_id and each.settings.WhichOneof("game") == game
        },
        calendar=await Wallet(ctx.wallet).calendar(),
    )


@pages.post("/floor/jackpots/{jackpot}/settings", "ChangeJackpot")
async def change(ctx: RequestContext) -> Response:
    client = Jackpots(ctx.wallet)
    jackpot = await client.get(ctx.path("jackpot"))
    settings = JackpotForm(coming_settings(jackpot), ctx.translator).filled(ctx.fields)
    if settings.seed_cents > jackpot.settings.seed_cents and must_ask(ctx):
        return ask(ctx, "raise_seed", settings.seed_cents)
    changed = await client.change(jackpot.jackpot_id, settings, request_id=ctx.request_id)
    return _back(ctx, "jackpot_change_waits" if changed.waits else "jackpot_changed")


@pages.post("/floor/jackpots/{jackpot}/correct", "CorrectJackpot")
async def correct(ctx: RequestContext) -> Response:
    fields = ctx.fields
    order = fields.money("seed"), fields.money("take_back"), fields.text("reason")
    async with ctx.second_person() as approver:
        await Jackpots(ctx.wallet).correct(
            ctx.path("jackpot"), *order, approver, request_id=ctx.request_id
        )
    return _back(ctx, "jackpot_corrected")


@pages.post("/floor/jackpots/{jackpot}/retire", "RetireJackpot")
async def retire(ctx: RequestContext) -> Response:
    successor_id, reason = ctx.fields.text("into"), ctx.fields.text("reason")
    async with ctx.second_person() as approver:
        await Jackpots(ctx.wallet).retire(
            ctx.path("jackpot"), successor_id, reason, approver, request_id=ctx.request_id
        )
    return _back(ctx, "jackpot_retired", successor_id)


def _back(ctx: RequestContext, done: str, jackpot_id: str = "") -> Response:
    ctx.app.meters.invalidate()
    return ctx.redirect(f"/floor/jackpots/{quote(jackpot_id or ctx.path('jackpot'))}", done=done)
