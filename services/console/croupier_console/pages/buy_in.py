"""Sitting down and buying chips. The forms offer only what will be accepted."""

import asyncio
from urllib.parse import quote

from starlette.responses import Response

from croupier.client.connection import Unanswered
from croupier.client.tables import Tables
from croupier.client.wallet import Wallet
from croupier.refusals import Refused
from croupier.v1.dealer_pb2 import OwnSitting, TableUpdate
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING, TABLE_STATUS_OPEN
from croupier_console.data.buy_in_offer import Offer, narrow
from croupier_console.pages.lobby import note_activity
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.PLAYER)

# A table's page must open in time for the player's turn, even while the wallet is away.
_WALLET_PATIENCE_S = 2.0
_KINDS = {kind: kind for kind in ("sit", "buy", "top_up")}


@pages.get("/terminal/tables/{table}/buy-in", "Sit")
async def buy_in_form(ctx: RequestContext) -> Response:
    """The form alone, which the table's page asks for again whenever it may have changed."""
    kind = ctx.fields.choice("kind", _KINDS)
    update = await Tables(ctx.dealers).get(ctx.path("table"))
    values = {"update": update, "own": _own(update), "offer": await offer_for(ctx, update)}
    return ctx.page("terminal/buy_in_form.html", 200, kind=kind, **values)


@pages.post("/terminal/tables/{table}/sit", "Sit")
async def sit(ctx: RequestContext) -> Response:
    """Takes a seat and buys chips. At a full table the form has no amount, and joins the list."""
    table_id, tables, cents = ctx.path("table"), Tables(ctx.dealers), ctx.fields.number("cents")
    seated = await tables.sit(
        table_id,
        wait=not cents,
        post_blind=bool(ctx.fields.text("post_blind")),
        request_id=ctx.request_id,
    )
    if cents:
        await tables.buy_chips(table_id, seated.sitting, cents, request_id=f"{ctx.request_id}+")
    return await _done(ctx)


@pages.post("/terminal/tables/{table}/buy", "BuyChips")
async def buy_chips(ctx: RequestContext) -> Response:
    sitting, cents = ctx.fields.number("sitting"), ctx.fields.number("cents")
    tables = Tables(ctx.dealers)
    await tables.buy_chips(ctx.path("table"), sitting, cents, request_id=ctx.request_id)
    return await _done(ctx)


async def offer_for(ctx: RequestContext, update: TableUpdate) -> Offer:
    """What the signed-in player can buy at the table of a snapshot."""
    offer = Offer(note="refusals.FLOOR_SHUT") if ctx.app.control.shut else _dealers_offer(update)
    if not offer.most_cents:
        return offer
    wallet = Wallet(ctx.wallet)
    try:
        async with asyncio.timeout(_WALLET_PATIENCE_S):
            balance, limits = await asyncio.gather(wallet.balance(), wallet.limits())
    except (Refused, Unanswered, TimeoutError):
        return Offer(note="page.away")
    return narrow(offer, update.view.settings.chip_cents, balance, limits)


def _dealers_offer(update: TableUpdate) -> Offer:
    view, own = update.view, _own(update)
    status = view.status_after_pause or view.status
    if status >= TABLE_STATUS_CLOSING or (status != TABLE_STATUS_OPEN and not own):
        return Offer(note="refusals.TABLE_NOT_OPEN")
    if view.frozen:
        return Offer(note="refusals.TABLE_FROZEN")
    if own:
        least, most = own.min_buy_in_cents, own.max_buy_in_cents
    else:
        least, most = view.settings.min_buy_in_cents, view.settings.max_buy_in_cents
    if not most:
        return Offer(note="buy_in.no_more")
    return Offer(least, most, "buy_in.returning" if least > view.settings.min_buy_in_cents else "")


def _own(update: TableUpdate) -> OwnSitting | None:
    present = {sitting.sitting for sitting in update.view.sittings}
    return next((own for own in update.own if own.sitting in present), None)


async def _done(ctx: RequestContext) -> Response:
    await note_activity(ctx)
    return ctx.stay(f"/terminal/tables/{quote(ctx.path('table'))}")
