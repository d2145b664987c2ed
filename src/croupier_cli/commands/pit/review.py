"""The pit's commands for money that waits: held wins and frozen tables."""

from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import Approver, ApproverToken, Reason, approval, wallet_at
from croupier_cli.options import Json, TableId
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.review import Review
    from croupier.v1.ledger_pb2 import HeldWin

app = typer.Typer()

Number = Annotated[int, typer.Argument(min=1, max=2**63, help="As `held` lists it.")]
IsPrize = Annotated[
    bool | None,
    typer.Option(
        "--jackpot/--no-jackpot",
        help="Which one, if the sitting has both a jackpot's prize and another win in the hand.",
    ),
]


@app.command()
@with_target
async def held(target: Target, as_json: Json = False) -> None:
    """List the Grand Prix wins and jackpot prizes that wait for approval."""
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
            win.jackpot_id,
        ]
        for win in wins
    )
    text = columns(
        ["Table", "Hand", "Sitting", "Player", "Amount", "Jackpot"], rows, "No win is held."
    )
    show(wins, text, json=as_json)


@app.command()
@with_target
async def approve(
    target: Target, table: TableId, hand: Number, sitting: Number, jackpot: IsPrize = None
) -> None:
    """Pay a held win into its player's balance."""
    from croupier.client.review import Review
    from croupier.money import format_money

    async with wallet_at(target, "supervisor") as connection:
        review = Review(connection)
        win = await review.approve_win(await _named(review, table, hand, sitting, jackpot))
    print(f"Paid {format_money(win.amount_cents)} to {win.player_id}.")


@app.command()
@with_target
async def reject(
    target: Target,
    table: TableId,
    hand: Number,
    sitting: Number,
    reason: Reason,
    jackpot: IsPrize = None,
    approver: Approver = "",
    approver_token: ApproverToken = "",
) -> None:
    """Return a held win to the house or to its jackpot, with a second person's approval."""
    from croupier.client.review import Review
    from croupier.money import format_money

    async with (
        wallet_at(target, "supervisor") as connection,
        approval(target, approver, approver_token) as token,
    ):
        review = Review(connection)
        named = await _named(review, table, hand, sitting, jackpot)
        win = await review.reject_win(named, reason, token)
        owner = f"the jackpot {win.jackpot_id}" if win.jackpot_id else "the house"
        print(f"Returned {format_money(win.amount_cents)} to {owner}.")


async def _named(
    review: "Review", table_id: str, hand: int, sitting: int, is_prize: bool | None
) -> "HeldWin":
    from croupier.v1.ledger_pb2 import HeldWin

    wins = [
        win
        for win in await review.held_wins()
        if (win.table_id, win.hand, win.sitting) == (table_id, hand, sitting)
        and is_prize in (None, bool(win.jackpot_id))
    ]
    if len(wins) > 1:
        raise UsageError("That sitting has two wins in the hand: give --jackpot or --no-jackpot")
    if is_prize and not wins:
        raise UsageError("No jackpot's prize is held for that sitting and hand")
    # With no match, the wallet says why.
    return wins[0] if wins else HeldWin(table_id=table_id, hand=hand, sitting=sitting)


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
