"""The cage's commands that move a player's money and print a receipt."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import (
    TAKES_AN_AMOUNT,
    Approver,
    ApproverToken,
    Player,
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


def _cash(method: str, question: str, direction: str) -> Callable[..., Any]:
    async def move(
        target: Target,
        player: Player,
        amount: Annotated[str, typer.Argument(help="Such as 250 or 1,250.50.")],
        request_id: RequestId = "",
        yes: Yes = False,
        as_json: Json = False,
    ) -> None:
        from croupier.client.cage import Cage
        from croupier.client.wallet import Wallet
        from croupier.money import format_money, parse_money
        from croupier_cli.render import wallet_text
        from croupier_cli.render.text import show

        cents = parse_money(amount)
        async with wallet_at(target, "cashier") as connection:
            whose, cage = await player_id(connection, player), Cage(connection)
            # Fetched first, so that no call can fail between moving cash and the receipt.
            calendar, policy = await Wallet(connection).calendar(), await cage.policy()
            name = await player_name(connection, whose)
            confirm_at_keyboard(question.format(amount=format_money(cents), name=name), yes=yes)
            with repeatable(request_id) as request_id:
                movement = await getattr(cage, method)(whose, cents, request_id=request_id)
        show(movement, wallet_text.receipt(movement, calendar, name), json=as_json)
        if movement.flagged:
            # On stderr and not on the receipt, since the player must not be told.
            alert = (
                f"FLAGGED as large cash: {direction} {name} in the last 24 hours come to"
                f" {format_money(policy.cash_threshold_cents)} or more.\n"
                "Call a supervisor, and do not tell the player."
            )
            typer.secho(alert, err=True, fg="yellow", bold=True)

    return with_target(move)


app.command(
    "deposit",
    help="Take cash from a player, and print a receipt.",
    context_settings=TAKES_AN_AMOUNT,
)(_cash("deposit", "Take {amount} from {name}", "deposits by"))
app.command(
    "pay", help="Pay cash to a player, and print a receipt.", context_settings=TAKES_AN_AMOUNT
)(_cash("pay_out", "Pay {amount} to {name}", "payouts to"))


@app.command()
@with_target
async def adjust(
    target: Target,
    player: Player,
    reason: Reason,
    add: Annotated[str, typer.Option(metavar="AMOUNT", help="Give the player this.")] = "",
    take: Annotated[str, typer.Option(metavar="AMOUNT", help="Or take this from them.")] = "",
    on_top: Annotated[
        bool, typer.Option("--on-top", help="Add it on top of what the house has covered for them.")
    ] = False,
    approver: Approver = "",
    approver_token: ApproverToken = "",
    request_id: RequestId = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Change a balance with no cash, with a second person's approval. To undo, see reverse."""
    from croupier.client.cage import Cage
    from croupier.client.wallet import Wallet
    from croupier.money import format_money, parse_money
    from croupier_cli.render import wallet_text
    from croupier_cli.render.text import show

    if bool(add) == bool(take):
        raise UsageError("Give either --add AMOUNT or --take AMOUNT")
    cents = parse_money(add) if add else -parse_money(take)
    async with wallet_at(target, "cashier") as connection:
        whose, cage = await player_id(connection, player), Cage(connection)
        calendar, name = await Wallet(connection).calendar(), await player_name(connection, whose)
        change = f"Add {format_money(cents)} to" if add else f"Take {format_money(-cents)} from"
        confirm_at_keyboard(f"{change} the balance of {name}", yes=yes)
        async with approval(target, approver, approver_token) as token:
            with repeatable(request_id) as request_id:
                movement = await cage.adjust(
                    whose, cents, reason, token, on_top=on_top, request_id=request_id
                )
            show(movement, wallet_text.receipt(movement, calendar, name), json=as_json)
