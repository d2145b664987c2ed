"""Finding a receipt by its number, and reversing one that was made in error."""

from starlette.responses import Response

from croupier.client.reversals import Reversals
from croupier.money import check_amount
from croupier.refusals import Refused
from croupier.v1.cage_pb2 import PlayerDetails
from croupier_console.fields import whole_number
from croupier_console.pages.cage.players import details_of, search, to_account
from croupier_console.pages.questions import ask_with, must_ask
from croupier_console.reasons import ConsoleReason
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_SIGNS = {"cash_deposited": 1, "cash_paid": -1}


@pages.get("/cage/receipts", "GetReceipt")
async def find_receipt(ctx: RequestContext) -> Response:
    receipt = await Reversals(ctx.wallet).receipt(ctx.fields.number("number"))
    return to_account(ctx, receipt.player_id, receipt=receipt.number)


@pages.post("/cage/receipts/{receipt}/reverse", "Reverse")
async def reverse(ctx: RequestContext) -> Response:
    reversals, number = Reversals(ctx.wallet), whole_number("receipt", ctx.path("receipt"))
    other = await _other_player(ctx)
    right_cents = 0
    if other or ctx.fields.text("amount"):
        right_cents = ctx.fields.choice("kind", _SIGNS) * check_amount(ctx.fields.money("amount"))
    if must_ask(ctx):
        wrong = await reversals.receipt(number)
        player = await details_of(ctx, wrong.player_id)
        values = {"wrong": wrong, "player": player, "right_player": other or player}
        return ask_with(ctx, "cage/reversal_question.html", right_cents=right_cents, **values)
    async with ctx.second_person() as approver:
        done = await reversals.reverse(
            number,
            ctx.fields.text("reason"),
            approver,
            right_cents=right_cents,
            right_player_id=other.player_id if other else "",
            request_id=ctx.request_id,
        )
    # A repayment comes last, so its receipt has the balance that is left.
    shown = done.replacement if right_cents else (done.receipt, *done.repayments)[-1]
    return to_account(
        ctx,
        shown.player_id,
        receipt=shown.number,
        done="receipt_replaced" if right_cents else "receipt_reversed",
        spent=done.shortfall_cents,
        repaid=-sum(each.amount_cents for each in done.repayments),
        corrected=done.corrected_drawer,
    )


async def _other_player(ctx: RequestContext) -> PlayerDetails | None:
    """The player whose cash it really was, if the form names one."""
    if not (card := ctx.fields.text("card")):
        return None
    _, player = await search(ctx, card)
    if player is None:
        raise Refused(ConsoleReason.NO_SUCH_CARD)
    return player
