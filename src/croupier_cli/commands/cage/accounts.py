"""The cage's commands for accounts and statements."""

from typing import Annotated

import typer

from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import (
    Player,
    Reason,
    player_id,
    wallet_at,
)
from croupier_cli.options import Json, Yes
from croupier_cli.prompts import ask_secret, confirm

app = typer.Typer()


@app.command()
@with_target
async def balance(target: Target, player: Player, as_json: Json = False) -> None:
    """Show what a player has available, at tables and held."""
    from croupier.client.wallet import Wallet
    from croupier_cli.render import wallet_text
    from croupier_cli.render.text import show

    async with wallet_at(target, "cashier") as connection:
        money = await Wallet(connection).balance(await player_id(connection, player))
    show(money, wallet_text.balance(money), json=as_json)


@app.command()
@with_target
async def statement(
    target: Target,
    player: Player,
    lines: Annotated[int, typer.Option(min=1, max=1_000, help="How many on a page.")] = 50,
    page: Annotated[str, typer.Option(help="As the page before gave it.")] = "",
    as_json: Json = False,
) -> None:
    """Show a page of a player's statement, newest first."""
    from croupier.client.wallet import Wallet
    from croupier_cli.render import wallet_text
    from croupier_cli.render.text import show

    async with wallet_at(target, "cashier") as connection:
        whose = await player_id(connection, player)
        found = await Wallet(connection).statement_page(whose, size=lines, token=page)
        calendar = await Wallet(connection).calendar()
    more = f"\nFor older lines: --page {found.next_page_token}" if found.next_page_token else ""
    show(found, wallet_text.statement(found.movements, calendar) + more, json=as_json)


@app.command("reset-pin")
@with_target
async def reset_pin(target: Target, player: Player) -> None:
    """Let a player choose a new PIN. It ends their sessions and any lock-out."""
    from croupier.client.identity import Identity

    async with wallet_at(target, "cashier") as connection:
        whose = await player_id(connection, player)
        await Identity(connection).set_pin(ask_secret("A new PIN", twice=True), whose)
    print(f"{whose} has a new PIN.")


@app.command("sign-out")
@with_target
async def sign_out(target: Target, player: Player, reason: Reason = "") -> None:
    """End a player's sessions at every terminal."""
    from croupier.client.identity import Identity

    async with wallet_at(target, "supervisor") as connection:
        whose = await player_id(connection, player)
        await Identity(connection).revoke(whose, reason)
    print(f"{whose} is signed out everywhere.")


@app.command()
@with_target
async def erase(target: Target, player: Player, yes: Yes = False) -> None:
    """Erase the personal details of an empty account, once its retention period has passed."""
    from croupier.client.cage import Cage

    async with wallet_at(target, "administrator") as connection:
        whose = await player_id(connection, player)
        confirm(f"Erase the details of {whose} for good", yes=yes)
        await Cage(connection).erase(whose)
    print(f"The details of {whose} are erased.")


@app.command()
@with_target
async def policy(
    target: Target,
    cash_threshold: Annotated[
        str, typer.Option(metavar="AMOUNT", help="Cash in 24 hours that is flagged.")
    ] = "",
    minimum_age: Annotated[int | None, typer.Option(min=18, max=99)] = None,
    retention_days: Annotated[
        int | None, typer.Option(min=0, max=36_500, help="Until details may be erased.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the cage's policy, or change it."""
    from croupier.client.cage import Cage
    from croupier.money import format_money, parse_money
    from croupier_cli.render.text import show

    cents = parse_money(cash_threshold) if cash_threshold else None
    async with wallet_at(target, "administrator") as connection:
        if (cents, minimum_age, retention_days) != (None, None, None):
            await Cage(connection).set_policy(
                cash_threshold_cents=cents, minimum_age=minimum_age, retention_days=retention_days
            )
        now = await Cage(connection).policy()
    text = (
        f"Cash threshold  {format_money(now.cash_threshold_cents)}\n"
        f"Minimum age     {now.minimum_age}\n"
        f"Retention days  {now.retention_days:,}"
    )
    show(now, text, json=as_json)


@app.command()
@with_target
async def books(target: Target, as_json: Json = False) -> None:
    """Show the totals of the floor's books."""
    from croupier.client.wallet import Wallet
    from croupier_cli.render import wallet_text
    from croupier_cli.render.text import show

    async with wallet_at(target, "cashier") as connection:
        totals = await Wallet(connection).books()
    show(totals, wallet_text.books(totals), json=as_json)
