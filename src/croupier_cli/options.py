"""The options that many commands share."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_data_path

from croupier.client.stakes import Game

DEFAULT_DATA = user_data_path("croupier") / "floor"

_DATA = typer.Option(
    "--data", envvar="CROUPIER_DATA", metavar="DIR", help="The floor's data folder."
)
Data = Annotated[Path, _DATA]
OptionalData = Annotated[Path | None, _DATA]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
TableId = Annotated[str, typer.Argument(metavar="TABLE", help="The table's id.")]
Rewind = Annotated[
    bool,
    typer.Option("--rewind", help="After a restore: move Parquet batches of lost history aside."),
]
AdminDsn = Annotated[
    str,
    typer.Option(
        envvar="CROUPIER_ADMIN_DSN",
        metavar="DSN",
        help="The database, as a user who may create roles.",
    ),
]


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


class GameChoice(StrEnum):
    """The value of `--game` where a tournament will do too."""

    HOLDEM = Game.HOLDEM
    GRAND_PRIX = Game.GRAND_PRIX
    TOURNAMENT = "tournament"
