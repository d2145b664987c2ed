"""Each game's part of the bots: a strategy, and the settings of a table of their own."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple, Protocol

from croupier.client.bots import grand_prix, holdem
from croupier.client.seat import Seat
from croupier.games.registry import part_for
from croupier.v1.action_pb2 import Action, Turn
from croupier.v1.table_pb2 import TableSettings


class Strategy(Protocol):
    def choose(self, turn: Turn) -> Action: ...


class BotGame(NamedTuple):
    strategy: Callable[[Seat, Random], Strategy]
    # Only the game's own settings. `own_tables.settings_for` adds the buy-ins and clocks.
    settings: TableSettings


BOT_GAMES = {
    "grand_prix": BotGame(grand_prix.GrandPrixPlay, grand_prix.SETTINGS),
    "holdem": BotGame(holdem.HoldemPlay, holdem.SETTINGS),
}


def strategy_for(seat: Seat, random: Random) -> Strategy:
    return part_for(seat.table.settings.WhichOneof("game"), BOT_GAMES).strategy(seat, random)
