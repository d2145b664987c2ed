"""Keeps a card that a shoe has read from everyone who lacks its hand's secret.

A seal is the reading's number in the hand, and a hash of that number and the card under the secret.
The secret's holder opens it by trying the 52 cards. Two readings of one card look unrelated.
"""

import hmac

from croupier.cards.card import DECK

_LABEL = b"croupier/card/1"
_NUMBER_BYTES, _TAG_BYTES = 4, 16


def seal_card(secret: bytes, reading: int, card: int) -> bytes:
    number = reading.to_bytes(_NUMBER_BYTES)
    return number + hmac.digest(secret, _LABEL + number + bytes([card]), "sha256")[:_TAG_BYTES]


def open_card(secret: bytes, sealed: bytes) -> int:
    reading = int.from_bytes(sealed[:_NUMBER_BYTES])
    for card in DECK:
        if seal_card(secret, reading, card) == sealed:
            return card
    raise ValueError("the hand's secret does not open the seal of a card")
