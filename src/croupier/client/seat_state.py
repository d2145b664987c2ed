"""The part of a seat that its table keeps up to date. `Seat` adds the player's commands."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from croupier.client.player import Player
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.action_pb2 import Turn
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.table_pb2 import SittingView


class SeatState(ABC):
    """Programs read the attributes. Only the SDK calls the methods, as updates come in."""

    def __init__(self, player: Player, sitting: int) -> None:
        self.player, self.sitting = player, sitting
        self.player_id = ""
        self.number = 0  # 0 on the waiting list
        self.stack_cents = 0  # with what is staked in the hand in play
        self.sitting_out = self.leaving = self.has_left = False
        self.cash_out_cents: int | None = None  # stays None if a long outage hid the leaving
        self.moving_to = ""  # the table that the player has left for, if any
        self.buy_in_range_cents = (0, 0)  # as of the last snapshot
        self.failure: Exception | None = None
        # Called when the stack, any of the above or the table's status changes.
        self.on_change: Callable[[], None] = _do_nothing
        self._cards, self._cards_hand = b"", 0
        self._on_turn: Callable[[Turn], None] | None = None
        self._offered = 0  # the last decision that the player was told of
        self._has_snapshot = False

    def offer(self, turn: Turn) -> None:
        """Gives a turn to the `on_turn` callback, once."""
        if self._on_turn and (decision := turn.decision) != self._offered:
            self._offered = decision
            self._on_turn(turn)

    def offer_again(self) -> None:
        self._offered = 0

    def take_own(self, own: pb.OwnSitting) -> None:
        if cards := own.cards:
            self._cards, self._cards_hand = cards, own.hand

    def take_view(self, view: SittingView, own: pb.OwnSitting) -> None:
        self.number, self.sitting_out, self.leaving = view.seat, view.sitting_out, view.leaving
        self.stack_cents = view.stack_cents + view.staked_cents + view.waiting_cents
        self.buy_in_range_cents = own.min_buy_in_cents, own.max_buy_in_cents
        self.player_id, self._has_snapshot = own.player_id, True
        self.on_change()

    def add_chips(self, cents: int) -> None:
        self.stack_cents += cents
        self.on_change()

    def follow(self, event: TableEvent) -> None:
        match event.WhichOneof("fact"):
            case "player_sat":
                self.number = event.player_sat.seat
            case "chips_bought":
                self.stack_cents += event.chips_bought.amount_cents
            case "sat_out" | "sat_in":
                self.sitting_out = event.HasField("sat_out")
            case "leave_requested":
                self.leaving = True
            case "player_left":
                self.moving_to = event.player_left.moving_to
                self.vacate(event.player_left.cash_out_cents)
        self.on_change()

    def vacate(self, cash_out_cents: int | None) -> None:
        self.has_left, self.cash_out_cents, self.stack_cents = True, cash_out_cents, 0
        self._stop_following()

    def lose(self, failure: Exception) -> None:
        """Notes that the terminal can no longer act for the player, who may still be seated."""
        self.failure = failure
        self._stop_following()

    @abstractmethod
    def _stop_following(self) -> None:
        """Takes the seat off its table, once the player has left or the seat is lost."""


def _do_nothing() -> None:
    pass
