"""The web application: every page, behind the middleware."""

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from croupier.refusals import Refused
from croupier_console.pages import (
    approvals,
    audit,
    buy_in,
    cage,
    collusion,
    floor,
    jackpots,
    lobby,
    pit,
    pit_table,
    reopening,
    report,
    seat,
    staff_sign_in,
    terminal_sign_in,
    terminals,
    waiting_lists,
)
from croupier_console.pages.dealing import report as dealing_report
from croupier_console.pages.dealing import rulings, screen
from croupier_console.pages.tournaments import clock, create, player
from croupier_console.pages.tournaments import pit as tournament_pit
from croupier_console.reasons import ConsoleReason
from croupier_console.table_view.feed import TableFeeds
from croupier_console.web.context import AppContext
from croupier_console.web.cookies import Cookie
from croupier_console.web.middleware import MAX_BODY_BYTES, SafeHeaders, allowed_hosts
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import answer
from croupier_console.web.static_files import STATIC_ROUTE

# Routes are tried in order, so those that every seated player keeps asking for come first.
_AREAS = (
    seat,
    terminal_sign_in,
    waiting_lists,
    buy_in,
    staff_sign_in,
    floor,
    pit,
    pit_table,
    screen,
    rulings,
    dealing_report,
    terminals,
    report,
    approvals,
    reopening,
    jackpots,
    cage,
    audit,
    collusion,
    lobby,
    player,
    clock,
    tournament_pit,
    create,
)
ROUTES = [route for area in _AREAS for route in area.pages.routes]


def build_app(context: AppContext) -> ASGIApp:
    hosts = allowed_hosts(context.settings)
    app = Starlette(
        routes=[*ROUTES, STATIC_ROUTE],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)],
        exception_handlers={404: _not_found},
        max_body_size=MAX_BODY_BYTES,
    )
    app.state.context = context
    app.state.table_feeds = TableFeeds(context.clients.dealers)
    return SafeHeaders(app)


async def _not_found(request: Request, error: Exception) -> Response:
    async def refuse(ctx: RequestContext) -> Response:
        raise Refused(ConsoleReason.NOT_FOUND)

    token_cookie = Cookie.PLAYER if request.url.path.startswith("/terminal") else Cookie.STAFF
    return await answer(RequestContext(request, token_cookie), refuse)
