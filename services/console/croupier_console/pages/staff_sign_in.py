"""Staff's sign-in and sign-out, and a visitor's sign-in by a demo floor's link."""

import re

from starlette.responses import JSONResponse, Response

from croupier.client.identity import Identity
from croupier.posted_rules import LANGUAGES
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_CASHIER, ROLE_CROUPIER
from croupier_console.reasons import ConsoleReason
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import SIGN_IN, Pages

pages = Pages(Cookie.STAFF)

_HOMES = {ROLE_CASHIER: "/cage", ROLE_AUDITOR: "/audit", ROLE_CROUPIER: "/deal"}
# A path and its query. Browsers take "//host" and "/\host" for other sites.
_OWN_ADDRESS = re.compile(r"/[a-z][\w%/?&=+.~-]*", re.ASCII)


@pages.get("/", None)
async def home(ctx: RequestContext) -> Response:
    if shown_pass := ctx.fields.text("pass"):
        return await _sign_in_by_link(ctx, shown_pass)
    if not ctx.caller.subject:
        return ctx.redirect("/terminal" if ctx.cookie(Cookie.TERMINAL) else SIGN_IN[Cookie.STAFF])
    return ctx.redirect(_HOMES.get(ctx.caller.role, "/floor"))


@pages.get("/sign-in", None)
async def sign_in_page(ctx: RequestContext) -> Response:
    return ctx.page("sign_in.html")


@pages.post("/sign-in", None)
async def sign_in(ctx: RequestContext) -> Response:
    username, password = ctx.fields.text("username"), ctx.fields.secret("password")
    session = await Identity(ctx.app.clients.wallet()).sign_in_staff(username, password)
    ctx.sign_in(session.token)
    return _go_back(ctx)


@pages.post("/sign-out", None)
async def sign_out(ctx: RequestContext) -> Response:
    ctx.sign_out()
    return ctx.redirect(SIGN_IN[ctx.token_cookie])


@pages.post("/language", None)
async def set_language(ctx: RequestContext) -> Response:
    languages = {language: language for language in LANGUAGES}
    ctx.new_cookies[Cookie.STAFF_LANGUAGE] = ctx.fields.choice("language", languages)
    return _go_back(ctx)


@pages.get("/session", "SetPassword")
async def session_state(ctx: RequestContext) -> Response:
    """Every open page asks, to learn when its session ends or the floor reopens.

    Asking renews nothing.
    """
    is_shut = ctx.app.control.shut
    return JSONResponse({"mark": ctx.mark, "seconds_left": ctx.seconds_left, "shut": is_shut})


def _go_back(ctx: RequestContext) -> Response:
    """Returns to the address in the field `back`, if that is on this console."""
    back = ctx.fields.text("back")
    return ctx.redirect(back if _OWN_ADDRESS.fullmatch(back) else "/")


async def _sign_in_by_link(ctx: RequestContext, shown_pass: str) -> Response:
    if ctx.app.demo is None:
        raise Refused(ConsoleReason.BAD_PASS)
    tokens = await ctx.app.demo.admit(shown_pass, ctx.caller)
    ctx.new_cookies |= {Cookie.STAFF: tokens.staff_token, Cookie.PLAYER: tokens.player_token}
    return ctx.redirect("/floor")
