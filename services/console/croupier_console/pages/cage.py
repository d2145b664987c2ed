"""The cashier's window."""

import asyncio
from urllib.parse import quote

from starlette.responses import Response

from croupier.client.cage import Cage
from croupier.client.identity import Identity
from croupier.client.wallet import Wallet
from croupier.v1 import ledger_pb2 as ledger
from croupier.v1.cage_pb2 import PlayerDetails
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_LINES_A_PAGE = 20
_MINUTE_MS = 60_000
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
async def window(visit: RequestContext) -> Response:
    sought = visit.fields.text("find")
    found = await Cage(visit.wallet).find_players(sought) if sought else None
    if found and len(found.players) == 1:
        return _to_account(visit, found.players[0].player_id)
    books = await Wallet(visit.wallet).books(catch_up=False)
    return visit.page("cage/window.html", found=found, books=books)


@pages.post("/cage/players", "OpenAccount")
async def open_account(visit: RequestContext) -> Response:
    fields = visit.fields
    player = await Cage(visit.wallet).open_account(
        fields.text("name"),
        fields.day("birth_date"),
        fields.text("pin"),
        fields.text("document"),
        request_id=visit.request_id,
    )
    return _to_account(visit, player.player_id, done="account")


@pages.get("/cage/players/{player}", "FindPlayers")
async def account(visit: RequestContext) -> Response:
    player_id, wallet = visit.path("player"), Wallet(visit.wallet)
    # First, since it settles the player's last hands.
    balance = await wallet.balance(player_id)
    found, limits, calendar, statement = await asyncio.gather(
        Cage(visit.wallet).find_players(player_id),
        wallet.limits(player_id),
        wallet.calendar(),
        wallet.statement_page(player_id, size=_LINES_A_PAGE, token=visit.fields.text("after")),
    )
    erased, number = PlayerDetails(player_id=player_id), visit.fields.number("receipt")
    return visit.page(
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
async def deposit(visit: RequestContext) -> Response:
    player_id, cents = visit.path("player"), visit.fields.money("amount")
    receipt = await Cage(visit.wallet).deposit(player_id, cents, request_id=visit.request_id)
    return _to_account(visit, player_id, receipt=receipt.number)


@pages.post("/cage/players/{player}/pay-out", "PayOut")
async def pay_out(visit: RequestContext) -> Response:
    player_id, cents = visit.path("player"), visit.fields.money("amount")
    receipt = await Cage(visit.wallet).pay_out(player_id, cents, request_id=visit.request_id)
    return _to_account(visit, player_id, receipt=receipt.number)


@pages.post("/cage/players/{player}/adjust", "Adjust")
async def adjust(visit: RequestContext) -> Response:
    player_id, cents = visit.path("player"), visit.fields.signed_money("amount")
    async with visit.second_person() as approver:
        receipt = await Cage(visit.wallet).adjust(
            player_id, cents, visit.fields.text("reason"), approver, request_id=visit.request_id
        )
    return _to_account(visit, player_id, receipt=receipt.number)


@pages.post("/cage/players/{player}/limit", "SetLimit")
async def set_limit(visit: RequestContext) -> Response:
    player_id, fields = visit.path("player"), visit.fields
    kind, period = fields.choice("kind", _KINDS), fields.choice("period", _PERIODS)
    if not fields.text("most"):
        most = None
    elif kind == ledger.LIMIT_KIND_TIME:
        most = fields.number("most", _MOST_MINUTES) * _MINUTE_MS
    else:
        most = fields.money("most")
    await Wallet(visit.wallet).set_limit(kind, period, most, player_id, request_id=visit.request_id)
    return _to_account(visit, player_id, done="limited")


@pages.post("/cage/players/{player}/exclude", "SelfExclude")
async def exclude(visit: RequestContext) -> Response:
    player_id, days = visit.path("player"), visit.fields.number("days", _MOST_DAYS)
    await Wallet(visit.wallet).self_exclude(days, player_id, request_id=visit.request_id)
    return _to_account(visit, player_id, done="excluded")


@pages.post("/cage/players/{player}/pin", "SetPin")
async def set_pin(visit: RequestContext) -> Response:
    player_id, pin = visit.path("player"), visit.fields.text("pin")
    await Identity(visit.wallet).set_pin(pin, player_id, request_id=visit.request_id)
    return _to_account(visit, player_id, done="pin")


def _to_account(visit: RequestContext, player_id: str, **query: object) -> Response:
    return visit.go(f"/cage/players/{quote(player_id)}", **query)
