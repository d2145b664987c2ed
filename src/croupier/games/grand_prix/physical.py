"""A round with real cards.

A shoe reads them all at the deal. A croupier keys in each common card as it is turned up, and then
the players' cards. Any mishap voids the round.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from croupier.games.grand_prix.bets import BETS
from croupier.games.grand_prix.deal import CARDS_EACH
from croupier.games.grand_prix.round import ENTROPY_BYTES, Round
from croupier.games.physical.hand import PhysicalHand
from croupier.games.physical.reasons import PhysicalReason
from croupier.v1 import physical_pb2 as pb
from croupier.v1.action_pb2 import ACTION_KIND_PLACE_BETS, ACTION_KIND_WITHDRAW, Action
from croupier.v1.events_pb2 import TableEvent


@dataclass(slots=True)
class PhysicalRound(PhysicalHand[Round]):
    @property
    def _set_aside(self) -> int:
        """Its place. The players' cards come before it, and the common cards after."""
        return CARDS_EACH * len(self.inner.stakes) + 1

    def at(self, place: int) -> pb.CardPlace:
        if place == self._set_aside:
            return pb.CardPlace(place=place, use=pb.CARD_USE_SET_ASIDE, number=1)
        if place > self._set_aside:
            return pb.CardPlace(place=place, use=pb.CARD_USE_BOARD, number=place - self._set_aside)
        player, before = divmod(place - 1, CARDS_EACH)
        return self.player_place(place, list(self.inner.stakes)[player], before + 1)

    def needed(self) -> Sequence[int]:
        played = self.inner
        if not self.keyed:
            return range(1, self.cards_needed + 1) if played.bets_closed else ()
        if not played.open_bet or played.waiting_for:
            return ()
        if played.open_bet < BETS:
            return [self._set_aside + played.open_bet]
        return range(1, self._set_aside)

    def out_of_deck(self) -> Collection[int]:
        return range(1, self.cards_needed + 1) if self.inner.open_bet else ()

    def face_up(self) -> Collection[int]:
        return range(self._set_aside + 1, self._set_aside + 1 + len(self.inner.board))

    def deals_next(self) -> bool:
        return self.inner.bets_closed and not self.inner.open_bet

    def is_played_out(self) -> bool:
        return self.inner.open_bet == BETS

    def describe_face_up(self, corrected: pb.CardCorrected, deck: bytes) -> None:
        corrected.board = bytes(deck[place - 1] for place in self.face_up())

    def replace_face_up(self, corrected: pb.CardCorrected) -> None:
        self.inner.board = corrected.board

    def reason_against_misdeal(self) -> PhysicalReason | None:
        return None if self.inner.bets_closed else PhysicalReason.NOTHING_TO_DECLARE

    def reason_against_early_board(self) -> PhysicalReason | None:
        return self.reason_against_misdeal()

    def act(self, sitting: int, action: Action) -> TableEvent:
        if action.kind != ACTION_KIND_PLACE_BETS:
            return self.inner.act(sitting, action)
        # There is no shuffle to add to, so entropy is neither required nor recorded.
        bets = Action()
        bets.CopyFrom(action)
        bets.entropy = bytes(ENTROPY_BYTES.start)
        event = self.inner.act(sitting, bets)
        event.bets_placed.ClearField("entropy")
        return event

    def default_action(self, sitting: int, deck: bytes, *, timed_out: bool = True) -> Action:
        """Keyed cards are unknown until the showdown, so no hand is known to win already."""
        if self.keyed and self.inner.open_bet:
            return Action(kind=ACTION_KIND_WITHDRAW, bet=self.inner.open_bet)
        return self.inner.default_action(sitting, deck, timed_out=timed_out)
