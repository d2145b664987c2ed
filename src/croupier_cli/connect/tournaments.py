"""What the commands about tournaments share: naming one, and calling as staff or as a player."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.target import Target
from croupier_cli.prompts import ask_secret
from croupier_ops.errors import UsageError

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
    """Acts by card and PIN, or by a demo player's name. With neither, --token is the player's."""
    from croupier.client.tournaments import Tournaments
    from croupier.v1.access_pb2 import ROLE_TERMINAL
    from croupier_cli.connect.dealers import dealers_at
    from croupier_cli.connect.sign_in import card_player, demo_player, sign_out

    async with AsyncExitStack() as exits:
        dealers = await exits.enter_async_context(dealers_at(target, ROLE_TERMINAL))
        if card or name or not target.token:
            wallet = await exits.enter_async_context(target.connect("wallet", ROLE_TERMINAL))
            if card:
                player = await card_player(wallet, card, ask_secret("PIN"))
                exits.push_async_callback(sign_out, wallet, player)
            elif demo := await demo_player(wallet, name or "guest", print):
                player = demo
            else:
                raise UsageError("This floor is no demo: give --card, or a player's --token")
            dealers = dealers.as_bearer(player)
        yield Tournaments(dealers)
