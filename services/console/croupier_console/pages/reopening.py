"""After a restore: the cash that it lost is entered again, and the floor is reopened."""

from starlette.responses import Response

from croupier.client.cage import Cage
from croupier.client.reopening import Reopening
from croupier.client.wallet import Wallet
from croupier.refusals import CallReason, Refused, Status
from croupier_console.data.names import names_of
from croupier_console.web.cookies import Cookie
from croupier_console.web.paging import Page
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_PATH = "/floor/reopening"
_RECEIPTS_A_PAGE = 50
_SIGNS = {"deposit": 1, "payout": -1}


@pages.get(_PATH, "GetRestore")
async def reopening(ctx: RequestContext) -> Response:
    restore = await Reopening(ctx.wallet).status()
    receipts = Page(restore.items, ctx.fields.number("page"), _RECEIPTS_A_PAGE)
    return ctx.page(
        "floor/reopening.html",
        restore=restore,
        receipts=receipts,
        names=await names_of(ctx.wallet, (item.cash.player_id for item in receipts.shown)),
        waiting=[item.cash for item in restore.items if not item.entered],
        calendar=await Wallet(ctx.wallet).calendar(),
    )


@pages.post(f"{_PATH}/listed", "EnterLostCash")
async def enter_listed(ctx: RequestContext) -> Response:
    number = ctx.fields.number("receipt")
    entered = await Reopening(ctx.wallet).enter_listed(number, request_id=ctx.request_id)
    t = ctx.translator
    outcome = t("notices.entered")
    if entered.shortfall_cents:
        outcome += " " + t("reopening.covers", amount=t.money(entered.shortfall_cents))
    if entered.repaid_cents:
        outcome += " " + t("reversal.repaid", amount=t.money(entered.repaid_cents))
    return ctx.replace_item(outcome, _PATH, done="entered")


@pages.post(f"{_PATH}/all", "EnterLostCash")
async def enter_all_listed(ctx: RequestContext) -> Response:
    """Enters the receipts in their first order, so that a deposit covers a later payout."""
    reopening, held_up = Reopening(ctx.wallet), False
    for item in (await reopening.status()).items:
        if not item.entered:
            number = item.cash.receipt_number
            try:
                await reopening.enter_listed(number, request_id=f"{ctx.request_id}-{number}")
            except Refused as refused:
                # Skips a receipt that must wait, so that other players' are still entered.
                if refused.code != Status.FAILED_PRECONDITION:
                    raise
                held_up = True
    return ctx.redirect(_PATH, held_up=1) if held_up else ctx.redirect(_PATH, done="entered")


@pages.post(f"{_PATH}/paper", "EnterLostCash")
async def enter_paper(ctx: RequestContext) -> Response:
    fields = ctx.fields
    if bool(cashier := fields.text("cashier")) == bool(fields.text("no_drawer")):
        raise Refused(
            CallReason.BAD_FIELD,
            "either name the cashier, or tick that the cash was in no drawer",
            problem="cashier_or_no_drawer",
        )
    async with ctx.second_person() as approver:
        entered = await Reopening(ctx.wallet).enter_paper(
            fields.number("receipt"),
            await _player_id(ctx),
            fields.choice("kind", _SIGNS) * fields.money("amount"),
            fields.moment_ms("time", await Wallet(ctx.wallet).calendar()),
            cashier=cashier,
            approver_token=approver,
            request_id=ctx.request_id,
        )
    return ctx.redirect(_PATH, done="covered" if entered.shortfall_cents else "entered")


@pages.post(f"{_PATH}/reopen", "ReopenFloor")
async def reopen(ctx: RequestContext) -> Response:
    await Reopening(ctx.wallet).reopen(
        abandon_lost_cash=bool(ctx.fields.text("abandon")),
        records_entered=bool(ctx.fields.text("records_entered")),
        request_id=ctx.request_id,
    )
    await ctx.app.control.catch_up()
    ctx.app.overview_cache.invalidate()
    return ctx.redirect("/floor", done="reopened")


async def _player_id(ctx: RequestContext) -> str:
    """Finds the player by card number or id. A name is not used: it may fit the wrong person."""
    typed = ctx.fields.text("player")
    if not typed:
        raise Refused(
            CallReason.BAD_FIELD, "give the player's card number or id", problem="no_player"
        )
    found = await Cage(ctx.wallet).find_players(typed)
    card = "".join(filter(str.isdigit, typed))
    return next((each.player_id for each in found.players if each.card_number == card), typed)
