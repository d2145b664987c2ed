"""After a restore: the cash that it lost is entered again, and the floor is reopened."""

from starlette.responses import Response

from croupier.client.cage import Cage
from croupier.client.reopening import Reopening
from croupier.client.wallet import Wallet
from croupier.money import format_money
from croupier.refusals import CallReason, Refused, Status
from croupier_console.web.cookies import Cookie
from croupier_console.web.notices import NOTICES
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_PATH = "/floor/reopening"
_RECEIPTS_A_PAGE = 50
_SIGNS = {"deposit": 1, "payout": -1}


@pages.get(_PATH, "GetRestore")
async def reopening(visit: RequestContext) -> Response:
    restore = await Reopening(visit.wallet).status()
    return visit.page(
        "floor/reopening.html",
        restore=restore,
        receipts=Page(restore.items, visit.fields.number("page"), _RECEIPTS_A_PAGE),
        waiting=[item.cash for item in restore.items if not item.entered],
        calendar=await Wallet(visit.wallet).calendar(),
    )


@pages.post(f"{_PATH}/listed", "EnterLostCash")
async def enter_listed(visit: RequestContext) -> Response:
    number = visit.fields.number("receipt")
    entered = await Reopening(visit.wallet).enter_listed(number, request_id=visit.request_id)
    outcome = NOTICES["entered"]
    if entered.shortfall_cents:
        outcome += f" The house covers {format_money(entered.shortfall_cents)} of it."
    return visit.settle(outcome, _PATH, done="entered")


@pages.post(f"{_PATH}/all", "EnterLostCash")
async def enter_all_listed(visit: RequestContext) -> Response:
    """In their first order, so that a deposit is there to cover the payout that followed it."""
    reopening, held_up = Reopening(visit.wallet), False
    for item in (await reopening.status()).items:
        if not item.entered:
            number = item.cash.receipt_number
            try:
                await reopening.enter_listed(number, request_id=f"{visit.request_id}-{number}")
            except Refused as refused:
                # One player's receipt that must wait holds up no other player's.
                if refused.code != Status.FAILED_PRECONDITION:
                    raise
                held_up = True
    return visit.go(_PATH, held_up=1) if held_up else visit.go(_PATH, done="entered")


@pages.post(f"{_PATH}/paper", "EnterLostCash")
async def enter_paper(visit: RequestContext) -> Response:
    fields = visit.fields
    entered = await Reopening(visit.wallet).enter_paper(
        fields.number("receipt"),
        await _player_id(visit),
        fields.choice("kind", _SIGNS) * fields.money("amount"),
        fields.moment_ms("time", await Wallet(visit.wallet).calendar()),
        request_id=visit.request_id,
    )
    return visit.go(_PATH, done="covered" if entered.shortfall_cents else "entered")


@pages.post(f"{_PATH}/reopen", "ReopenFloor")
async def reopen(visit: RequestContext) -> Response:
    abandon = bool(visit.fields.text("abandon"))
    await Reopening(visit.wallet).reopen(abandon_lost_cash=abandon, request_id=visit.request_id)
    await visit.console.control.catch_up()
    visit.console.lookout.forget()
    return visit.go("/floor", done="reopened")


async def _player_id(visit: RequestContext) -> str:
    """Never by a name, which may fit the wrong person."""
    typed = visit.fields.text("player")
    if not typed:
        raise Refused(CallReason.BAD_FIELD, "give the player's card number or id")
    found = await Cage(visit.wallet).find_players(typed)
    card = "".join(filter(str.isdigit, typed))
    return next((each.player_id for each in found.players if each.card_number == card), typed)
