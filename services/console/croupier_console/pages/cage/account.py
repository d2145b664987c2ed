"""One player's account: their money, statement and receipts, and the upkeep of their details."""

import asyncio

from starlette.responses import Response

from croupier.client.cage import Cage
from croupier.client.identity import Identity
from croupier.client.wallet import Wallet
from croupier_console.pages.cage.limits import KINDS, PERIODS
from croupier_console.pages.cage.players import details_of, new_pin, to_account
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
    player, limits, calendar, policy, statement = await asyncio.gather(
        details_of(ctx, player_id),
        wallet.limits(player_id),
        wallet.calendar(),
        Cage(ctx.wallet).policy(),
        wallet.statement_page(player_id, size=_LINES_A_PAGE, token=ctx.fields.text("after")),
    )
    number = ctx.fields.number("receipt")
    return ctx.page(
        "cage/account.html",
        player=player,
        receipt=next((each for each in statement.movements if each.number == number), None),
        balance=balance,
        calendar=calendar,
        limits=limits,
        policy=policy,
        statement=statement,
        kinds={kind: name for name, kind in KINDS.items()},
        periods={period: name for name, period in PERIODS.items()},
    )


@pages.post("/cage/players/{player}/pin", "SetPin")
async def set_pin(ctx: RequestContext) -> Response:
    player_id = ctx.path("player")
    await Identity(ctx.wallet).set_pin(new_pin(ctx), player_id, request_id=ctx.request_id)
    return to_account(ctx, player_id, done="pin")
