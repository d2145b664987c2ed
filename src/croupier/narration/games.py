"""What each game must be able to put into words, and which module does it."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from croupier.games.registry import GameMessage, part_for
from croupier.narration import grand_prix, holdem
from croupier.narration.phrases import Deed, Seats
from croupier.tournaments.chips import Amounts
from croupier.v1.auditor_pb2 import HandStep
from croupier.v1.events_pb2 import Showdown, TableEvent


class Narrator(Protocol):
    def deed(self, event: TableEvent, amounts: Amounts, *, brief: bool) -> Deed | None:
        """A player's move in this game, or None for any other event.

        Live commentary asks for the `brief` form, and a hand's record for the full one.
        """

    def announcement(self, event: TableEvent) -> str | None:
        """What the dealer says aloud at a step that only this game has, or None."""

    def hand_begins(self, event: TableEvent) -> str:
        """The first line of a hand's record."""

    def house_share(self, showdown: Showdown) -> str | None:
        """What players are told of the house's part of a showdown, if anything."""

    def arithmetic(
        self, steps: Sequence[HandStep], seats: Seats, amounts: Amounts
    ) -> Iterator[str]:
        """How the money of a hand that reached its showdown was worked out."""


NARRATORS: dict[str, Narrator] = {"grand_prix": grand_prix, "holdem": holdem}


def narrator_of(message: GameMessage) -> Narrator:
    """Raises `UnknownGame` for a game that is not listed."""
    return part_for(message.WhichOneof("game"), NARRATORS)
