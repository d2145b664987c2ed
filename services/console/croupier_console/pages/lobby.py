"""A terminal away from the table: enrolment, sign-in, the choice of a table, and past hands."""

import asyncio
from contextlib import suppress

from starlette.responses import JSONResponse, Response

from croupier.client.connection import Unanswered
from croupier.client.identity import Identity
from croupier.client.tables import Tables
from croupier.client.waiting_lists import WaitingLists
from croupier.client.wallet import Wallet
from croupier.durations import MINUTE_MS
from croupier.posted_rules import LANGUAGES
from croupier.refusals import CallReason, Refused
from croupier.runtime.security.identity import now_ms
from croupier.runtime.security.revocations import Cause
from croupier.v1.dealer_pb2 import TableSummary
from croupier_console.data.card_room import free_seats, games_of, takes_players
from croupier_console.pages import audit, staff_sign_in
from croupier_console.reasons import ConsoleReason
from croupier_console.web.cookies import Cookie
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.PLAYER)

TABLES_A_PAGE = 24
# A token lasts 15 minutes, and needs no renewal while about that much is left. Much more means
# that the clock was set back. Its time of issue cannot tell its age, since renewals keep that.
_FRESH_WITH_MS_LEFT = range(14 * MINUTE_MS, 16 * MINUTE_MS)
_ENDINGS: dict[str, str] = {
    CallReason.TOKEN_EXPIRED: "sign_in.idle",
    Cause.SIGNED_IN_ELSEWHERE: "sign_in.elsewhere",
    Cause.SIGNED_OUT: "sign_in.signed_out",
    Cause.SECRET_CHANGED: "sign_in.new_pin",
    Cause.SECRET_RESET: "sign_in.pin_reset",
}

pages.post("/terminal/sign-out", None)(staff_sign_in.sign_out)


@pages.get("/terminal/session", "Sit")
async def session_state(ctx: RequestContext) -> Response:
    """Every open page asks, to learn of its session's end and of calls. Asking renews nothing."""
    state = {"mark": ctx.mark, "seconds_left": ctx.seconds_left, "shut": ctx.app.control.shut}
    return JSONResponse(state | {"waiting": ctx.app.places.concern(ctx.caller.subject)})


@pages.get("/terminal/sign-in", None)
async def sign_in_page(ctx: RequestContext) -> Response:
    reason = ctx.cookie(Cookie.ENDING)
    return ctx.page(
        "terminal/sign_in.html",
        terminal=ctx.bearer_of(Cookie.TERMINAL),
        ending=reason and _ENDINGS.get(reason, "sign_in.ended"),
    )


@pages.post("/terminal/enrol", None)
async def enrol(ctx: RequestContext) -> Response:
    identity = Identity(ctx.app.clients.wallet())
    session = await identity.enrol(ctx.fields.text("code"), request_id=ctx.request_id)
    ctx.new_cookies[Cookie.TERMINAL] = session.token
    return ctx.redirect("/terminal/sign-in")


@pages.post("/terminal/sign-in", None)
async def sign_in(ctx: RequestContext) -> Response:
    is_enrolled = ctx.bearer_of(Cookie.TERMINAL).subject
    terminal_token = ctx.cookie(Cookie.TERMINAL) if is_enrolled else ""
    identity = Identity(ctx.app.clients.wallet(terminal_token))
    session = await identity.sign_in_player(ctx.fields.text("card"), ctx.fields.text("pin"))
    ctx.sign_in(session.token)
    fixed_table = ctx.app.tokens.verify(session.token).fixed_table
    return ctx.redirect(f"/terminal/tables/{fixed_table}" if fixed_table else "/terminal")


@pages.post("/terminal/guest", None)
async def sign_in_guest(ctx: RequestContext) -> Response:
    if not (ctx.app.demo and ctx.visitor):
        raise Refused(ConsoleReason.BAD_PASS)
    ctx.sign_in(await ctx.app.demo.guest_token(ctx.visitor))
    return ctx.redirect("/terminal")


@pages.post("/terminal/language", None)
async def set_language(ctx: RequestContext) -> Response:
    languages = {language: language for language in LANGUAGES}
    ctx.new_cookies[Cookie.LANGUAGE] = ctx.fields.choice("language", languages)
    back = ctx.fields.text("back")
    return ctx.redirect(back if back.startswith(("/terminal/", "/board")) else "/terminal")


@pages.get("/terminal", "Sit")
async def lobby(ctx: RequestContext) -> Response:
    await note_activity(ctx)
    tables = [table for table in await Tables(ctx.dealers).list_all() if not table.quarantined]
    if fixed_table := ctx.caller.fixed_table:
        tables = [each for each in tables if each.table_id == fixed_table or each.own_sitting]
        games = {}
    else:
        games = games_of(tables, await WaitingLists(ctx.wallet).list_all())
    return ctx.page(
        "terminal/lobby.html",
        tables=Page(sorted(tables, key=_lobby_order), ctx.fields.number("page"), TABLES_A_PAGE),
        takes_players=takes_players,
        games=[game for game in games.values() if game.has_list],
        balance=await Wallet(ctx.wallet).balance(),
    )


@pages.get("/terminal/hands", "Sit")
async def own_hands(ctx: RequestContext) -> Response:
    await note_activity(ctx)
    found = await ctx.auditor.find_hands(
        player_id=ctx.caller.subject,
        page_size=audit.HANDS_A_PAGE,
        page_token=ctx.fields.text("after"),
    )
    return ctx.page("terminal/hands.html", found=found, calendar=await ctx.auditor.calendar())


@pages.get("/terminal/hands/{table}/{hand}", "Sit")
async def own_hand(ctx: RequestContext) -> Response:
    await note_activity(ctx)
    return await audit.replay(ctx, "terminal/hand.html")


@pages.post("/terminal/active", "Sit")
async def still_active(ctx: RequestContext) -> Response:
    """For what a player does that needs no new page, such as stepping through a replay."""
    await note_activity(ctx)
    return ctx.stay("/terminal")


async def note_activity(ctx: RequestContext) -> None:
    """Renews the token after a player does something. An idle player's is left to expire."""
    if ctx.caller.session and ctx.caller.expires_ms - now_ms() not in _FRESH_WITH_MS_LEFT:
        # A failed renewal is ignored, so that play goes on for as long as the old token lasts.
        with suppress(Refused, Unanswered, TimeoutError):
            session = await asyncio.wait_for(Identity(ctx.wallet).renew(), 1)
            ctx.new_cookies[Cookie.PLAYER] = session.token
            ctx.caller = ctx.app.tokens.verify(session.token)


def _lobby_order(table: TableSummary) -> tuple[bool, bool]:
    """The player's own tables come first, and those with no seat to offer last."""
    return not table.own_sitting, not free_seats(table.view)
