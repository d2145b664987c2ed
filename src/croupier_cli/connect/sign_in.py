"""Signing a player in and out. `terminal` is a terminal's connection to the wallet."""

import re
import unicodedata
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from croupier.client.connection import Connection, Unanswered
from croupier.client.identity import Identity
from croupier.client.player import Player
from croupier.client.wallet import Wallet
from croupier.money import format_money
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_TERMINAL
from croupier_cli.connect.target import Target
from croupier_cli.prompts import ask_secret
from croupier_ops.errors import UsageError

_PLAY_MONEY_CENTS = 10_000_00
_BROKE_CENTS = 100_00


@asynccontextmanager
async def player_at(
    target: Target, name: str, card: str, say: Callable[[str], None]
) -> AsyncIterator[Player]:
    """A player by card and PIN, or by a demo player's name. With neither, --token is theirs."""
    if target.token and not (card or name):
        yield Player(target.token)
        return
    async with target.connect("wallet", ROLE_TERMINAL) as terminal:
        if card:
            player = await card_player(terminal, card, ask_secret("PIN"))
            try:
                yield player
            finally:
                await sign_out(terminal, player)
        elif demo := await demo_player(terminal, name or "guest", say):
            yield demo
        else:
            raise UsageError("This floor is no demo: give --card, or a player's --token")


async def demo_player(terminal: Connection, name: str, say: Callable[[str], None]) -> Player | None:
    """The player of that name, topped up if they are broke. None if the floor is no demo."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    key = "-".join(re.findall("[a-z0-9]+", plain))
    if not 0 < len(key) <= 40:
        raise UsageError("--name needs 1 to 40 Latin letters or digits")
    try:
        [player] = (await Wallet(terminal).fund_demo_players([key], 0)).players
    except Refused as refused:
        if refused.reason != "NOT_A_DEMO":
            raise
        return None
    balance = await Wallet(terminal.as_bearer(player.token)).balance()
    if balance.total_cents < _BROKE_CENTS:
        await Wallet(terminal).fund_demo_players([key], _PLAY_MONEY_CENTS)
        say(f"The house tops you up to {format_money(_PLAY_MONEY_CENTS)} in play money.")
    return Player(player.token)


async def card_player(terminal: Connection, card: str, pin: str) -> Player:
    async def renew(token: str) -> str:
        return (await Identity(terminal.as_bearer(token)).renew()).token

    return Player((await Identity(terminal).sign_in_player(card, pin)).token, renew)


async def sign_out(terminal: Connection, player: Player) -> None:
    # Ignores a failure: the session has ended already, or will run out by itself.
    with suppress(Refused, Unanswered):
        await Identity(terminal.as_bearer(player.token)).sign_out()
