"""What the croupier's pages share: who deals, and a card from the keypad."""

from urllib.parse import quote

from croupier.cards.card import RANKS, SUITS
from croupier.client.croupier import Croupier
from croupier.v1.access_pb2 import ROLE_CROUPIER
from croupier_console.demo import is_visitor
from croupier_console.web.request import RequestContext


def may_deal(ctx: RequestContext) -> bool:
    """A demo floor's visitor is a supervisor, and may be a croupier too."""
    return ctx.caller.role == ROLE_CROUPIER or _is_visiting(ctx)


def croupier_at(ctx: RequestContext, table_id: str = "") -> Croupier:
    """The croupier's calls at the page's table, or at another."""
    demo, dealers = ctx.app.demo, ctx.dealers
    if demo and _is_visiting(ctx):
        dealers = dealers.as_bearer(demo.croupier_token(ctx.caller.subject))
    return Croupier(dealers, table_id or ctx.path("table"))


def screen_path(ctx: RequestContext) -> str:
    return f"/deal/{quote(ctx.path('table'))}"


def keyed_card(ctx: RequestContext) -> str:
    rank = ctx.fields.choice("rank", dict(zip(RANKS, RANKS, strict=True)))
    return rank + ctx.fields.choice("suit", dict(zip(SUITS, SUITS, strict=True)))


def _is_visiting(ctx: RequestContext) -> bool:
    return bool(ctx.app.demo) and is_visitor(ctx.caller)
