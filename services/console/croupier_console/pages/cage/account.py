"""One player's account: their standing, money, statement and receipts."""

import asyncio

from starlette.responses import Response

from croupier.client.cage import Cage
from croupier.client.reversals import Reversals
from croupier.client.wallet import Wallet
from croupier.ledger.receipts import REVERSIBLE
from croupier.v1.wallet_pb2 import Movement
from croupier_console.pages.cage.limits import KINDS, PERIODS
from croupier_console.pages.cage.players import details_of
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_LINES_A_PAGE = 20


@pages.get("/cage/players/{player}", "FindPlayers")
async def account(ctx: RequestContext) -> Response:
    player_id, wallet = ctx.path("player"), Wallet(ctx.wallet)
    # Asks for the balance first, since that settles the player's last hands for the other calls.
    balance = await wallet.balance(player_id)
    player, receipt, limits, calendar, policy, statement = await asyncio.gather(
        details_of(ctx, player_id),
        _chosen_receipt(ctx, player_id),
        wallet.limits(player_id),
        wallet.calendar(),
        Cage(ctx.wallet).policy(),
        wallet.statement_page(player_id, size=_LINES_A_PAGE, token=ctx.fields.text("after")),
    )
    return ctx.page(
        "cage/account.html",
        player=player,
        receipt=receipt,
        is_reversible=receipt and receipt.kind in REVERSIBLE and not receipt.reversed_by,
        balance=balance,
        calendar=calendar,
        limits=limits,
        policy=policy,
        statement=statement,
        kinds={kind: name for name, kind in KINDS.items()},
        periods={period: name for name, period in PERIODS.items()},
    )


async def _chosen_receipt(ctx: RequestContext, player_id: str) -> Movement | None:
    if not (number := ctx.fields.number("receipt")):
        return None
    receipt = await Reversals(ctx.wallet).receipt(number)
    return receipt if receipt.player_id == player_id else None
