"""The cashier's window."""

import asyncio
from urllib.parse import quote

from starlette.responses import Response

from croupier.client.cage import Cage
from croupier.client.identity import Identity
from croupier.client.wallet import Wallet
from croupier.durations import MINUTE_MS
from croupier.v1 import ledger_pb2 as ledger
from croupier.v1.cage_pb2 import PlayerDetails
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_LINES_A_PAGE = 20
_MOST_MINUTES, _MOST_DAYS = 30 * 24 * 60, 36_500
_KINDS = {
    "deposit": ledger.LIMIT_KIND_DEPOSIT,
    "loss": ledger.LIMIT_KIND_LOSS,
    "time": ledger.LIMIT_KIND_TIME,
}
_PERIODS = {
    "day": ledger.LIMIT_PERIOD_DAY,
    "week": ledger.LIMIT_PERIOD_WEEK,
    "month": ledger.LIMIT_PERIOD_MONTH,
}


@pages.get("/cage", "FindPlayers")
async def window(ctx: RequestContext) -> Response:
    sought = ctx.fields.text("find")
    found = await Cage(ctx.wallet).find_players(sought) if sought else None
    if found and len(found.players) == 1:
        return _to_account(ctx, found.players[0].player_id)
    books = await Wallet(ctx.wallet).books(catch_up=False)
    return ctx.page("cage/window.html", found=found, books=books)


@pages.post("/cage/players", "OpenAccount")
async def open_account(ctx: RequestContext) -> Response:
    fields = ctx.fields
    player = await Cage(ctx.wallet).open_account(
        fields.text("name"),
        fields.day("birth_date"),
        fields.text("pin"),
        fields.text("document"),
        request_id=ctx.request_id,
    )
    return _to_account(ctx, player.player_id, done="account")


@pages.get("/cage/players/{player}", "FindPlayers")
async def account(ctx: RequestContext) -> Response:
    player_id, wallet = ctx.path("player"), Wallet(ctx.wallet)
    # Asks for the balance first, since that settles the player's last hands for the other calls.
    balance = await wallet.balance(player_id)
    found, limits, calendar, statement = await asyncio.gather(
        Cage(ctx.wallet).find_players(player_id),
        wallet.limits(player_id),
        wallet.calendar(),
        wallet.statement_page(player_id, size=_LINES_A_PAGE, token=ctx.fields.text("after")),
    )
    erased, number = PlayerDetails(player_id=player_id), ctx.fields.number("receipt")
    return ctx.page(
        "cage/account.html",
        player=next((each for each in found.players if each.player_id == player_id), erased),
        receipt=next((each for each in statement.movements if each.number == number), None),
        balance=balance,
        calendar=calendar,
        limits=limits,
        statement=statement,
        kinds={kind: name for name, kind in _KINDS.items()},
        periods={period: name for name, period in _PERIODS.items()},
    )


@pages.post("/cage/players/{player}/deposit", "Deposit")
async def deposit(ctx: RequestContext) -> Response:
    player_id, cents = ctx.path("player"), ctx.fields.money("amount")
    receipt = await Cage(ctx.wallet).deposit(player_id, cents, request_id=ctx.request_id)
    return _to_account(ctx, player_id, receipt=receipt.number)


@pages.post("/cage/players/{player}/pay-out", "PayOut")
async def pay_out(ctx: RequestContext) -> Response:
    player_id, cents = ctx.path("player"), ctx.fields.money("amount")
    receipt = await Cage(ctx.wallet).pay_out(player_id, cents, request_id=ctx.request_id)
    return _to_account(ctx, player_id, receipt=receipt.number)


@pages.post("/cage/players/{player}/adjust", "Adjust")
async def adjust(ctx: RequestContext) -> Response:
    player_id, cents = ctx.path("player"), ctx.fields.signed_money("amount")
    async with ctx.second_person() as approver:
        receipt = await Cage(ctx.wallet).adjust(
            player_id, cents, ctx.fields.text("reason"), approver, request_id=ctx.request_id
        )
    return _to_account(ctx, player_id, receipt=receipt.number)


@pages.post("/cage/players/{player}/limit", "SetLimit")
async def set_limit(ctx: RequestContext) -> Response:
    player_id, fields = ctx.path("player"), ctx.fields
    kind, period = fields.choice("kind", _KINDS), fields.choice("period", _PERIODS)
    if not fields.text("most"):
        most = None
    elif kind == ledger.LIMIT_KIND_TIME:
        most = fields.number("most", _MOST_MINUTES) * MINUTE_MS
    else:
        most = fields.money("most")
    await Wallet(ctx.wallet).set_limit(kind, period, most, player_id, request_id=ctx.request_id)
    return _to_account(ctx, player_id, done="limited")


@pages.post("/cage/players/{player}/exclude", "SelfExclude")
async def exclude(ctx: RequestContext) -> Response:
    player_id, days = ctx.path("player"), ctx.fields.number("days", _MOST_DAYS)
    await Wallet(ctx.wallet).self_exclude(days, player_id, request_id=ctx.request_id)
    return _to_account(ctx, player_id, done="excluded")


@pages.post("/cage/players/{player}/pin", "SetPin")
async def set_pin(ctx: RequestContext) -> Response:
    player_id, pin = ctx.path("player"), ctx.fields.text("pin")
    await Identity(ctx.wallet).set_pin(pin, player_id, request_id=ctx.request_id)
    return _to_account(ctx, player_id, done="pin")


def _to_account(ctx: RequestContext, player_id: str, **query: object) -> Response:
    return ctx.redirect(f"/cage/players/{quote(player_id)}", **query)
