"""All that the drawn table shows at one moment. `scene_builder` fills it in."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from croupier.v1.action_pb2 import Turn
from croupier.v1.table_pb2 import SittingView, TableView
from croupier_console.drawing.layout import Place


@dataclass
class Seat:
    number: int
    place: Place
    sitting: SittingView | None = None
    turn: Turn | None = None
    cards: bytes = b""
    face_down: int = 0
    folded: bool = False
    # The chips in front of the seat, by the presenter's name or number for each betting spot.
    bets_cents: dict[str | int, int] = field(default_factory=lambda: defaultdict(int))
    note: str = ""
    net_cents: int | None = None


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
        self.board, self.pot_cents, self.announcement = view.board, 0, ""
        self.button_seat = 0
        self._known_cards = known_cards
        self._taken = {seat.sitting.sitting: seat for seat in seats if seat.sitting}
        self.own = self.seat_of(own_sitting)

    @property
    def is_dealt(self) -> bool:
        return bool(self.board) or any(seat.cards or seat.face_down for seat in self.seats)

    def seat_of(self, sitting: int) -> Seat | None:
        """None for a player who has left, or is on the waiting list."""
        return self._taken.get(sitting)

    def deal(self, seat: Seat, face_down: int, shown: bytes = b"") -> None:
        """Gives a seat its cards if they are shown or known, and otherwise `face_down` backs."""
        if self._known_cards is not None and seat.sitting:
            seat.cards = shown or self._known_cards.get(seat.sitting.sitting, b"")
            seat.face_down = 0 if seat.cards else face_down
