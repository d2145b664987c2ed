"""The pit's commands for money that waits: held wins and frozen tables."""

from typing import Annotated

import typer

from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import Approver, ApproverToken, Reason, approval, wallet_at
from croupier_cli.options import Json
from croupier_ops.errors import UsageError

app = typer.Typer()

TableId = Annotated[str, typer.Argument(metavar="TABLE", help="The table's id.")]
Number = Annotated[int, typer.Argument(min=1, max=2**63, help="As `held` lists it.")]


@app.command()
@with_target
async def held(target: Target, as_json: Json = False) -> None:
    """List the Grand Prix wins that wait for approval."""
    from croupier.client.review import Review
    from croupier.money import format_money
    from croupier_cli.render.text import columns, show

    async with wallet_at(target, "supervisor") as connection:
        wins = await Review(connection).held_wins()
    rows = (
        [
            win.table_id,
            f"{win.hand}",
            f"{win.sitting}",
            win.player_id,
            format_money(win.amount_cents),
        ]
        for win in wins
    )
    text = columns(["Table", "Hand", "Sitting", "Player", "Amount"], rows, "No win is held.")
    show(wins, text, json=as_json)


@app.command()
@with_target
async def approve(target: Target, table: TableId, hand: Number, sitting: Number) -> None:
    """Pay a held win into its player's balance."""
    from croupier.client.review import Review
    from croupier.money import format_money
    from croupier.v1.ledger_pb2 import HeldWin

    async with wallet_at(target, "supervisor") as connection:
        win = await Review(connection).approve_win(
            HeldWin(table_id=table, hand=hand, sitting=sitting)
        )
    print(f"Paid {format_money(win.amount_cents)} to {win.player_id}.")


@app.command()
@with_target
async def reject(
    target: Target,
    table: TableId,
    hand: Number,
    sitting: Number,
    reason: Reason,
    approver: Approver = "",
    approver_token: ApproverToken = "",
) -> None:
    """Return a held win to the house, with a second person's approval."""
    from croupier.client.review import Review
    from croupier.money import format_money
    from croupier.v1.ledger_pb2 import HeldWin

    async with (
        wallet_at(target, "supervisor") as connection,
        approval(target, approver, approver_token) as token,
    ):
        named = HeldWin(table_id=table, hand=hand, sitting=sitting)
        win = await Review(connection).reject_win(named, reason, token)
        print(f"Returned {format_money(win.amount_cents)} to the house.")


@app.command()
@with_target
async def frozen(target: Target, as_json: Json = False) -> None:
    """Show the tables that the wallet froze, with its count and the table's."""
    from croupier.client.review import Review
    from croupier.client.wallet import Wallet
    from croupier_cli.render import wallet_text
    from croupier_cli.render.text import show

    async with wallet_at(target, "supervisor") as connection:
        tables = await Review(connection).frozen_tables()
        calendar = await Wallet(connection).calendar()
    text = "\n\n".join(wallet_text.frozen_table(table, calendar) for table in tables)
    show(tables, text or "No table is frozen.", json=as_json)


@app.command()
@with_target
async def release(
    target: Target,
    table: TableId,
    reason: Reason,
    correct: Annotated[
        list[str] | None,
        typer.Option(metavar="SITTING=AMOUNT", help="What a player who has left is really owed."),
    ] = None,
    approver: Approver = "",
    approver_token: ApproverToken = "",
) -> None:
    """Settle a frozen table and let it play on, with a second person's approval."""
    from croupier.client.review import Review

    corrected_cents = _corrections(correct or [])
    async with (
        wallet_at(target, "supervisor") as connection,
        approval(target, approver, approver_token) as token,
    ):
        await Review(connection).release_table(table, reason, token, corrected_cents)
        print(f"{table} is settled and released.")


def _corrections(texts: list[str]) -> dict[int, int]:
    from croupier.money import parse_money

    corrected_cents = {}
    for text in texts:
        sitting, equals, amount = (part.strip() for part in text.partition("="))
        if not (equals and sitting.isdecimal() and len(sitting) < 19):
            raise UsageError(f"{text[:40]!r} is not a correction such as 12=150.00")
        if int(sitting) in corrected_cents:
            raise UsageError(f"Sitting {sitting} is corrected twice")
        corrected_cents[int(sitting)] = parse_money(amount)
    return corrected_cents
