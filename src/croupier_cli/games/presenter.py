"""What the text front end needs to know about a game. Each game's folder implements it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from croupier.client.stakes import Game
from croupier.v1.action_pb2 import Action, LegalAction, Turn
from croupier.v1.table_pb2 import SittingView, TableSettings, TableView

if TYPE_CHECKING:
    from croupier.client.seat import Seat


class PlayerRow(NamedTuple):
    """The game's cells in one player's row of the table picture."""

    bets: str = ""
    shown_cards: bytes = b""
    # How many card backs to draw if the cards are not known.
    face_down: int = 0
    notes: Sequence[str] = ()
    in_hand: bool = False
    dimmed: bool = False


class Presenter(Protocol):
    @property
    def game(self) -> Game:
        """The value of `--game`."""

    @property
    def title(self) -> str: ...

    @property
    def bets_heading(self) -> str:
        """The heading of the table picture's column of bets."""

    @property
    def spellings(self) -> Mapping[str, str]:
        """A regular expression for each of the game's own moves, by the move's name."""

    @property
    def help(self) -> Sequence[tuple[str, str]]:
        """What to type, and what it does."""

    def lobby_order(self, settings: TableSettings) -> tuple[int, int]:
        """Sorts the lobby: the game's place among the games, then the variant's in the game."""

    def hand_summary(self, view: TableView) -> str:
        """What to show beside the number of the hand in play, such as the pot."""

    def player_row(self, view: TableView, sitting: SittingView) -> PlayerRow:
        """Asked only while a hand is in play."""

    def offer(self, legal: LegalAction, settings: TableSettings) -> str | None:
        """A legal action as the prompt offers it, or None if its name says enough."""

    def action(
        self, move: str, rest: str, turn: Turn, settings: TableSettings, commitment: bytes
    ) -> Action | None:
        """The action for a typed move and the rest of its line. None if the turn lacks it."""

    async def leave(self, seat: "Seat") -> None:
        """Asks to leave, and sees to what is left of the player's hand."""
