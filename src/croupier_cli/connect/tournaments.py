"""What the commands about tournaments share: naming one, and calling as staff or as a player."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.target import Target

if TYPE_CHECKING:
    from croupier.client.tournaments import Tournaments

TournamentId = Annotated[
    str,
    typer.Argument(
        metavar="ID", help="A tournament's id, such as sunday-3.", callback=lambda it: it.lower()
    ),
]
DemoName = Annotated[
    str, typer.Option(help="On a demo floor: whose play money, which is kept between visits.")
]
Card = Annotated[
    str, typer.Option(metavar="NUMBER", help="Sign in with this card, and be asked its PIN.")
]


@asynccontextmanager
async def tournaments_at(target: Target) -> AsyncIterator["Tournaments"]:
    """The folder's owner acts as a supervisor."""
    from croupier.client.tournaments import Tournaments
    from croupier.v1.access_pb2 import ROLE_SUPERVISOR
    from croupier_cli.connect.dealers import dealers_at

    async with dealers_at(target, ROLE_SUPERVISOR) as dealers:
        yield Tournaments(dealers)


@asynccontextmanager
async def as_player(target: Target, name: str, card: str) -> AsyncIterator["Tournaments"]:
    from croupier.client.tournaments import Tournaments
    from croupier.v1.access_pb2 import ROLE_TERMINAL
    from croupier_cli.connect.dealers import dealers_at
    from croupier_cli.connect.sign_in import player_at

    async with (
        dealers_at(target, ROLE_TERMINAL) as dealers,
        player_at(target, name, card, print) as player,
    ):
        yield Tournaments(dealers.as_bearer(player))
