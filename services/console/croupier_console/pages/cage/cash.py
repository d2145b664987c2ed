"""Deposits, payouts and adjustments."""

from starlette.responses import Response

from croupier.client.cage import Cage
from croupier_console.pages.cage.players import details_of, to_account
from croupier_console.pages.questions import ask, must_ask
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)


@pages.post("/cage/players/{player}/deposit", "Deposit")
async def deposit(ctx: RequestContext) -> Response:
    player_id, cents = ctx.path("player"), ctx.fields.money("amount")
    if must_ask(ctx):
        return ask(ctx, "deposit", cents, await details_of(ctx, player_id))
    receipt = await Cage(ctx.wallet).deposit(player_id, cents, request_id=ctx.request_id)
    return to_account(ctx, player_id, receipt=receipt.number)


@pages.post("/cage/players/{player}/pay-out", "PayOut")
async def pay_out(ctx: RequestContext) -> Response:
    player_id, cents = ctx.path("player"), ctx.fields.money("amount")
    if must_ask(ctx):
        return ask(ctx, "pay_out", cents, await details_of(ctx, player_id))
    receipt = await Cage(ctx.wallet).pay_out(player_id, cents, request_id=ctx.request_id)
    return to_account(ctx, player_id, receipt=receipt.number)


@pages.post("/cage/players/{player}/adjust", "Adjust")
async def adjust(ctx: RequestContext) -> Response:
    player_id, cents = ctx.path("player"), ctx.fields.signed_money("amount")
    if must_ask(ctx):
        act = "take" if cents < 0 else "add"
        return ask(ctx, act, abs(cents), await details_of(ctx, player_id))
    reason, on_top = ctx.fields.text("reason"), bool(ctx.fields.text("on_top"))
    async with ctx.second_person() as approver:
        receipt = await Cage(ctx.wallet).adjust(
            player_id, cents, reason, approver, on_top=on_top, request_id=ctx.request_id
        )
    return to_account(ctx, player_id, receipt=receipt.number)
