"""What the console asks of each game.

A presenter also has two templates in `templates/games/NAME`, which define these macros:

    table.html     sprites()                  SVG definitions that every page carries
                   cloth(t, settings)         what is printed on the cloth
                   bets(t, bets_cents)        the chips on a seat's betting spots
                   tile_cloth()               the table's outline on a tile
    terminal.html  choices(t, scene, legal)   the controls for the player's turn
                   advance_choices(t)         the controls for choosing before one's turn
                   seating_options(t)         more fields for sitting down or sitting in
                   side_panel(t, scene, game) the stakes or the pay table
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar, NamedTuple

from croupier.cards.ranking import category
from croupier.v1.action_pb2 import Action, ActionKind
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.jackpot_pb2 import JackpotMeter, JackpotSettings
from croupier.v1.table_pb2 import TableView
from croupier_console.drawing.layout import Place
from croupier_console.drawing.scene import Scene
from croupier_console.fields import Fields
from croupier_console.i18n import Translator

ActionReader = Callable[[ActionKind.ValueType, Fields], Action]


class BetFaced(NamedTuple):
    # Differs for every hand, street and bet. A choice made in advance lapses when it changes.
    key: str
    call_cents: int


def seat_numbers(view: TableView, sittings: Iterable[int]) -> str:
    seats = {each.sitting: each.seat for each in view.sittings}
    return ", ".join(str(seats[sitting]) for sitting in sittings if sitting in seats)


class Presenter(ABC):
    # As in `croupier.games.registry`. It also names the folder of templates.
    name: ClassVar[str]
    # In English, for the staff's pages.
    title: ClassVar[str]
    # The kinds of event that are shown as a player's last move.
    move_facts: ClassVar[frozenset[str]]
    # The kinds of event that `receipt` needs, besides a hand's first and last.
    receipt_facts: ClassVar[frozenset[str]] = frozenset()
    # For each kind of action that has more than a kind, what reads it from the player's form.
    action_readers: ClassVar[Mapping[ActionKind.ValueType, ActionReader]]
    # The table's outline, as the style sheet names it: "oval" or "half-round".
    shape: ClassVar[str]
    # Whether a tile's cards sit high, to suit a cloth that narrows towards the bottom.
    raises_tile_cards: ClassVar[bool] = False
    # Whether the day's report counts how often each hand of this game is dealt.
    has_frequencies: ClassVar[bool] = False
    # What the form for a new jackpot starts with, if the game has a kind of jackpot.
    example_jackpot: ClassVar[JackpotSettings | None] = None
    # With physical cards: the key of the text that says what follows a common card turned up early.
    early_board_ruling: ClassVar[str] = "dealing.misdeal_hint"

    @abstractmethod
    def places(self, seats: int) -> Mapping[int, Place]:
        """Where each seat is drawn on a tile, by its number."""

    @abstractmethod
    def slots(self, seats: int, nearest: int) -> Sequence[int]:
        """Each seat's slot in the full drawing, in order. `nearest` is the viewer's seat."""

    @abstractmethod
    def phase(self, view: TableView) -> str | None:
        """The stage of the hand in play, as a key of the texts' `phases`. None between hands."""

    @abstractmethod
    def show_play(self, scene: Scene, t: Translator) -> None:
        """Puts the bets and cards of the hand in play, if there is one, into the scene."""

    @abstractmethod
    def show_ending(
        self, scene: Scene, showdown: Showdown, moves: Sequence[TableEvent], t: Translator
    ) -> None:
        """Puts a finished hand's chips into the scene. A void hand's `showdown` is empty."""

    @abstractmethod
    def lay_out(self, scene: Scene) -> None:
        """Finishes a scene with what is always on the table, such as the common cards' places."""

    def bet_faced(self, scene: Scene) -> BetFaced | None:
        """What the viewer would have to call. None if they cannot choose before their turn."""
        return None

    def own_line(self, scene: Scene) -> int | None:
        """The line of the pay table that the viewer's cards make."""
        return None

    def move_name(self, event: TableEvent) -> str:
        """A key of the texts' `moves`, for an event of `move_facts`."""
        return event.WhichOneof("fact") or ""

    def button_seat(self, view: TableView) -> int:
        """The seat that has the dealer's button, or 0."""
        return 0

    def announcement(self, view: TableView) -> str:
        """The key of the text that the dealer is announcing for the hand in play, if any."""
        return ""

    def dealing_hint(self, view: TableView, t: Translator) -> str:
        """What the croupier must do for the physical cards that are due, beyond dealing them."""
        return ""

    def bets_taken_back(self, view: TableView) -> list[tuple[int, int]]:
        """The sitting and the number of each bet that was withdrawn in the hand in play."""
        return []

    def hand_name(self, hand_rank: int, t: Translator) -> str:
        return t.posted.hand_name(category(hand_rank))

    def receipt(self, events: Sequence[TableEvent], meter: JackpotMeter | None) -> str:
        """A finished hand's fair-deal receipt as JSON. Empty if the game's secret stays secret."""
        return ""
