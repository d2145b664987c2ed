"""A terminal's enrolment, and its player's sign-in, session and language."""

from starlette.responses import JSONResponse, Response

from croupier.client.identity import Identity
from croupier.posted_rules import LANGUAGES
from croupier.refusals import CallReason, Refused
from croupier.runtime.security.revocations import Cause
from croupier_console.pages import staff_sign_in
from croupier_console.reasons import ConsoleReason
from croupier_console.web.cookies import Cookie
from croupier_console.web.own_entries import keep_signed_in, table_in_play
from croupier_console.web.renewal import renew_terminal
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.PLAYER)

_ENDINGS: dict[str, str] = {
    CallReason.TOKEN_EXPIRED: "sign_in.idle",
    Cause.SIGNED_IN_ELSEWHERE: "sign_in.elsewhere",
    Cause.SIGNED_OUT: "sign_in.signed_out",
    Cause.SECRET_CHANGED: "sign_in.new_pin",
    Cause.SECRET_RESET: "sign_in.pin_reset",
    Cause.CARD_REPLACED: "sign_in.card_replaced",
}

pages.post("/terminal/sign-out", None)(staff_sign_in.sign_out)


@pages.get("/terminal/session", "Sit")
async def session_state(ctx: RequestContext) -> Response:
    """Every open page asks, to learn of its session's end and of calls.

    Asking renews nothing, unless a tournament is making the player wait.
    """
    await keep_signed_in(ctx)
    return JSONResponse({"mark": ctx.mark, "seconds_left": ctx.seconds_left, **session_news(ctx)})


def session_news(ctx: RequestContext) -> dict[str, bool]:
    """What a player's page must learn within seconds."""
    is_waiting = ctx.app.places.concern(ctx.caller.subject) or ctx.entries.may_have_any
    return {"shut": ctx.app.control.shut, "waiting": is_waiting}


@pages.get("/terminal/sign-in", None)
async def sign_in_page(ctx: RequestContext) -> Response:
    await renew_terminal(ctx)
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
    await renew_terminal(ctx)
    is_enrolled = ctx.bearer_of(Cookie.TERMINAL).subject
    terminal_token = ctx.cookie(Cookie.TERMINAL) if is_enrolled else ""
    identity = Identity(ctx.app.clients.wallet(terminal_token))
    session = await identity.sign_in_player(ctx.fields.text("card"), ctx.fields.text("pin"))
    ctx.sign_in(session.token)
    ctx.token, ctx.caller = session.token, ctx.app.tokens.verify(session.token)
    ctx.entries.note_activity()
    table_id = ctx.caller.fixed_table or await table_in_play(ctx)
    return ctx.redirect(f"/terminal/tables/{table_id}" if table_id else "/terminal")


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
    is_own = back.startswith(("/terminal/", "/board", "/clock/"))
    return ctx.redirect(back if is_own else "/terminal")
