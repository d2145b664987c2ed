"""The audit's pages: findings, and hands searched for and replayed."""

import asyncio
from urllib.parse import quote

from starlette.responses import Response

from croupier.gaming_days import Calendar
from croupier.refusals import CallReason, Refused
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.auditor_pb2 import FindHandsResponse, GetHandResponse, HeldWinOutcome, VoidOrder
from croupier_console.data.names import names_of, one_player_id, players_called
from croupier_console.fields import whole_number
from croupier_console.table_view.replay import scenes_of
from croupier_console.web.cookies import Cookie
from croupier_console.web.filter_mistakes import catching_mistake
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

HANDS_A_PAGE = 25
_FINDING = "finding-"


@pages.get("/audit", "GetReport")
async def find_hands(ctx: RequestContext) -> Response:
    calendar, typed, found = await ctx.auditor.calendar(), ctx.fields.text("player"), None
    called = await players_called(ctx.wallet, typed)
    # A bot, a guest and an erased player are known only by id.
    player_id = called.players[0].player_id if called.players else typed
    with catching_mistake(ctx) as mistake:
        if number := ctx.fields.number("hand"):
            return await _go_to_hand(ctx, number)
        if len(called.players) < 2:
            found = await _hands(ctx, calendar, player_id)
    audit = await ctx.auditor.status()
    ids = [each for done in audit.acknowledgements for each in (done.staff_id, done.approver_id)]
    ids += [each for hand in (found.hands if found else ()) for each in hand.player_ids]
    return ctx.page(
        "audit/hands.html",
        mistake.status,
        mistake=mistake.message,
        called=called,
        found=found,
        audit=audit,
        names=await names_of(ctx.wallet, ids),
        calendar=calendar,
    )


@pages.post("/audit/acknowledge", "AcknowledgeFindings")
async def acknowledge(ctx: RequestContext) -> Response:
    names, reason = ctx.fields.names(), ctx.fields.text("reason")
    ticked = [name.removeprefix(_FINDING) for name in names if name.startswith(_FINDING)]
    if not ticked:
        detail = "tick the findings that have been looked into"
        raise Refused(CallReason.BAD_FIELD, detail, problem="no_ticks")
    async with ctx.second_person() as approver:
        await ctx.auditor.acknowledge(ticked, reason, approver, request_id=ctx.request_id)
    ctx.app.overview_cache.invalidate()
    return ctx.redirect("/audit", done="acknowledged")


@pages.get("/audit/hands/{table}/{hand}", "GetReport")
async def hand(ctx: RequestContext) -> Response:
    return await replay(ctx, "audit/hand.html")


@pages.post("/audit/hands/{table}/{hand}", "GetReport")
async def reveal(ctx: RequestContext) -> Response:
    return await replay(ctx, "audit/hand.html", reveal=True)


async def replay(ctx: RequestContext, template: str, *, reveal: bool = False) -> Response:
    """Draws every step of a hand on one page, so that a reveal of its cards is logged once."""
    hand = await ctx.auditor.hand(
        ctx.path("table"),
        whole_number("hand", ctx.path("hand")),
        reveal=reveal,
        reason=ctx.fields.text("reason"),
    )
    names = await names_of(ctx.wallet, _people_in(hand)) if ctx.may("FindPlayers") else {}
    at_seats = {each.sitting: names.get(each.player_id, "") for each in hand.players}
    scenes = scenes_of(hand, ctx.translator, ctx.caller.subject, at_seats)
    calendar = await ctx.auditor.calendar()
    # Renders in a thread, since a long hand would hold up every live page.
    return await asyncio.to_thread(
        ctx.page,
        template,
        hand=hand,
        scenes=scenes,
        revealed=reveal,
        may_reveal=ctx.caller.role == ROLE_AUDITOR,
        names=names,
        calendar=calendar,
    )


async def _hands(ctx: RequestContext, calendar: Calendar, player_id: str) -> FindHandsResponse:
    fields = ctx.fields
    other = await one_player_id(ctx.wallet, fields.text("with"))
    return await ctx.auditor.find_hands(
        table_id=fields.text("table").lower(),
        player_id=player_id,
        with_player_ids=[other] if other else [],
        from_ms=fields.moment_ms("from", calendar),
        until_ms=fields.moment_ms("until", calendar),
        min_size_cents=fields.money("size") if fields.text("size") else 0,
        page_size=HANDS_A_PAGE,
        page_token=fields.text("after"),
    )


async def _go_to_hand(ctx: RequestContext, number: int) -> Response:
    """Refuses a hand that cannot be replayed, while its number can still be corrected."""
    if not (table_id := ctx.fields.text("table").lower()):
        raise Refused(CallReason.BAD_FIELD, "a hand's number needs a table", problem="no_table")
    await ctx.auditor.hand(table_id, number)
    return ctx.redirect(f"/audit/hands/{quote(table_id, safe='')}/{number}")


def _people_in(hand: GetHandResponse) -> list[str]:
    orders: list[VoidOrder | HeldWinOutcome] = [hand.void_order, *hand.held_wins]
    staff_ids = [each for order in orders for each in (order.staff_id, order.approver_id)]
    return [*staff_ids, *(player.player_id for player in hand.players)]
