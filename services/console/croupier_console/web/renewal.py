"""Renewing a player's and a terminal's tokens, in passing."""

from collections.abc import Awaitable

from croupier.client.connection import Unanswered
from croupier.client.identity import Identity
from croupier.refusals import Refused
from croupier.runtime.cancellation import within
from croupier.v1.identity_pb2 import Session
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext

_PATIENCE_S = 1.0


async def renew_player(ctx: RequestContext) -> None:
    if token := await _try(Identity(ctx.wallet).renew()):
        ctx.new_cookies[Cookie.PLAYER] = token
        ctx.caller = ctx.app.tokens.verify(token)


async def renew_terminal(ctx: RequestContext) -> None:
    """Gets an enrolled terminal a token of the newest key, with its present table and seat."""
    if ctx.bearer_of(Cookie.TERMINAL).subject:
        identity = Identity(ctx.app.clients.wallet(ctx.cookie(Cookie.TERMINAL)))
        if token := await _try(identity.renew_terminal()):
            ctx.new_cookies[Cookie.TERMINAL] = token


async def _try(renewal: Awaitable[Session]) -> str:
    """Gives no token if the renewal fails, and play goes on for as long as the old one lasts."""
    try:
        return (await within(renewal, _PATIENCE_S)).token
    except (Refused, Unanswered, TimeoutError):
        return ""
