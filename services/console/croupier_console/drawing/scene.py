"""All that the drawn table shows at one moment. `scene_builder` fills it in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypeVar

from croupier.v1.action_pb2 import Turn
from croupier.v1.table_pb2 import SittingView, TableView
from croupier_console.i18n import Translator

# What lies on a place for a common card: its face, its back, a card set aside, or nothing.
CommonCard = int | Literal["back", "set-aside", ""]
Copied = TypeVar("Copied")


@dataclass
class Seat:
    number: int
    sitting: SittingView | None = None
    # Empty for a player who is known only by their seat.
    name: str = ""
    turn: Turn | None = None
    cards: bytes = b""
    face_down: int = 0
    folded: bool = False
    # The chips on each of the seat's betting spots, in the presenter's order.
    bets_cents: tuple[int, ...] = ()
    note: str = ""
    net_cents: int | None = None
    # The part of `net_cents` that waits for a supervisor.
    held_cents: int = 0

    def label(self, t: Translator) -> str:
        return self.name or t("table.seat", number=self.number)


class Pot(NamedTuple):
    cents: int
    # Once the hand is over: each winner's name and share.
    shares: tuple[tuple[str, int], ...] = ()


class Scene:
    def __init__(
        self,
        view: TableView,
        seats: list[Seat],
        own_sitting: int,
        known_cards: Mapping[int, bytes] | None,
    ) -> None:
        """`known_cards` are those that the viewer may see, by sitting. None before the deal."""
        self.view, self.settings, self.seats = view, view.settings, seats
        self.board, self.announcement, self.button_seat = view.board, "", 0
        self.common_cards: list[CommonCard] = []
        self.pot_cents = self.rake_cents = 0
        # The main pot, and then the side pots.
        self.pots: tuple[Pot, ...] = ()
        self.winning_cards = b""
        # Cards of the hand before, shown during this one: by whom, that hand's number, the cards.
        self.shown_late: tuple[tuple[str, int, bytes], ...] = ()
        self._known_cards = known_cards
        self._taken = {seat.sitting.sitting: seat for seat in seats if seat.sitting}
        self.own = self.seat_of(own_sitting)

    @property
    def is_dealt(self) -> bool:
        return bool(self.board) or any(seat.cards or seat.face_down for seat in self.seats)

    @property
    def own_hand(self) -> bytes:
        """The viewer's cards with the board, or nothing if they cannot be ranked yet.

        Physical cards come one at a time, and a hand that has stopped may have one twice.
        """
        seat = self.own
        cards = seat.cards + self.board if seat and seat.cards and not seat.face_down else b""
        return cards if len(set(cards)) == len(cards) >= 5 else b""

    def seat_of(self, sitting: int) -> Seat | None:
        """None for a player who has left, or is on the waiting list."""
        return self._taken.get(sitting)

    def deal(self, seat: Seat, face_down: int, shown: bytes = b"") -> None:
        """Gives a seat its cards if they are shown or known, and otherwise `face_down` backs."""
        if self._known_cards is not None and seat.sitting:
            seat.cards = shown or self._known_cards.get(seat.sitting.sitting, b"")
            seat.face_down = 0 if seat.cards else face_down

    def seen_by(self, sitting: int, cards: bytes) -> Self:
        """An onlooker's scene as one player sees it. Only `own` has their cards.

        The onlooker's scene is shared by the whole table, so it is copied and never changed.
        """
        seen, seat = _copy(self), self.seat_of(sitting)
        if seat and cards:
            seat = _copy(seat)
            seat.cards, seat.face_down = cards, 0
        seen.own = seat
        return seen


def _copy(original: Copied) -> Copied:
    """A shallow copy. It is made for every page at every action, and `copy.copy` is far slower."""
    copied = object.__new__(type(original))
    copied.__dict__ = original.__dict__.copy()
    return copied
