"""What the auditor asks of a game beyond its rules, and which module answers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from croupier.games.events import Fact
from croupier.games.registry import GAMES, part_for
from croupier.games.table.state import Table
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.jackpot_pb2 import JackpotSettings
from croupier.v1.ledger_pb2 import JackpotPlayed
from croupier.v1.table_pb2 import TableSettings
from croupier_auditor.games import grand_prix, holdem
from croupier_auditor.games.figures import Category, JackpotBetFigures, Rating, ReturnFigures


class GameReporting(Protocol):
    def returns(self, settings: TableSettings, showdown: Showdown) -> Iterable[ReturnFigures]:
        """What a showdown adds to the actual and theoretical return of each pay table."""

    def ratings(self, settings: TableSettings, showdown: Showdown) -> Mapping[int, Rating]:
        """The rating of each sitting that has a result in the showdown."""

    def jackpot_figures(
        self, settings: JackpotSettings, meter_cents: int, played: JackpotPlayed
    ) -> JackpotBetFigures:
        """What a hand's claim adds to both. The settings and the meter are those before it."""

    def categories(self) -> Mapping[str, Category]:
        """The kinds of hand whose frequencies are reported, by key, in the report's order."""

    def category_dealt(self, showdown: Showdown) -> str | None:
        """The key of the category that a showdown counts towards, if the game has any."""

    def cards_by_chance(self, showdown: Showdown) -> bytes:
        """The face-up cards that no player's choice selected, by which a real deck is judged."""

    def hand_history(self, table: Table, facts: Sequence[Fact], secret: bytes) -> str | None:
        """A hand that reached its showdown as PHH, or None if that format lacks the game."""

    def receipt(self, events: Sequence[TableEvent], cards: Mapping[int, bytes]) -> str:
        """A finished hand's fair-deal receipt as JSON, with the cards seen at each seat.

        It is empty if the game keeps its secret.
        """


REPORTING: dict[str, GameReporting] = {"grand_prix": grand_prix, "holdem": holdem}

_NAMES = {game: name for name, game in GAMES.items()}


def reporting_for(name: str | None) -> GameReporting:
    """Raises `UnknownGame` for a game that is not listed."""
    return part_for(name, REPORTING)


def game_name(table: Table) -> str:
    """The game that a table was opened for. A dishonest dealer may change its settings since."""
    return _NAMES[type(table.game)]
