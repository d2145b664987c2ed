"""Money that waits for a supervisor: held wins and frozen tables."""

import asyncio

from starlette.responses import Response

from croupier.client.auditor import Auditor
from croupier.client.review import Review
from croupier.client.wallet import Wallet
from croupier.v1.ledger_pb2 import HeldWin
from croupier_console.data.answers import if_answered, without_retries
from croupier_console.data.names import names_of
from croupier_console.fields import whole_number
from croupier_console.web.cookies import Cookie
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_WINS_A_PAGE = 25
_OWED = "owed-"


@pages.get("/floor/approvals", "ListHeldWins")
async def approvals(ctx: RequestContext) -> Response:
    review = Review(ctx.wallet)
    wins = Page(await review.held_wins(), ctx.fields.number("page"), _WINS_A_PAGE)
    frozen, calendar = await review.frozen_tables(), await Wallet(ctx.wallet).calendar()
    ids = [win.player_id for win in wins.shown]
    ids += [sitting.player_id for table in frozen for sitting in table.sittings]
    # A hand is asked for once, although a bad beat holds a win for everyone at its table.
    hands = {(win.table_id, win.hand) for win in wins.shown}
    names, *ended_ms = await asyncio.gather(
        names_of(ctx.wallet, ids), *(_ended_ms(ctx, *hand) for hand in hands)
    )
    return ctx.page(
        "floor/approvals.html",
        wins=wins,
        ended_ms=dict(zip(hands, ended_ms, strict=True)),
        frozen=frozen,
        names=names,
        calendar=calendar,
    )


@pages.post("/floor/approvals/approve", "DecideHeldWin")
async def approve(ctx: RequestContext) -> Response:
    await Review(ctx.wallet).approve_win(_win(ctx), request_id=ctx.request_id)
    return _back(ctx, "approved")


@pages.post("/floor/approvals/reject", "DecideHeldWin")
async def reject(ctx: RequestContext) -> Response:
    win, reason = _win(ctx), ctx.fields.text("reason")
    async with ctx.second_person() as approver:
        await Review(ctx.wallet).reject_win(win, reason, approver, request_id=ctx.request_id)
    return _back(ctx, "prize_rejected" if win.jackpot_id else "rejected")


@pages.post("/floor/approvals/release", "ReleaseTable")
async def release(ctx: RequestContext) -> Response:
    fields = ctx.fields
    corrected = {
        whole_number("sitting", name.removeprefix(_OWED)): fields.money(name)
        for name in fields.names()
        if name.startswith(_OWED) and fields.text(name)
    }
    table_id, reason = fields.text("table"), fields.text("reason")
    async with ctx.second_person() as approver:
        await Review(ctx.wallet).release_table(
            table_id, reason, approver, corrected, request_id=ctx.request_id
        )
    return _back(ctx, "released")


async def _ended_ms(ctx: RequestContext, table_id: str, number: int) -> int:
    """When a hand ended, or 0 while the auditor is away: a decision does not need it."""
    auditor = Auditor(without_retries(ctx.app.clients.auditor(ctx.token)))
    hand = await if_answered(auditor.hand(table_id, number))
    return hand.summary.ended_ms if hand else 0


def _win(ctx: RequestContext) -> HeldWin:
    fields = ctx.fields
    return HeldWin(
        table_id=fields.text("table"),
        hand=fields.number("hand"),
        sitting=fields.number("sitting"),
        jackpot_id=fields.text("jackpot"),
    )


def _back(ctx: RequestContext, done: str) -> Response:
    ctx.app.overview_cache.invalidate()
    return ctx.replace_item(ctx.translator(f"notices.{done}"), "/floor/approvals", done=done)
