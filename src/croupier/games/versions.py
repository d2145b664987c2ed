"""The versions of the rules and of the shuffle that a hand names, and that its replay must use."""

from dataclasses import dataclass
from typing import Self

from croupier.cards.shuffle import SHUFFLE_VERSION, SHUFFLES
from croupier.games.events import UnknownVersion
from croupier.games.game import Game
from croupier.v1.events_pb2 import TableEvent

# The shuffle version of a hand with physical cards.
NO_SHUFFLE = 0


@dataclass(slots=True)
class Versions:
    rules: int
    shuffle: int

    @classmethod
    def newest(cls, game: Game) -> Self:
        return cls(game.rules_version, SHUFFLE_VERSION)

    @classmethod
    def named_by(cls, start: TableEvent, game: Game) -> Self:
        """Raises `UnknownVersion`, since other rules would judge the hand wrongly."""
        started = start.hand_started
        rules, shuffle = started.rules_version, started.shuffle_version
        if not 1 <= rules <= game.rules_version:
            raise UnknownVersion(start, f"a hand of the unknown rules version {rules}")
        if shuffle not in SHUFFLES and (shuffle or not started.settings.cards):
            raise UnknownVersion(start, f"a hand of the unknown shuffle version {shuffle}")
        return cls(rules, shuffle)
