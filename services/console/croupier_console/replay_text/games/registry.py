"""What each game must be able to tell in a replay, and which module does it."""

from collections.abc import Iterator
from typing import Protocol

from croupier.v1.auditor_pb2 import GetHandResponse
from croupier.v1.events_pb2 import TableEvent
from croupier_console.replay_text.games import grand_prix, holdem
from croupier_console.replay_text.phrases import Phrases


class GameText(Protocol):
    def step(self, event: TableEvent, say: Phrases) -> str | None:
        """The line for an event that this game tells in its own way, or None."""

    def arithmetic(self, hand: GetHandResponse, say: Phrases) -> Iterator[str]:
        """How the money of a hand that reached its showdown was worked out."""


GAME_TEXTS: dict[str, GameText] = {"grand_prix": grand_prix, "holdem": holdem}
