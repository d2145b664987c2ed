"""What the commands that use the wallet share: approvals, request ids, and naming a player."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.target import Target
from croupier_cli.printable import printable
from croupier_cli.prompts import ask_secret
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.connection import Connection

Player = Annotated[
    str, typer.Argument(metavar="PLAYER", help="A card number, a player id or a whole name.")
]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept in the journal.")]
RequestId = Annotated[
    str, typer.Option(metavar="ID", help="The same id again gives the first answer, and acts once.")
]
Approver = Annotated[
    str,
    typer.Option(metavar="USERNAME", help="The supervisor who approves, by typing their password."),
]
ApproverToken = Annotated[
    str, typer.Option(metavar="TOKEN", envvar="CROUPIER_APPROVER_TOKEN", help="Or their token.")
]
# Lets an argument start with "-", so that -5 is refused as an amount and not as an option.
TAKES_AN_AMOUNT = {"ignore_unknown_options": True}

_PLAYER_ID = re.compile("(p|demo)-[a-z0-9-]+")


def wallet_at(target: Target, role: str) -> "Connection":
    """Connects to the wallet. The folder's owner acts in `role`, such as "cashier"."""
    from croupier.v1.access_pb2 import Role

    return target.connect("wallet", Role.Value(f"ROLE_{role.upper()}"))


async def player_id(connection: "Connection", player: str) -> str:
    """The id of the one player whom the text names exactly. A near match is never taken."""
    from croupier.card_numbers import plain_card_number
    from croupier.client.cage import Cage

    if _PLAYER_ID.fullmatch(player.strip().lower()):
        return player.strip().lower()
    found = await Cage(connection).find_players(player)
    exact = found.players[: found.exact_count]
    # Digits must be a card. A mistyped one may be somebody's document or birth date.
    if card_number := plain_card_number(player):
        exact = [each for each in exact if each.card_number == card_number]
    if len(exact) == 1:
        return exact[0].player_id
    if card_number:
        raise UsageError(f"No player has the card {card_number}. To search: croupier cage find")
    many = "Several players match" if exact else "No such player: nobody matches"
    raise UsageError(f"{many} {player[:100]!r} exactly. To search: croupier cage find")


async def player_name(connection: "Connection", player_id: str) -> str:
    """The name to show for a player, or their id if the floor has no name for them."""
    from croupier.client.players import Players

    found = (await Players(connection).names([player_id])).get(player_id)
    return printable(found.name if found and found.name else player_id)


@asynccontextmanager
async def approval(target: Target, username: str, token: str) -> AsyncIterator[str]:
    """Gives the approver's token. One who signs in here is signed out when the block ends."""
    from croupier.client.identity import Identity

    if not username:
        if not token:
            raise UsageError("A supervisor must approve: give --approver USERNAME")
        yield token
        return
    password = ask_secret(f"The password of {username}")
    async with (
        target.connect("wallet", None) as connection,
        Identity(connection).approval(username, password) as approver_token,
    ):
        yield approver_token


@asynccontextmanager
async def approval_if_given(target: Target, username: str, token: str) -> AsyncIterator[str]:
    """As `approval`, for an act that may not need it. With no approver, the token is empty."""
    from croupier.refusals import CallReason, Refused

    if username or token:
        async with approval(target, username, token) as approver_token:
            yield approver_token
        return
    try:
        yield ""
    except Refused as refused:
        if refused.reason != CallReason.SECOND_PERSON_NEEDED:
            raise
        raise UsageError(f"{refused}. Give --approver USERNAME") from None


@contextmanager
def repeatable(request_id: str) -> Iterator[str]:
    """Gives a request id, and tells it to the user if the outcome is left in doubt."""
    from asyncio import CancelledError

    from croupier.client.connection import Unanswered
    from croupier.client.request_ids import or_new
    from croupier.client.retries import TRANSIENT
    from croupier.refusals import Refused

    request_id = or_new(request_id)
    advice = f"To learn whether it acted, run it again with --request-id={request_id}"
    try:
        yield request_id
    except CancelledError:
        typer.echo(f"Interrupted. {advice}", err=True)
        raise
    except (Unanswered, Refused) as error:
        # A transient refusal leaves doubt too: it may answer the retry of a command that acted.
        if isinstance(error, Refused) and error.reason not in TRANSIENT:
            raise
        raise UsageError(f"{error}\n{advice}") from None
