"""The vault: its transfers with the bank, and its blind count."""

import asyncio

from starlette.responses import Response

from croupier.client.drawers import Drawers
from croupier.client.wallet import Wallet
from croupier_console.pages.questions import ask, must_ask
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_SIGNS = {"from_bank": 1, "to_bank": -1}


@pages.get("/cage/vault", "GetVault")
async def vault(ctx: RequestContext) -> Response:
    found, calendar = await asyncio.gather(
        Drawers(ctx.wallet).vault(token=ctx.fields.text("after")), Wallet(ctx.wallet).calendar()
    )
    return ctx.page("cage/vault.html", found=found, names={}, calendar=calendar)


@pages.post("/cage/vault/bank", "TransferWithBank")
async def transfer_with_bank(ctx: RequestContext) -> Response:
    sign, cents = ctx.fields.choice("direction", _SIGNS), ctx.fields.money("amount")
    if must_ask(ctx):
        return ask(ctx, ctx.fields.text("direction"), cents)
    async with ctx.second_person() as approver:
        await Drawers(ctx.wallet).transfer_with_bank(
            sign * cents, ctx.fields.text("reason"), approver, request_id=ctx.request_id
        )
    return ctx.redirect("/cage/vault", done="bank_transferred")


@pages.post("/cage/vault/count", "CountVault")
async def count(ctx: RequestContext) -> Response:
    cents = ctx.fields.money("count")
    if must_ask(ctx):
        return ask(ctx, "count_vault", cents)
    async with ctx.second_person() as approver:
        line = await Drawers(ctx.wallet).count_vault(
            cents, ctx.fields.text("reason"), approver, request_id=ctx.request_id
        )
    done = "vault_differed" if line.variance_cents else "vault_balanced"
    return ctx.redirect("/cage/vault", done=done)
