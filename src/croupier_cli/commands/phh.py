"""`croupier phh`: hand histories, with no floor."""

from pathlib import Path
from typing import Annotated

import typer

from croupier_cli.options import Json

app = typer.Typer(name="phh", help="Check Hold'em hand histories.", no_args_is_help=True)


@app.command()
def replay(
    files: Annotated[list[Path], typer.Argument(help="Files in the .phh or .phhs format.")],
    chip: Annotated[
        str | None,
        typer.Option(
            metavar="UNIT",
            help="The smallest chip, for split pots. It is 1, or 0.01 where a hand has decimals.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Replay hands by the tables' rules, and compare the results with those recorded.

    Exits with 1 if a hand is illegal or differs, and with 2 if a file cannot be read.
    """
    from croupier_cli.games.holdem.phh_replay import replay_files

    raise typer.Exit(replay_files(files, chip, as_json))
