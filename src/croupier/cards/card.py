"""A card is `rank * 4 + suit`, from 0 to 51. Several cards are `bytes`, one each."""

import re
from enum import auto
from functools import cache

from croupier.refusals import Reason, Refused, Status

RANKS = "23456789TJQKA"
SUITS = "cdhs"
SUIT_SYMBOLS = "♣♦♥♠"
DECK = bytes(range(52))
# For `bytes.translate`.
FACE_OF = bytes(card >> 2 for card in range(256))
SUIT_OF = bytes(card & 3 for card in range(256))
MAX_TYPED_LENGTH = 1000


class CardReason(Reason):
    BAD_CARD = auto(), Status.INVALID_ARGUMENT, "There is no such card"
    REPEATED_CARD = auto(), Status.INVALID_ARGUMENT, "A card appears twice"
    WRONG_CARD_COUNT = auto(), Status.INVALID_ARGUMENT, "The number of cards is wrong"
    TOO_MANY_HANDS = auto(), Status.INVALID_ARGUMENT, "There are too many hands for one call"
    BAD_CARD_MAP = auto(), Status.INVALID_ARGUMENT, "The map of a reader's codes has a mistake"
    BAD_SECRET = auto(), Status.INVALID_ARGUMENT, "A deck's secret is 32 bytes"


_NAMES = [rank + suit for rank in RANKS for suit in SUITS]
_PRETTY_NAMES = [rank.replace("T", "10") + suit for rank in RANKS for suit in SUIT_SYMBOLS]
_CARD_BY_NAME = {name.lower(): card for card, name in enumerate(_NAMES)}
# Phones add a variation selector to a suit, and files may start with a byte order mark.
_PLAIN_SUITS = str.maketrans(SUIT_SYMBOLS + "♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f\ufeff")
_TYPED_CARD = re.compile(r"(?:10|[^\s,;\[\]-])[^\s,;\[\]-]?")


def parse_cards(text: str) -> bytes:
    """Cards as people type them: `AsKd`, `10h 9H`, `A♠, K♦`. Repeats are left to `check_cards`."""
    if len(text) > MAX_TYPED_LENGTH:
        raise Refused(CardReason.WRONG_CARD_COUNT, f"over {MAX_TYPED_LENGTH} characters of cards")
    plain = text if text.isascii() else text.translate(_PLAIN_SUITS)
    return bytes(map(_parse_card, _TYPED_CARD.findall(plain)))


@cache
def _parse_card(typed: str) -> int:
    card = _CARD_BY_NAME.get(typed.lower().replace("10", "t"))
    if card is None:
        raise Refused(
            CardReason.BAD_CARD,
            f"{typed!r}; write a rank (2-10, J, Q, K, A) and a suit (c, d, h, s), such as As",
        )
    return card


def format_cards(cards: bytes) -> str:
    """`AsTd`"""
    return "".join([_NAMES[card] for card in cards])


def pretty_cards(cards: bytes) -> str:
    """`A♠ 10♦`"""
    return " ".join([_PRETTY_NAMES[card] for card in cards])


def check_cards(cards: bytes) -> bytes:
    """Refuses cards that cannot have come from one deck."""
    seen = set()
    for card in cards:
        if card >= len(DECK):
            raise Refused(CardReason.BAD_CARD, f"{card} is not from 0 to 51")
        if card in seen:
            raise Refused(CardReason.REPEATED_CARD, _NAMES[card])
        seen.add(card)
    return cards


def refused_in_hand(refused: Refused, index: int) -> Refused:
    """The same refusal, saying which of several hands caused it."""
    message = f"{refused.message} (hand {index + 1})"
    return Refused.received(refused.code, refused.reason, message, {"hand_index": str(index)})
