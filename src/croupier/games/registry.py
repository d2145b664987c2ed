"""The games, and which of them a message belongs to.

Code outside a game's folder never tests for a particular game. It finds the game here and asks it.
"""

from collections.abc import Mapping
from typing import TypeVar

from croupier.games.game import Game
from croupier.games.grand_prix.game import GrandPrix
from croupier.games.holdem.game import Holdem
from croupier.v1.events_pb2 import HandStarted, Showdown
from croupier.v1.table_pb2 import TableSettings

# By the name of the game's field in each `game` oneof of the protos.
GAMES: dict[str, type[Game]] = {"grand_prix": GrandPrix, "holdem": Holdem}

_WITHOUT_MEMORY = {name: game() for name, game in GAMES.items()}

GameMessage = TableSettings | HandStarted | Showdown
_Part = TypeVar("_Part")


class UnknownGame(LookupError):
    def __init__(self, name: str | None) -> None:
        super().__init__(f"The game {name!r} is not known" if name else "No known game is named")


def game_named(name: str | None) -> Game:
    """The game to ask about its messages. It is shared, so no table may play on it."""
    return part_for(name, _WITHOUT_MEMORY)


def game_of(message: GameMessage) -> Game:
    return game_named(message.WhichOneof("game"))


def part_for(name: str | None, parts: Mapping[str, _Part]) -> _Part:
    """A game's presenter, bot or other part. A game that lacks one never gets another's."""
    if name is None or name not in parts:
        raise UnknownGame(name)
    return parts[name]
