"""The choice of a game, and a table's usual buy-in.

Commands' options use `Game`, so the rules are imported only when needed, to keep start-up quick.
"""

from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from croupier.v1.table_pb2 import TableSettings


class Game(StrEnum):
    """A game as people type it. Each member is named after the game's field in the protos."""

    HOLDEM = "holdem"
    GRAND_PRIX = "grand-prix"

    @classmethod
    def of(cls, settings: "TableSettings") -> "Game":
        from croupier.games.registry import part_for

        return part_for(settings.WhichOneof("game"), {game.field: game for game in cls})

    @property
    def field(self) -> str:
        """The name that the protos and the registry know the game by."""
        return self.name.lower()


def usual_buy_in_cents(settings: "TableSettings") -> int:
    """100 big blinds or least bets, kept within the table's range of buy-ins."""
    from croupier.games.registry import game_of

    cents = 100 * game_of(settings).base_stake_cents(settings)
    return min(max(cents, settings.min_buy_in_cents), settings.max_buy_in_cents)
