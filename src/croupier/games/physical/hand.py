"""A game's hand, held back until the cards that its next step needs have been reported.

The game plays as it does with a shuffle, from a deck. Here that deck is filled in place by place,
in the order in which a shuffled one is dealt, so the same cards give the same events. While the
hand waits for a card it waits for no player, and so no player's clock runs.

A shoe's cards are kept under seal, as the journal has them. So the state of a hand, like its
events, holds no hidden card.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from croupier.games.events import Fact
from croupier.games.game import Hand, Option
from croupier.games.physical.reasons import PhysicalReason
from croupier.v1 import physical_pb2 as pb
from croupier.v1.action_pb2 import Action
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier.v1.table_pb2 import TableView

# Stands in the deck for a card that has not been reported.
UNKNOWN = 255
# The events that `PhysicalHand.record` applies.
DEALING_FACTS = (
    *("card_reported", "deal_confirmed", "result_confirmed", "deal_overdue"),
    *("rescan_ordered", "card_corrected", "card_exposed", "board_returned"),
)

_Inner = TypeVar("_Inner", bound=Hand)


class Rescan(NamedTuple):
    """A supervisor's order to scan a card again."""

    place: int
    staff_id: str
    reason: str


@dataclass(slots=True)
class PhysicalHand(Generic[_Inner]):
    inner: _Inner
    keyed: bool
    seats: dict[int, int]  # by sitting
    step: int  # the version of the event that began the present wait, for a card or for players
    # By place: a keyed card as one byte, or the seal of one that a shoe read.
    reported: dict[int, bytes] = field(default_factory=dict)
    readings: int = 0
    acted_on: set[int] = field(default_factory=set)
    repeated: bool = False
    rescan: Rescan | None = None
    deal_confirmed: bool = False
    result_confirmed: bool = False
    overdue: bool = False

    # What each game says for itself.

    def at(self, place: int) -> pb.CardPlace:
        raise NotImplementedError

    def needed(self) -> Sequence[int]:
        """The places that must be known before the hand goes on, in the order of dealing."""
        raise NotImplementedError

    def out_of_deck(self) -> Collection[int]:
        """The places whose cards have been dealt with no report."""
        raise NotImplementedError

    def face_up(self) -> Collection[int]:
        """The places that the game has turned up."""
        raise NotImplementedError

    def deals_next(self) -> bool:
        """Whether the game's next step is to deal the players' cards."""
        raise NotImplementedError

    def is_played_out(self) -> bool:
        """Whether only the showdown is left, once the cards that are needed have come."""
        raise NotImplementedError

    def describe_face_up(self, corrected: pb.CardCorrected, deck: bytes) -> None:
        """Fills in the board and the shown hands, as this deck has them."""
        raise NotImplementedError

    def replace_face_up(self, corrected: pb.CardCorrected) -> None:
        raise NotImplementedError

    def reason_against_misdeal(self) -> PhysicalReason | None:
        raise NotImplementedError

    def reason_against_early_board(self) -> PhysicalReason | None:
        raise NotImplementedError

    def early_board(self) -> TableEvent | None:
        """The ruling on board cards that came too soon, or None for a misdeal."""
        return None

    def reason_against_exposing(self, place: int) -> PhysicalReason | None:
        return PhysicalReason.NOTHING_TO_DECLARE

    def expose(self, place: int) -> TableEvent | None:
        """The ruling on a player's card that was seen, or None for a misdeal."""
        return None

    def shown_cards(self, sitting: int) -> bytes:
        """A player's cards that the game has turned up before the showdown."""
        return b""

    @property
    def burn_stays(self) -> bool:
        return False

    # The dealing.

    def player_place(self, place: int, sitting: int, number: int) -> pb.CardPlace:
        seat = self.seats[sitting]
        return pb.CardPlace(
            place=place, use=pb.CARD_USE_PLAYER, sitting=sitting, seat=seat, number=number
        )

    @property
    def due(self) -> int:
        """The place of the card that is to be reported next, or 0."""
        if self.rescan:
            return self.rescan.place
        if self.repeated:
            return 0
        return next((place for place in self.needed() if place not in self.reported), 0)

    @property
    def wait(self) -> pb.DealWait.ValueType:
        if self.due:
            return pb.DEAL_WAIT_CARD
        if self.repeated:
            return pb.DEAL_WAIT_SUPERVISOR
        if self.keyed and self.deals_next() and not self.deal_confirmed:
            return pb.DEAL_WAIT_FACE_DOWN
        if self.keyed and self.is_played_out() and not self.result_confirmed:
            return pb.DEAL_WAIT_RESULT
        return pb.DEAL_WAIT_UNSPECIFIED

    def reason_against_correcting(self, place: int) -> PhysicalReason | None:
        if place not in self.reported:
            return PhysicalReason.CARD_NOT_DEALT
        return PhysicalReason.CARD_ACTED_ON if place in self.acted_on else None

    def deck(self, open_seal: Callable[[bytes], int]) -> bytes:
        deck = bytearray([UNKNOWN] * self.cards_needed)
        for place, card in self.reported.items():
            deck[place - 1] = card[0] if self.keyed else open_seal(card)
        return bytes(deck)

    def record(self, fact: Fact) -> None:
        """Applies an event of the dealing. The game's own go to `evolve`."""
        event, private = fact.event, fact.private or TablePrivate()
        match event.WhichOneof("fact"):
            case "deal_overdue":
                self.overdue = True
                return
            case "card_reported":
                self._keep(event.card_reported, private)
            case "card_corrected":
                self._keep(corrected := event.card_corrected, private)
                if self.rescan and self.rescan.place == corrected.at.place:
                    self.rescan = None
                if not corrected.repeated:
                    self.replace_face_up(corrected)
            case "rescan_ordered":
                place = event.rescan_ordered.at.place
                self.rescan = Rescan(place, private.staff_id, private.reason)
            case "deal_confirmed":
                self.deal_confirmed = True
            case "result_confirmed":
                self.result_confirmed = True
        self.step, self.overdue = event.version, False

    def _keep(self, report: pb.CardReported | pb.CardCorrected, private: TablePrivate) -> None:
        self.reported[report.at.place] = report.card if self.keyed else private.sealed_card
        self.readings += 1
        self.repeated = report.repeated

    def note_action(self, sitting: int) -> None:
        """Ends the time for correcting the cards that a player had seen when they acted."""
        self.acted_on.update(self.face_up())
        if not self.keyed:
            self.acted_on.update(at for at in self.reported if self.at(at).sitting == sitting)

    # The interface of a `Hand`.

    @property
    def decision(self) -> int:
        """Any change to the cards opens it afresh, so that nobody answers what they last saw."""
        return self.step

    @property
    def waiting_for(self) -> Collection[int]:
        return () if self.wait else self.inner.waiting_for

    @property
    def entropy(self) -> None:
        return None

    @property
    def shuffle_version(self) -> int:
        return self.inner.shuffle_version

    @property
    def cards_needed(self) -> int:
        return self.inner.cards_needed

    @property
    def hides_time_outs(self) -> bool:
        return self.inner.hides_time_outs

    def options(self, sitting: int) -> tuple[Option, ...]:
        return self.inner.options(sitting)

    def act(self, sitting: int, action: Action) -> TableEvent:
        return self.inner.act(sitting, action)

    def action_behind(self, event: TableEvent) -> Action:
        return self.inner.action_behind(event)

    def default_action(self, sitting: int, deck: bytes, *, timed_out: bool = True) -> Action:
        return self.inner.default_action(sitting, deck, timed_out=timed_out)

    def advance(self, deck: bytes) -> TableEvent | None:
        return self.inner.advance(deck)

    def hands_to_rank(self, deck: bytes) -> list[bytes]:
        return self.inner.hands_to_rank(deck)

    def showdown(self, deck: bytes, ranks: Sequence[int]) -> TableEvent:
        return self.inner.showdown(deck, ranks)

    def evolve(self, event: TableEvent) -> None:
        if event.decision:
            self.note_action(event.sitting)
        self.inner.evolve(event)
        # Several players may be answering one decision, which then stays open.
        if self.inner.decision == event.version or not self.inner.waiting_for:
            self.step, self.overdue = event.version, False

    def holds(self, sitting: int) -> bool:
        return self.inner.holds(sitting)

    def staked_cents(self, sitting: int) -> int:
        return self.inner.staked_cents(sitting)

    def cards(self, sitting: int, deck: bytes) -> bytes:
        cards = self.inner.cards(sitting, deck)
        return b"" if UNKNOWN in cards else cards

    def showable_places(self) -> dict[int, tuple[int, ...]]:
        """None, since a player who wants to show turns the real cards over."""
        return {}

    def show(self, view: TableView) -> None:
        self.inner.show(view)
