"""`croupier cage vault`: the vault's transfers with the bank, and its counts."""

from collections.abc import Callable
from typing import Any

import typer

from croupier_cli.commands.cage.drawers import Amount, Count, Lines, Page
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import (
    TAKES_AN_AMOUNT,
    Approver,
    ApproverToken,
    Reason,
    RequestId,
    approval,
    repeatable,
    wallet_at,
)
from croupier_cli.options import Json, Yes
from croupier_cli.prompts import confirm_at_keyboard

app = typer.Typer(name="vault", help="Count the vault, and bank its cash.", no_args_is_help=True)


def _transfer(sign: int, route: str) -> Callable[..., Any]:
    async def move(
        target: Target,
        amount: Amount,
        reason: Reason,
        approver: Approver = "",
        approver_token: ApproverToken = "",
        request_id: RequestId = "",
        yes: Yes = False,
        as_json: Json = False,
    ) -> None:
        from croupier.client.drawers import Drawers
        from croupier.money import format_money, parse_money
        from croupier_cli.render.text import show

        cents = parse_money(amount)
        async with wallet_at(target, "supervisor") as connection:
            confirm_at_keyboard(f"Move {format_money(cents)} {route}", yes=yes)
            async with approval(target, approver, approver_token) as token:
                with repeatable(request_id) as request_id:
                    line = await Drawers(connection).transfer_with_bank(
                        sign * cents, reason, token, request_id=request_id
                    )
                show(line, f"{format_money(cents)} went {route}.", json=as_json)

    return with_target(move)


app.command("from-bank", help="Record cash from the bank.", context_settings=TAKES_AN_AMOUNT)(
    _transfer(1, "from the bank to the vault")
)
app.command("to-bank", help="Record cash sent to the bank.", context_settings=TAKES_AN_AMOUNT)(
    _transfer(-1, "from the vault to the bank")
)


@app.command("count")
@with_target
async def count_vault(
    target: Target,
    count: Count,
    reason: Reason = "",
    approver: Approver = "",
    approver_token: ApproverToken = "",
    request_id: RequestId = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Record a blind count of the vault. A variance needs a reason."""
    from croupier.client.drawers import Drawers
    from croupier.money import format_money, parse_money
    from croupier_cli.render import drawer_text
    from croupier_cli.render.text import show

    cents = parse_money(count)
    async with wallet_at(target, "supervisor") as connection:
        confirm_at_keyboard(f"Record a count of {format_money(cents)} for the vault", yes=yes)
        async with approval(target, approver, approver_token) as token:
            with repeatable(request_id) as request_id:
                line = await Drawers(connection).count_vault(
                    cents, reason, token, request_id=request_id
                )
            result = drawer_text.variance(line.variance_cents)
            show(line, f"The vault holds {format_money(cents)}, and is {result}.", json=as_json)


@app.command("show")
@with_target
async def show_vault(
    target: Target, lines: Lines = 50, page: Page = "", as_json: Json = False
) -> None:
    """Show what went in and out of the vault, and its counts, newest first."""
    from croupier.client.drawers import Drawers
    from croupier.client.wallet import Wallet
    from croupier_cli.render import drawer_text
    from croupier_cli.render.text import show

    async with wallet_at(target, "supervisor") as connection:
        found = await Drawers(connection).vault(size=lines, token=page)
        calendar = await Wallet(connection).calendar()
    text = drawer_text.lines(found.lines, {}, calendar) + drawer_text.older(found.next_page_token)
    show(found, text, json=as_json)
