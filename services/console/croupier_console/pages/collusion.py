"""The page of pairs who may be cheating together, and their verdicts."""

from functools import partial

from starlette.responses import Response

from croupier.client.collusion import Collusion
from croupier.enum_words import enum_word
from croupier.v1.collusion_pb2 import (
    RULING_CLEARED,
    RULING_CONFIRMED,
    RULING_UNSPECIFIED,
    CheatingKind,
    Ruling,
)
from croupier_console.data.names import names_of
from croupier_console.web.cookies import Cookie
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

PAIRS_A_PAGE = 20
_RULINGS = {"cleared": RULING_CLEARED, "confirmed": RULING_CONFIRMED}


@pages.get("/audit/collusion", "GetCollusion")
async def pairs(ctx: RequestContext) -> Response:
    answer = await _client(ctx).report()
    # Those that wait for a verdict come first, so that old cases do not bury them.
    flagged = sorted(answer.report.flagged, key=lambda pair: not pair.open)
    page = Page(flagged, ctx.fields.number("page") or 1, PAIRS_A_PAGE)
    shown = [*page.shown, *answer.report.unflagged]
    ids = [each for pair in shown for each in (*pair.players, pair.verdict.staff_id) if each]
    return ctx.page(
        "audit/collusion.html",
        report=answer.report,
        behind=answer.behind,
        page=page,
        kind_word=partial(enum_word, CheatingKind),
        ruling_word=partial(enum_word, Ruling),
        names=await names_of(ctx.wallet, ids),
        calendar=await ctx.auditor.calendar(),
    )


@pages.post("/audit/collusion", "RecordVerdict")
async def record_verdict(ctx: RequestContext) -> Response:
    one, other, ruling, reason = map(ctx.fields.text, ("one", "other", "ruling", "reason"))
    number = _RULINGS.get(ruling, RULING_UNSPECIFIED)
    await _client(ctx).record_verdict(one, other, number, reason, request_id=ctx.request_id)
    return ctx.redirect("/audit/collusion", done="verdict_recorded")


def _client(ctx: RequestContext) -> Collusion:
    return Collusion(ctx.app.clients.auditor(ctx.token))
