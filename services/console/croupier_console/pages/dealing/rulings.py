"""When something goes wrong: the croupier's declarations, and a supervisor's correction.

Each has a page that is not live and names its hand, so that nothing moves under a finger.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.responses import Response

from croupier.client.croupier import Croupier
from croupier.refusals import CallReason, Refused
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED
from croupier_console.fields import whole_number
from croupier_console.pages.dealing.forms import croupier_at, keyed_card, screen_path
from croupier_console.web.access import may
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

# What the journal keeps as the reason, which is in English whatever the screen's language.
_MISDEALS = {"wrong_seat": "wrong seat", "wrong_count": "wrong count"}
_EXPOSED = "exposed-"


@pages.get("/deal/{table}/mishap", "GetDeal")
async def mishap(ctx: RequestContext) -> Response:
    view = (await croupier_at(ctx).deal()).update.view
    return ctx.page("dealing/mishap.html", view=view, path=screen_path(ctx), misdeals=_MISDEALS)


@pages.post("/deal/{table}/mishap", "GetDeal")
async def declare(ctx: RequestContext) -> Response:
    croupier, hand, request_id = croupier_at(ctx), ctx.fields.number("hand"), ctx.request_id
    what = ctx.fields.text("what")
    if what == "early_board":
        await croupier.declare_early_board(hand, request_id=request_id)
    elif what.startswith(_EXPOSED):
        place = whole_number("place", what.removeprefix(_EXPOSED), 99)
        await croupier.declare_exposed_card(hand, place, request_id=request_id)
    else:
        reason = ctx.fields.choice("what", _MISDEALS)
        await croupier.declare_misdeal(hand, reason, request_id=request_id)
    return ctx.redirect(screen_path(ctx))


@pages.get("/deal/{table}/correct", "GetDeal")
async def correction(ctx: RequestContext) -> Response:
    view = (await croupier_at(ctx).deal()).update.view
    place, is_same_hand = ctx.fields.number("place"), ctx.fields.number("hand") == view.hand
    found = (c for c in view.deal.cards if c.at.place == place and c.may_correct and is_same_hand)
    return ctx.page(
        "dealing/correct.html",
        view=view,
        path=screen_path(ctx),
        card=next(found, None),
        is_keyed=view.settings.cards == CARD_SOURCE_KEYED,
    )


@pages.post("/deal/{table}/correct", "GetDeal")
async def correct(ctx: RequestContext) -> Response:
    fields = ctx.fields
    hand, place = fields.number("hand"), fields.number("place", 99)
    card = "" if fields.text("rescan") else keyed_card(ctx)
    async with _supervisor(ctx) as supervisor:
        reason = fields.text("reason")
        await supervisor.correct_card(hand, place, card, reason, request_id=ctx.request_id)
    return ctx.redirect(screen_path(ctx))


@asynccontextmanager
async def _supervisor(ctx: RequestContext) -> AsyncIterator[Croupier]:
    """The person who is signed in, or else the supervisor who signs on the croupier's tablet."""
    if ctx.may("CorrectCard"):
        yield Croupier(ctx.dealers, ctx.path("table"))
        return
    async with ctx.second_person() as token:
        if not (token and may(ctx.app.sessions.verify(token), "CorrectCard")):
            raise Refused(CallReason.SECOND_PERSON_NEEDED, "only a supervisor can correct a card")
        yield Croupier(ctx.dealers.as_bearer(token), ctx.path("table"))
