"""The pit's commands that list and control tables."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from croupier.plurals import counted
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import Approver, ApproverToken, Reason, approval
from croupier_cli.options import Json, TableId, print_json
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.pit import Pit
    from croupier.client.tables import Tables
    from croupier.v1.dealer_pb2 import TableSummary

app = typer.Typer()

Changes = Annotated[
    list[str] | None,
    typer.Argument(metavar="[KEY=VALUE]...", help="Settings as in a table's file: big_blind=2."),
]
SettingsFile = Annotated[
    Path | None, typer.Option(metavar="TOML", help="A table's file, like those in the seeds.")
]


@asynccontextmanager
async def pit_at(target: Target) -> AsyncIterator[tuple["Pit", "Tables"]]:
    from croupier.client.pit import Pit
    from croupier.client.tables import Tables
    from croupier.v1.access_pb2 import ROLE_SUPERVISOR
    from croupier_cli.connect.dealers import dealers_at

    async with dealers_at(target, ROLE_SUPERVISOR) as dealers:
        yield Pit(dealers), Tables(dealers)


@app.command("tables")
@with_target
async def list_tables(
    target: Target,
    closed: Annotated[bool, typer.Option("--all", help="Closed tables too.")] = False,
    as_json: Json = False,
) -> None:
    """List the tables."""
    from rich.console import Console

    from croupier.plain_json import as_json as fields_of
    from croupier_cli.render.table import tables_listing

    async with pit_at(target) as (_, tables):
        listed = await tables.list_all(include_closed=closed)
    if as_json:
        print_json([fields_of(table) for table in listed])
    else:
        Console().print(tables_listing(listed) if listed else "No table is open.")


@app.command()
@with_target
async def rules(
    target: Target,
    table: TableId,
    language: Annotated[str, typer.Option(help="en, fr or sk.")] = "en",
) -> None:
    """Print a table's posted rules."""
    from rich.console import Console

    from croupier_cli.render.table import rules_text

    async with pit_at(target) as (_, tables):
        Console().print(rules_text(await tables.rules(table, language)))


@app.command("open")
@with_target
async def open_table(
    target: Target, table: TableId, changes: Changes = None, file: SettingsFile = None
) -> None:
    """Open a new table from --file and any changes to it, or open a closed one again."""
    from croupier.seeds import read_table
    from croupier.v1.table_pb2 import TABLE_STATUS_OPEN

    if changes and not file:
        raise UsageError("A new table needs --file. To change an old one: croupier pit settings")
    async with pit_at(target) as (pit, tables):
        if file:
            await pit.open_table(table, read_table(file, changes or ()))
        else:
            await pit.set_status(table, TABLE_STATUS_OPEN)
        print(await _status_line(tables, table, TABLE_STATUS_OPEN, "open"))


@app.command()
@with_target
async def settings(
    target: Target,
    table: TableId,
    changes: Changes = None,
    file: SettingsFile = None,
    reason: Reason = "",
) -> None:
    """Change a table's settings from the next hand. With no change, print them as a file."""
    from croupier.client.pit import coming_settings
    from croupier.seeds import change_settings, read_table, settings_as_toml

    async with pit_at(target) as (pit, tables):
        view = (await tables.get(table)).view
        latest = coming_settings(view)
        if not (changes or file):
            print(settings_as_toml(latest), end="")
            return
        wanted = read_table(file, changes or ()) if file else change_settings(latest, changes or ())
        await pit.change_settings(table, wanted, reason)
    print(f"The new settings of {table} begin with its next hand.")


def _status_word(status: int) -> str:
    from croupier.enum_words import enum_word
    from croupier.v1.table_pb2 import TableStatus

    return enum_word(TableStatus, status)


async def _status_line(tables: "Tables", table_id: str, order: int, outcome: str) -> str:
    """Says what an order did. A resume may leave a table draining or closing, as it was before."""
    from croupier.v1.table_pb2 import TABLE_STATUS_OPEN

    if order == TABLE_STATUS_OPEN and (status := (await tables.get(table_id)).view.status) != order:
        return f"{table_id} is {_status_word(status)}, as ordered before its pause."
    return f"{table_id} is {outcome}."


def _left_out(listed: Iterable["TableSummary"], order: int) -> Iterator[str]:
    """A line for each table that an order for the whole floor did not change."""
    from croupier.v1.table_pb2 import TABLE_STATUS_OPEN

    for table in listed:
        if table.quarantined:
            yield f"{table.table_id} is quarantined, and takes only an order of its own."
        elif order == TABLE_STATUS_OPEN and table.view.status != order:
            yield f"{table.table_id} is still {_status_word(table.view.status)}, by another order."


def _tournament_lines(were_paused: set[str], are_paused: set[str]) -> Iterator[str]:
    """What an order for the whole floor did to the tournaments."""
    for each in sorted(were_paused | are_paused):
        if each not in are_paused:
            yield f"Tournament {each} is resumed."
        elif each not in were_paused:
            yield f"Tournament {each} is paused."
        else:
            yield f"Tournament {each} is still paused, by another order or until the floor reopens."


def _order(status: str, outcome: str) -> Callable[..., Any]:
    async def give(
        target: Target,
        table: Annotated[str, typer.Argument(metavar="[TABLE]", help="The table's id.")] = "",
        floor: Annotated[bool, typer.Option("--floor", help="Every table.")] = False,
        closed: Annotated[
            bool,
            typer.Option(
                "--closed",
                help="With --floor: also those that `close --floor` closed.",
                hidden=status != "OPEN",
            ),
        ] = False,
        reason: Reason = "",
    ) -> None:
        from croupier.client.pit import Pit
        from croupier.client.tables import Tables
        from croupier.client.tournaments import Tournaments
        from croupier.v1.access_pb2 import ROLE_SUPERVISOR
        from croupier.v1.table_pb2 import TableStatus
        from croupier_cli.connect.dealers import dealers_at

        if bool(table) == floor:
            raise UsageError("Name one table, or give --floor for all of them")
        order = TableStatus.Value(f"TABLE_STATUS_{status}")
        async with dealers_at(target, ROLE_SUPERVISOR) as dealers:
            pit, tables, tournaments = Pit(dealers), Tables(dealers), Tournaments(dealers)
            if table:
                await pit.set_status(table, order, reason)
                print(await _status_line(tables, table, order, outcome))
                return
            # Only a resume looks first, so that nothing can hold up a pause.
            were_paused = await tournaments.paused_ids() if status == "OPEN" else set()
            changed = len(await pit.set_floor_status(order, reason, include_closed=closed))
            done = "resumed" if status == "OPEN" else f"now {outcome}"
            print(f"{counted(changed, 'table is', 'tables are')} {done}.")
            for line in _left_out(await tables.list_all(), order):
                print(line)
            for line in _tournament_lines(were_paused, await tournaments.paused_ids()):
                print(line)

    return with_target(give)


for _name, _status, _outcome, _help in (
    ("pause", "PAUSED", "paused", "Stop play where it stands, clocks included."),
    (
        "resume",
        "OPEN",
        "open",
        "End a pause or a quarantine. With neither, call off a drain or a close.",
    ),
    ("drain", "DRAINING", "draining", "Seat nobody new, and close once empty."),
    ("close", "CLOSING", "closing", "Cash everyone out when the hand in play ends."),
):
    app.command(_name, help=_help)(_order(_status, _outcome))


@app.command()
@with_target
async def void(
    target: Target,
    table: TableId,
    hand: Annotated[int, typer.Argument(min=1, max=2**63, help="The number of the hand in play.")],
    reason: Reason,
    approver: Approver = "",
    approver_token: ApproverToken = "",
) -> None:
    """Return every stake of the hand in play, with a second person's approval."""
    from croupier.v1.table_pb2 import TABLE_STATUS_PAUSED

    async with (
        approval(target, approver, approver_token) as token,
        pit_at(target) as (pit, tables),
    ):
        await pit.void_hand(table, hand, reason, token)
        status = (await tables.get(table)).view.status
    advice = f"; go on with: croupier pit resume {table}" if status == TABLE_STATUS_PAUSED else "."
    print(f"Hand {hand} is void. {table} is {_status_word(status)}{advice}")
