"""Cashiers' drawers: the float, fills and drops, the blind count and a handover."""

import asyncio

from starlette.responses import Response

from croupier.client.drawers import Drawers
from croupier.client.wallet import Wallet
from croupier_console.data.names import names_of
from croupier_console.fields import whole_number
from croupier_console.pages.questions import ask, must_ask
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)


@pages.get("/cage/drawer", "OpenDrawer")
async def own_drawer(ctx: RequestContext) -> Response:
    return await _drawer_page(ctx, 0)


@pages.get("/cage/drawers", "ListDrawers")
async def all_drawers(ctx: RequestContext) -> Response:
    found, calendar = await asyncio.gather(
        Drawers(ctx.wallet).drawers(token=ctx.fields.text("after")), Wallet(ctx.wallet).calendar()
    )
    names = await names_of(ctx.wallet, (each.cashier_id for each in found.drawers))
    return ctx.page("cage/drawers.html", found=found, names=names, calendar=calendar)


@pages.get("/cage/drawers/{drawer}", "GetDrawer")
async def one_drawer(ctx: RequestContext) -> Response:
    return await _drawer_page(ctx, _number(ctx))


@pages.post("/cage/drawer/open", "OpenDrawer")
async def open_drawer(ctx: RequestContext) -> Response:
    cents = ctx.fields.money("amount")
    if must_ask(ctx):
        return ask(ctx, "float", cents)
    await Drawers(ctx.wallet).open(cents, request_id=ctx.request_id)
    return ctx.redirect("/cage/drawer", done="drawer_opened")


@pages.post("/cage/drawers/{drawer}/fill", "FillDrawer")
async def fill(ctx: RequestContext) -> Response:
    number, cents = _number(ctx), ctx.fields.money("amount")
    if must_ask(ctx):
        return ask(ctx, "fill", cents)
    async with ctx.second_person() as approver:
        await Drawers(ctx.wallet).fill(cents, approver, drawer=number, request_id=ctx.request_id)
    return ctx.redirect(f"/cage/drawers/{number}", done="drawer_filled")


@pages.post("/cage/drawers/{drawer}/drop", "DropCash")
async def drop(ctx: RequestContext) -> Response:
    number, cents = _number(ctx), ctx.fields.money("amount")
    if must_ask(ctx):
        return ask(ctx, "drop", cents)
    async with ctx.second_person() as approver:
        await Drawers(ctx.wallet).drop(cents, approver, drawer=number, request_id=ctx.request_id)
    return ctx.redirect(f"/cage/drawers/{number}", done="drawer_dropped")


@pages.post("/cage/drawers/{drawer}/close", "CloseDrawer")
async def close(ctx: RequestContext) -> Response:
    number, cents, hand_to = _number(ctx), ctx.fields.money("count"), ctx.fields.text("hand_to")
    if must_ask(ctx):
        where = "questions.to_cashier" if hand_to else "questions.to_vault"
        return ask(ctx, "close", cents, note=ctx.translator(where, username=hand_to))
    async with ctx.second_person() as approver:
        await Drawers(ctx.wallet).close(
            cents,
            ctx.fields.text("reason"),
            approver,
            hand_to=hand_to,
            drawer=number,
            request_id=ctx.request_id,
        )
    done = "drawer_handed_over" if hand_to else "drawer_closed"
    return ctx.redirect(f"/cage/drawers/{number}", done=done)


@pages.post("/cage/drawers/{drawer}/correct", "CorrectCount")
async def correct_count(ctx: RequestContext) -> Response:
    number, cents = _number(ctx), ctx.fields.money("count")
    if must_ask(ctx):
        return ask(ctx, "correct_count", cents)
    async with ctx.second_person() as approver:
        await Drawers(ctx.wallet).correct_count(
            number, cents, ctx.fields.text("reason"), approver, request_id=ctx.request_id
        )
    return ctx.redirect(f"/cage/drawers/{number}", done="count_corrected")


def _number(ctx: RequestContext) -> int:
    return whole_number("drawer", ctx.path("drawer"))


async def _drawer_page(ctx: RequestContext, number: int) -> Response:
    found, calendar = await asyncio.gather(
        Drawers(ctx.wallet).drawer(number, token=ctx.fields.text("after")),
        Wallet(ctx.wallet).calendar(),
    )
    staff_ids = found.drawer.cashier_id, found.drawer.approver_id
    names = await names_of(ctx.wallet, [*staff_ids, *(line.player_id for line in found.lines)])
    return ctx.page("cage/drawer.html", found=found, names=names, calendar=calendar)
