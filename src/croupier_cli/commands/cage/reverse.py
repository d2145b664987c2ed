"""`croupier cage reverse`: undoing a receipt that was made in error."""

from typing import Annotated

import typer

from croupier_cli.commands.cage.drawers import MOST_NUMBER
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import (
    Approver,
    ApproverToken,
    Reason,
    RequestId,
    approval,
    player_id,
    player_name,
    repeatable,
    wallet_at,
)
from croupier_cli.options import Json, Yes
from croupier_cli.prompts import confirm_at_keyboard
from croupier_ops.errors import UsageError

app = typer.Typer()

_RECEIPTS = {
    "cash_deposited": "the deposit of {amount} by {name}",
    "cash_paid": "the payout of {amount} to {name}",
    "balance_adjusted": "the adjustment of {signed} for {name}",
}


@app.command()
@with_target
async def reverse(
    target: Target,
    number: Annotated[int, typer.Argument(min=1, max=MOST_NUMBER, help="The receipt's number.")],
    reason: Reason,
    deposit: Annotated[
        str, typer.Option(metavar="AMOUNT", help="The cash that was really taken, if any.")
    ] = "",
    payout: Annotated[str, typer.Option(metavar="AMOUNT", help="Or really paid.")] = "",
    player: Annotated[
        str, typer.Option(metavar="CARD", help="Whose that cash was, if another player's.")
    ] = "",
    approver: Approver = "",
    approver_token: ApproverToken = "",
    request_id: RequestId = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Undo a deposit, a payout or an adjustment, with a second person's approval."""
    from croupier.client.reversals import Reversals
    from croupier.client.wallet import Wallet
    from croupier.money import check_amount, format_money, parse_money
    from croupier_cli.render import wallet_text
    from croupier_cli.render.text import show

    def describe(kind: str, cents: int, name: str) -> str:
        figures = {"amount": format_money(abs(cents)), "signed": format_money(cents)}
        return _RECEIPTS[kind].format(name=name, **figures)

    if (deposit and payout) or (player and not (deposit or payout)):
        raise UsageError("For the cash that really moved, give --deposit AMOUNT or --payout AMOUNT")
    typed = deposit or payout
    cents = check_amount(parse_money(typed)) * (1 if deposit else -1) if typed else 0
    async with wallet_at(target, "cashier") as connection:
        reversals, calendar = Reversals(connection), await Wallet(connection).calendar()
        wrong = await reversals.receipt(number)
        name = await player_name(connection, wrong.player_id)
        whose = await player_id(connection, player) if player else ""
        right_name = await player_name(connection, whose) if whose else name
        # Nothing is asked about a receipt that cannot be reversed. The wallet says why it cannot.
        if wrong.kind in _RECEIPTS and not wrong.reversed_by:
            question = f"Reverse {describe(wrong.kind, wrong.amount_cents, name)}"
            if cents:
                kind = "cash_deposited" if deposit else "cash_paid"
                question += f", and record {describe(kind, cents, right_name)}"
            confirm_at_keyboard(question, yes=yes)
        async with approval(target, approver, approver_token) as token:
            with repeatable(request_id) as request_id:
                done = await reversals.reverse(
                    number,
                    reason,
                    token,
                    right_cents=cents,
                    right_player_id=whose,
                    request_id=request_id,
                )
            receipts = [wallet_text.receipt(done.receipt, calendar, name)]
            if cents:
                # In the ledger's order, so that the last balance shown is the true one.
                replacement = wallet_text.receipt(done.replacement, calendar, right_name)
                receipts.insert(done.replacement.number > done.receipt.number, replacement)
            for each in done.repayments:
                repaid_by = name if each.player_id == wrong.player_id else right_name
                receipts.append(wallet_text.receipt(each, calendar, repaid_by))
            show(done, "\n\n".join(receipts), json=as_json)
    # These are for the cashier, so they stay off the receipts.
    if done.shortfall_cents:
        spent = format_money(done.shortfall_cents)
        typer.echo(f"The player had spent {spent} of it, which house:errors paid.", err=True)
    if repaid_cents := -sum(each.amount_cents for each in done.repayments):
        repaid = format_money(repaid_cents)
        typer.echo(f"{repaid} went back to house:errors, which had covered it earlier.", err=True)
    if done.corrected_drawer:
        typer.echo(f"Drawer {done.corrected_drawer} is closed, and has a correction.", err=True)
    if done.replacement.flagged:
        alert = "FLAGGED as large cash. Call a supervisor, and do not tell the player."
        typer.secho(alert, err=True, fg="yellow", bold=True)
