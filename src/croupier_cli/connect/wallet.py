"""What the commands that use the wallet share: secrets, a second person, and naming a player."""

import re
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.target import Target
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.connection import Connection

Player = Annotated[str, typer.Argument(metavar="PLAYER", help="A card number or a player id.")]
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
# So that -5 is refused as an amount, and not as an unknown option.
TAKES_AN_AMOUNT = {"ignore_unknown_options": True}


def wallet_at(target: Target, role: str) -> "Connection":
    """`role` is the one that the folder's owner acts in, such as "cashier"."""
    from croupier.v1.access_pb2 import Role

    return target.connect("wallet", Role.Value(f"ROLE_{role.upper()}"))


def ask_secret(prompt: str, *, twice: bool = False) -> str:
    """From the keyboard unseen, or from a line of piped input. An argument would show in `ps`."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    line = sys.stdin.buffer.readline(4_096).decode("utf-8-sig", "replace").rstrip("\r\n")
    if not line:
        raise UsageError(f"{prompt} is needed: type it at a terminal, or pipe it in as a line")
    return line


async def player_id(connection: "Connection", player: str) -> str:
    from croupier.client.cage import Cage

    if not re.fullmatch(r"[\d\s-]+", player):
        return player.strip().lower()
    card_number = re.sub(r"\D", "", player)
    for found in (await Cage(connection).find_players(card_number or player)).players:
        if found.card_number == card_number:
            return found.player_id
    raise UsageError(f"No player has the card {player}. To search by name: croupier cage find")


@asynccontextmanager
async def approval(target: Target, username: str, token: str) -> AsyncIterator[str]:
    """The second person's token. If they sign in here, the session ends with the act."""
    from croupier.client.connection import Unanswered
    from croupier.client.identity import Identity
    from croupier.refusals import Refused

    if not username:
        if not token:
            raise UsageError("A supervisor must approve: give --approver USERNAME")
        yield token
        return
    password = ask_secret(f"The password of {username}")
    async with target.connect("wallet", None) as connection:
        session = await Identity(connection.as_bearer("")).sign_in_staff(username, password)
        try:
            yield session.token
        finally:
            # A failure here must not hide how the act went. The token never left this process.
            with suppress(Refused, Unanswered):
                connection.patience_s = 0
                await Identity(connection.as_bearer(session.token)).sign_out()


@asynccontextmanager
async def approval_if_given(target: Target, username: str, token: str) -> AsyncIterator[str]:
    """For an act that only sometimes takes a second person. With none, the token is empty."""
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
    from croupier.client.transport.retries import TRANSIENT
    from croupier.client.wallet import or_new
    from croupier.refusals import Refused

    request_id = or_new(request_id)
    advice = f"To learn whether it acted, run it again with --request-id={request_id}"
    try:
        yield request_id
    except CancelledError:
        typer.echo(f"Interrupted. {advice}", err=True)
        raise
    except (Unanswered, Refused) as error:
        # A busy wallet may have refused only the retry of a command that it had carried out.
        if isinstance(error, Refused) and error.reason not in TRANSIENT:
            raise
        raise UsageError(f"{error}\n{advice}") from None
