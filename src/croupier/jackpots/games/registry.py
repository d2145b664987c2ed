"""Finds a game's jackpot. An unknown game raises `UnknownGame`."""

from croupier.games.registry import part_for
from croupier.jackpots.games.game import JackpotGame
from croupier.jackpots.games.grand_prix import ProgressiveJackpot
from croupier.jackpots.games.holdem import BadBeatJackpot
from croupier.jackpots.prizes import Hits
from croupier.v1.jackpot_pb2 import JackpotSettings
from croupier.v1.table_pb2 import TableSettings

JACKPOT_GAMES: dict[str, JackpotGame] = {
    "grand_prix": ProgressiveJackpot(),
    "holdem": BadBeatJackpot(),
}

_WINNING_KINDS = {game.winning_kind for game in JACKPOT_GAMES.values()}


def jackpot_game(settings: JackpotSettings | TableSettings) -> JackpotGame:
    return part_for(settings.WhichOneof("game"), JACKPOT_GAMES)


def wins_jackpot(hits: Hits) -> bool:
    """Whether the meter restarts after these hits."""
    return any(hit.kind in _WINNING_KINDS for hit in hits)
