"""A hand's secret, and the cards that follow from it or that it unseals."""

from croupier.cards.shuffle import SHUFFLES
from croupier.games.game import Hand
from croupier.games.physical.card_seal import open_card
from croupier.games.physical.hand import PhysicalHand


class Deck:
    __slots__ = ("_cards", "_opened", "secret")

    def __init__(self, secret: bytes, stacked: bytes = b"") -> None:
        """A stacked deck has its cards given, for hands whose secret is not known."""
        self.secret = secret
        self._cards = stacked
        self._opened: dict[bytes, int] = {}

    def cards(self, hand: Hand) -> bytes:
        """Empty while players may still add entropy. A physical hand has those reported so far."""
        if self._cards:
            return self._cards
        if isinstance(hand, PhysicalHand):
            return hand.deck(self.open_card)
        if (entropy := hand.entropy) is not None:
            self._cards = SHUFFLES[hand.shuffle_version](self.secret, entropy, hand.cards_needed)
        return self._cards

    def open_card(self, sealed: bytes) -> int:
        if sealed not in self._opened:
            self._opened[sealed] = open_card(self.secret, sealed)
        return self._opened[sealed]
