"""`croupier play`: a seat at a table or in a tournament, in a text terminal."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from croupier.money import check_amount, parse_money
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.tournaments import Card, DemoName
from croupier_cli.options import GameChoice

app = typer.Typer()


@app.command()
@with_target
def play(
    target: Target,
    table: Annotated[
        str, typer.Argument(help="A table or a tournament. Leave it out to choose.")
    ] = "",
    game: Annotated[
        GameChoice | None, typer.Option(case_sensitive=False, help="Choose among these only.")
    ] = None,
    buy_in: Annotated[str, typer.Option(metavar="AMOUNT", help="The chips to start with.")] = "",
    name: DemoName = "guest",
    card: Card = "",
    receipts: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save each Grand Prix round's fair-deal receipt here."),
    ] = None,
) -> None:
    """Sit down and play. A demo floor is started if need be, and bots keep you company.

    On a real floor, give the terminal's token with --token, and sign in with card and PIN.
    """
    import uvloop

    from croupier_cli.play.flow import PlayFlow, PlayOptions

    buy_in_cents = check_amount(parse_money(buy_in)) if buy_in else None
    if receipts:
        receipts.mkdir(parents=True, exist_ok=True)
    with ExitStack() as floor:
        if target.token is None and not (target.is_remote or card):
            _run_demo_floor(target.data, floor)
        uvloop.run(
            PlayFlow(target, PlayOptions(table, game, buy_in_cents, name, card, receipts)).run()
        )


def _run_demo_floor(data: Path, until: ExitStack) -> None:
    from croupier_ops.local.data_folder import DataFolder
    from croupier_ops.local.supervisor import running

    is_new = not (data.expanduser() / "floor.json").exists()
    floor = DataFolder.create(data, demo=is_new)
    if floor.is_demo and not floor.is_running:
        print(f"Running the demo floor in {floor.path} while you play…", file=sys.stderr)
        until.enter_context(running(floor))
