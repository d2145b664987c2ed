"""The pit's commands about who sits where: showing a table, lists, moves and removals."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.commands.pit.tables import pit_at
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import Reason, wallet_at
from croupier_cli.options import Json, TableId, print_json
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.tables import Tables

app = typer.Typer()

SeatNumber = Annotated[int, typer.Option(min=0, help="The player's seat.", show_default=False)]
SittingId = Annotated[
    int, typer.Option(min=0, help="Or their sitting, from `show --json`.", show_default=False)
]


@app.command()
@with_target
async def show(target: Target, table: TableId, as_json: Json = False) -> None:
    """Show a table, and who is at it."""
    from rich.console import Console

    from croupier.plain_json import as_json as fields_of
    from croupier_cli.render.table import sitters_listing, table_picture

    async with pit_at(target) as (_, tables):
        update, sitters = await tables.get(table), await tables.sitters(table)
    if as_json:
        print_json({**fields_of(update), "sitters": [fields_of(each) for each in sitters.values()]})
        return
    clocks = {turn.sitting: turn.time_left_ms // 1000 for turn in update.turns}
    nicknames = {sitting: sitter.nickname for sitting, sitter in sitters.items()}
    Console().print(table_picture(update.view, clocks, nicknames))
    if update.view.HasField("next_settings"):
        print("New settings begin with the next hand.")
    if player_ids := {sitting: s.player_id for sitting, s in sitters.items() if s.player_id}:
        names = await _names(target, player_ids.values())
        Console().print(sitters_listing(update.view, player_ids, names))


@app.command()
@with_target
async def lists(
    target: Target,
    remove: Annotated[
        int,
        typer.Option(metavar="TICKET", min=0, help="Take a player off.", show_default=False),
    ] = 0,
    as_json: Json = False,
) -> None:
    """Show the waiting lists."""
    from rich.console import Console

    from croupier.client.waiting_lists import WaitingLists
    from croupier.plain_json import as_json as fields_of
    from croupier_cli.render.table import waiting_list_text

    async with wallet_at(target, "supervisor") as wallet:
        if remove:
            await WaitingLists(wallet).leave(remove)
        lines = await WaitingLists(wallet).list_all()
    if as_json:
        print_json([fields_of(line) for line in lines])
        return
    names = await _names(target, (each.player_id for line in lines for each in line.waiters))
    for line in lines:
        Console().print(waiting_list_text(line, names))
    if not lines:
        Console().print("Nobody is waiting.")


@app.command()
@with_target
async def move(
    target: Target,
    table: TableId,
    to_table: Annotated[str, typer.Argument(metavar="TO", help="A table of the same stakes.")],
    seat: SeatNumber = 0,
    sitting: SittingId = 0,
    reason: Reason = "",
) -> None:
    """Move a player and their stack to another table, after the hand in play."""
    async with pit_at(target) as (pit, tables):
        await pit.move_player(table, await _sitting(tables, table, seat, sitting), to_table, reason)
    print(f"The player leaves {table} after this hand, and has the next free seat at {to_table}.")


@app.command()
@with_target
async def remove(
    target: Target, table: TableId, reason: Reason, seat: SeatNumber = 0, sitting: SittingId = 0
) -> None:
    """Cash a player out. The table chooses for them until the hand in play ends."""
    async with pit_at(target) as (pit, tables):
        await pit.remove_player(table, await _sitting(tables, table, seat, sitting), reason)
    print(f"The player is leaving {table}.")


async def _sitting(tables: "Tables", table: str, seat: int, sitting: int) -> int:
    if bool(seat) == bool(sitting):
        raise UsageError("Say which player, with --seat or --sitting")
    for present in (await tables.get(table)).view.sittings:
        if present.sitting == sitting or 0 < seat == present.seat:
            return present.sitting
    raise UsageError(f"Nobody at {table} has that {'seat' if seat else 'sitting'}")


async def _names(target: Target, player_ids: Iterable[str]) -> dict[str, str]:
    """By player. Only the wallet has names, and another floor may be named by its dealer alone."""
    from croupier.client.players import Players

    if target.is_remote and not target.wallet:
        return {}
    async with wallet_at(target, "supervisor") as wallet:
        found = await Players(wallet).names(player_ids)
    return {player_id: each.name for player_id, each in found.items()}
