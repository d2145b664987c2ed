"""A hand's secret, and the cards that follow from it."""

from croupier.cards.shuffle import SHUFFLES
from croupier.games.game import Hand


class Deck:
    __slots__ = ("_cards", "secret")

    def __init__(self, secret: bytes, stacked: bytes = b"") -> None:
        """A stacked deck has its cards given, for hands whose secret is not known."""
        self.secret = secret
        self._cards = stacked

    def cards(self, hand: Hand) -> bytes:
        """Empty while players may still add entropy."""
        if not self._cards and (entropy := hand.entropy) is not None:
            self._cards = SHUFFLES[hand.shuffle_version](self.secret, entropy, hand.cards_needed)
        return self._cards
