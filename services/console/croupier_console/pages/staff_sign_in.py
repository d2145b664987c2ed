"""The front door: staff sign in and out, and a demo floor's link lets a visitor in."""

from starlette.responses import JSONResponse, Response

from croupier.client.identity import Identity
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_CASHIER
from croupier_console.reasons import ConsoleReason
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import SIGN_IN, Pages

pages = Pages(Cookie.STAFF)

_HOMES = {ROLE_CASHIER: "/cage", ROLE_AUDITOR: "/audit"}


@pages.get("/", None)
async def front(visit: RequestContext) -> Response:
    if shown_pass := visit.fields.text("pass"):
        return await _welcome(visit, shown_pass)
    if not visit.caller.subject and visit.cookie(Cookie.TERMINAL):
        return visit.go("/terminal")
    return visit.go(_HOMES.get(visit.caller.role, "/floor"))


@pages.get("/sign-in", None)
async def sign_in_page(visit: RequestContext) -> Response:
    return visit.page("sign_in.html")


@pages.post("/sign-in", None)
async def sign_in(visit: RequestContext) -> Response:
    username, password = visit.fields.text("username"), visit.fields.secret("password")
    session = await Identity(visit.console.peers.wallet()).sign_in_staff(username, password)
    visit.sign_in(session.token)
    return visit.go("/")


@pages.post("/sign-out", None)
async def sign_out(visit: RequestContext) -> Response:
    visit.sign_out()
    return visit.go(SIGN_IN[visit.holder])


@pages.get("/session", "GetBooks")
async def session_state(visit: RequestContext) -> Response:
    """Every open page asks, to learn when its session ends or the floor reopens.

    Asking renews nothing.
    """
    is_shut = visit.console.control.shut
    return JSONResponse({"mark": visit.mark, "seconds_left": visit.seconds_left, "shut": is_shut})


async def _welcome(visit: RequestContext, shown_pass: str) -> Response:
    if visit.console.demo is None:
        raise Refused(ConsoleReason.BAD_PASS)
    welcome = await visit.console.demo.admit(shown_pass, visit.caller)
    visit.new_cookies |= {Cookie.STAFF: welcome.staff_token, Cookie.PLAYER: welcome.player_token}
    return visit.go("/floor")
