"""The pit's commands for a table with physical cards."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import Reason
from croupier_cli.options import Json, TableId
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.croupier import Croupier

app = typer.Typer()


@asynccontextmanager
async def _supervisor_at(target: Target, table_id: str) -> AsyncIterator["Croupier"]:
    from croupier.client.croupier import Croupier
    from croupier.v1.access_pb2 import ROLE_SUPERVISOR
    from croupier_cli.connect.dealers import dealers_at

    async with dealers_at(target, ROLE_SUPERVISOR) as dealers:
        yield Croupier(dealers, table_id)


@app.command()
@with_target
async def cards(target: Target, table: TableId, as_json: Json = False) -> None:
    """Show who deals at a table with physical cards, the cards so far, and what is due."""
    from croupier.cards.card import pretty_cards
    from croupier.narration.physical import place_name, waited_for
    from croupier_cli.render.text import columns, show

    async with _supervisor_at(target, table) as supervisor:
        state = await supervisor.deal()
    view = state.update.view
    rows = (
        [
            str(each.at.place),
            place_name(each.at),
            pretty_cards(each.card) or ("read" if each.reported else "face down"),
            "can be corrected" * each.may_correct,
        ]
        for each in view.deal.cards
    )
    lines = [
        f"Hand {view.hand}, dealt by {state.croupier_id or 'nobody'}.",
        columns(["Place", "For", "Card", ""], rows, "No card is out."),
        f"The table waits for {wait}." if (wait := waited_for(view.deal)) else "",
        f"The last card was refused. {why}" if (why := state.refused_card.message) else "",
    ]
    show(state, "\n".join(filter(None, lines)), json=as_json)


@app.command()
@with_target
async def correct(
    target: Target,
    table: TableId,
    hand: Annotated[int, typer.Argument(min=1, max=2**63, help="The hand's number.")],
    place: Annotated[int, typer.Argument(min=1, max=99, help="As `cards` lists it.")],
    reason: Reason,
    card: Annotated[
        str,
        typer.Argument(help="The right card at a keyed table, such as 10h. A shoe scans again."),
    ] = "",
) -> None:
    """Correct a card that was keyed or read wrongly, before a player acts on it."""
    from croupier.cards.card import format_cards, pretty_cards
    from croupier.cards.codes import card_named

    if (number := card_named(card)) is None and card:
        raise UsageError("That is no card. Write a rank and a suit, such as As or 10h")
    right = b"" if number is None else bytes([number])
    async with _supervisor_at(target, table) as supervisor:
        await supervisor.correct_card(hand, place, format_cards(right), reason)
    print(f"Place {place} is now {pretty_cards(right)}." if right else "Scan that card again.")


@app.command()
@with_target
async def relieve(target: Target, table: TableId) -> None:
    """Sign a table's croupier out. No hand starts until another takes the table."""
    async with _supervisor_at(target, table) as supervisor:
        await supervisor.leave_table()
    print(f"{table} has no croupier now.")
