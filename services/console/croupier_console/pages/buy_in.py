"""Sitting down and buying chips. The forms offer only what will be accepted."""

import asyncio

from starlette.responses import Response

from croupier.client.connection import Unanswered
from croupier.client.tables import Tables
from croupier.client.wallet import Wallet
from croupier.refusals import Refused
from croupier.stakes import list_id
from croupier.v1.dealer_pb2 import OwnSitting, TableUpdate
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_CLOSING
from croupier_console.data.buy_in_offer import Offer, narrow
from croupier_console.data.card_room import free_seats, takes_players
from croupier_console.pages.lobby import back_to_table
from croupier_console.pages.waiting_lists import join_list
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
    """Takes a seat with its chips, or neither. With no amount, joins the table's waiting list."""
    if cents := ctx.fields.number("cents"):
        await Tables(ctx.dealers).sit(
            ctx.path("table"),
            seat=ctx.caller.fixed_seat,
            post_blind=bool(ctx.fields.text("post_blind")),
            buy_in_cents=cents,
            request_id=ctx.request_id,
        )
    else:
        await join_list(ctx, ctx.path("table"))
    return await back_to_table(ctx)


@pages.post("/terminal/tables/{table}/buy", "BuyChips")
async def buy_chips(ctx: RequestContext) -> Response:
    sitting, cents = ctx.fields.number("sitting"), ctx.fields.number("cents")
    tables = Tables(ctx.dealers)
    await tables.buy_chips(ctx.path("table"), sitting, cents, request_id=ctx.request_id)
    return await back_to_table(ctx)


async def offer_for(ctx: RequestContext, update: TableUpdate) -> Offer:
    """What the signed-in player can buy at the table of a snapshot."""
    if obstacle := _obstacle(ctx, update):
        return Offer(note=f"refusals.{obstacle}")
    offer = await _dealers_offer(ctx, update)
    if not offer.most_cents:
        return offer
    wallet = Wallet(ctx.wallet)
    try:
        async with asyncio.timeout(_WALLET_PATIENCE_S):
            balance, limits = await asyncio.gather(wallet.balance(), wallet.limits())
    except (Refused, Unanswered, TimeoutError):
        return Offer(note="page.away")
    return narrow(offer, update.view.settings.chip_cents, balance, limits)


def _obstacle(ctx: RequestContext, update: TableUpdate) -> str:
    """The reason for which the dealer would refuse any amount, if there is one."""
    view, caller = update.view, ctx.caller
    if view.settings.tournament_id:
        return "TOURNAMENT_TABLE"
    if ctx.app.control.shut:
        return "FLOOR_SHUT"
    if (view.status_after_pause or view.status) in (TABLE_STATUS_CLOSING, TABLE_STATUS_CLOSED):
        return "TABLE_NOT_OPEN"
    if view.frozen:
        return "TABLE_FROZEN"
    if ctx.app.control.is_banned(caller.subject):
        return "PLAYER_BANNED"
    if ctx.app.control.is_barred(caller.subject):
        return "PLAYER_BARRED"
    if _own(update):
        return ""
    if not takes_players(view):
        return "TABLE_NOT_OPEN"
    if caller.fixed_table not in ("", update.table_id):
        return "SEAT_IS_FIXED"
    if caller.fixed_seat and caller.fixed_seat not in free_seats(view):
        return "SEAT_TAKEN" if caller.fixed_seat <= view.settings.seats else "NO_SUCH_SEAT"
    return "TABLE_FULL" if caller.fixed_table and not free_seats(view) else ""


async def _dealers_offer(ctx: RequestContext, update: TableUpdate) -> Offer:
    settings = update.view.settings
    if own := _own(update):
        least, most = own.min_buy_in_cents, own.max_buy_in_cents
    elif place := ctx.app.places.on_list(ctx.caller.subject, list_id(settings)):
        return Offer(note="lists.place", place=place.number)
    else:
        least, most = await Tables(ctx.dealers).buy_in_range(update.table_id)
    if not most:
        return Offer(note="buy_in.no_more")
    note = "buy_in.returning" if least > settings.min_buy_in_cents else ""
    return Offer(least, most, note, is_wait=not own and not free_seats(update.view))


def _own(update: TableUpdate) -> OwnSitting | None:
    present = {sitting.sitting for sitting in update.view.sittings}
    return next((own for own in update.own if own.sitting in present), None)
