"""A hand with real cards, and the Poker TDA's rulings on what goes wrong with them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain

from croupier.games.events import Fact
from croupier.games.holdem.betting import RIVER
from croupier.games.holdem.hand import STREET_CARDS, HoldemHand
from croupier.games.physical.hand import PhysicalHand
from croupier.games.physical.reasons import PhysicalReason
from croupier.v1 import physical_pb2 as pb
from croupier.v1.events_pb2 import TableEvent

_BURNS = tuple(first for first, _ in STREET_CARDS)
_BOARD = tuple(at + 1 for first, end in STREET_CARDS for at in range(first, end))


@dataclass(slots=True)
class PhysicalHoldem(PhysicalHand[HoldemHand]):
    """As it is dealt from a shoe. `KeyedHoldem` changes what a keyed table must."""

    # Each action so far: who took it, and whether it put in chips.
    actions: list[tuple[int, bool]] = field(default_factory=list)
    last_action_street: int = -1
    exposed: int = 0  # the place of the hole card that is replaced
    # The place of a burn card that stays on the table from an early board.
    early_burn: int = 0

    @property
    def hole_cards(self) -> int:
        return 2 * len(self.inner.places)

    def places_of(self, sitting: int) -> tuple[int, int]:
        first = self.inner.places[sitting] + 1
        return first, first + len(self.inner.places)

    def next_street(self) -> range:
        """The places of the next street's burn card and board cards."""
        first, end = STREET_CARDS[self.inner.betting.street]
        return range(self.hole_cards + first, self.hole_cards + end + 1)

    def street_is_next(self) -> bool:
        hand, betting = self.inner, self.inner.betting
        if not hand.dealt or hand.waiting_for or betting.live == 1 or betting.street == RIVER:
            return False
        return betting.able > 1 or bool(hand.shown)

    def at(self, place: int) -> pb.CardPlace:
        after = place - self.hole_cards
        if after in _BOARD:
            return pb.CardPlace(place=place, use=pb.CARD_USE_BOARD, number=_BOARD.index(after) + 1)
        if after in _BURNS:
            use = pb.CARD_USE_EXPOSED if self.exposed and after == 1 else pb.CARD_USE_BURN
            return pb.CardPlace(place=place, use=use, number=_BURNS.index(after) + 1)
        before, player = divmod(place - 1, len(self.inner.places))
        return self.player_place(place, list(self.inner.places)[player], before + 1)

    def needed(self) -> Sequence[int]:
        if self.inner.unposted:
            return ()
        # The deal is finished before an exposed card is replaced.
        places = sorted(range(1, self.hole_cards + 1), key=lambda place: place == self.exposed)
        if self.street_is_next():
            places += [place for place in self.next_street() if place != self.early_burn]
        return places

    def out_of_deck(self) -> Collection[int]:
        return [self.early_burn] if self.early_burn else ()

    def face_up(self) -> Collection[int]:
        board = [self.hole_cards + after for after in _BOARD[: len(self.inner.board)]]
        return [*board, *chain.from_iterable(map(self.places_of, self.inner.shown))]

    def shown_cards(self, sitting: int) -> bytes:
        return self.inner.shown[sitting]

    def deals_next(self) -> bool:
        return not (self.inner.unposted or self.inner.dealt)

    def describe_face_up(self, corrected: pb.CardCorrected, deck: bytes) -> None:
        turned = _BOARD[: len(self.inner.board)]
        corrected.board = bytes(deck[self.hole_cards + after - 1] for after in turned)
        for sitting in self.inner.shown:
            corrected.shown.add(sitting=sitting, cards=self.inner.cards(sitting, deck))

    def replace_face_up(self, corrected: pb.CardCorrected) -> None:
        self.inner.board = corrected.board
        self.inner.shown = {hand.sitting: hand.cards for hand in corrected.shown}

    def reason_against_misdeal(self) -> PhysicalReason | None:
        """Too late after two actions of which one put in chips, or any three.

        All-in blinds can take a hand to its board with fewer, and it is too late then as well.
        """
        with_chips = any(put_in for _, put_in in self.actions)
        if len(self.actions) >= (2 if with_chips else 3) or self.inner.board:
            return PhysicalReason.TOO_LATE_TO_DECLARE
        return None

    def reason_against_exposing(self, place: int) -> PhysicalReason | None:
        if not 1 <= place <= self.hole_cards or not (self.keyed or place in self.reported):
            return PhysicalReason.CARD_NOT_DEALT
        if self.repeated or self.rescan:
            return PhysicalReason.HAND_STOPPED
        has_acted = self.at(place).sitting in dict(self.actions)
        is_burnt = self.early_burn or (self.hole_cards + 1 in self.reported and not self.exposed)
        if has_acted or is_burnt or self.inner.shown:
            return PhysicalReason.TOO_LATE_TO_DECLARE
        return self.reason_against_misdeal()

    def expose(self, place: int) -> TableEvent | None:
        if place <= 2 or self.exposed:
            return None
        burn = pb.CardPlace(place=self.hole_cards + 1, use=pb.CARD_USE_EXPOSED, number=1)
        return TableEvent(card_exposed=pb.CardExposed(at=self.at(place), burn=burn))

    def reason_against_early_board(self) -> PhysicalReason | None:
        """It may be declared during a street's betting, and until the next street is complete."""
        hand, betting = self.inner, self.inner.betting
        if self.repeated or self.rescan:
            return PhysicalReason.HAND_STOPPED
        has_betting = bool(hand.waiting_for) or self.last_action_street == betting.street
        if not has_betting or betting.live == 1 or betting.street == RIVER:
            return PhysicalReason.NOTHING_TO_DECLARE
        return None

    def early_board(self) -> TableEvent:
        # A shoe's early cards are refused, so a later one may have been taken for the burn card.
        places = [
            place
            for place in self.next_street()
            if place in self.reported and self.at(place).use != pb.CARD_USE_EXPOSED
        ]
        return TableEvent(board_returned=pb.BoardReturned(places=places))

    @property
    def burn_stays(self) -> bool:
        if self.inner.betting.street == RIVER:
            return False
        burn = self.next_street()[0]
        return burn == self.early_burn or self.at(burn).use == pb.CARD_USE_EXPOSED

    def record(self, fact: Fact) -> None:
        event = fact.event
        if event.HasField("card_exposed"):
            self.exposed = event.card_exposed.at.place
            if not self.keyed:
                self.reported[self.hole_cards + 1] = self.reported.pop(self.exposed)
        elif event.HasField("board_returned"):
            self.early_burn = self.next_street()[0]
            for place in event.board_returned.places:
                del self.reported[place]
            if self.waiting_for:
                # No card that counts has changed, so the player's decision and clock stand.
                return
        PhysicalHand.record(self, fact)

    def evolve(self, event: TableEvent) -> None:
        if event.HasField("player_acted"):
            self.actions.append((event.sitting, event.player_acted.amount_cents > 0))
            self.last_action_street = self.inner.betting.street
        PhysicalHand.evolve(self, event)
