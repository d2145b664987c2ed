"""From a secret to a deck, in a way that a player can redo. docs/shuffle.md specifies it."""

from collections.abc import Sequence
from hashlib import sha256

from croupier.cards.card import DECK, CardReason
from croupier.refusals import Refused

# The shuffle of new hands.
SHUFFLE_VERSION = 1
SECRET_BYTES = 32

# The labels differ so that the published commitment says nothing about the seed.
_COMMITMENT_LABEL = b"croupier/commitment/1"
_SEED_LABEL = b"croupier/shuffle/1"

_NEW_DECK = list(DECK)
# By place, then by byte: the place to swap with. The bytes past the last whole multiple of the
# cards left would favour the first cards, so they pick none.
_PICKS = [
    list(range(place, 52)) * (256 // (52 - place)) + [None] * (256 % (52 - place))
    for place in range(52)
]


def commitment(secret: bytes) -> bytes:
    """Binds the dealer to a secret without giving it away."""
    return sha256(_COMMITMENT_LABEL + _checked(secret)).digest()


def shuffle(secret: bytes, entropy: Sequence[bytes] = (), count: int = 52) -> bytes:
    """The first `count` cards of the deck. Asking for more never changes the earlier ones."""
    if not 0 <= count <= len(DECK):
        raise Refused(CardReason.WRONG_CARD_COUNT, f"a deck cannot deal {count}")
    seed = _seed(secret, entropy)
    deck = _NEW_DECK.copy()
    dealt = block = 0
    while True:
        for byte in sha256(seed + block.to_bytes(4, "big")).digest():
            if dealt == count:
                return bytes(deck[:count])
            pick = _PICKS[dealt][byte]
            if pick is not None:
                deck[dealt], deck[pick] = deck[pick], deck[dealt]
                dealt += 1
        block += 1


# By version. A released shuffle stays for good, since old hands name it.
SHUFFLES = {1: shuffle}


def _seed(secret: bytes, entropy: Sequence[bytes]) -> bytes:
    framed = _SEED_LABEL + _checked(secret)
    for part in entropy:
        framed += len(part).to_bytes(4, "big") + part
    return sha256(framed).digest()


def _checked(secret: bytes) -> bytes:
    if len(secret) != SECRET_BYTES:
        raise Refused(CardReason.BAD_SECRET, f"this one has {len(secret)}")
    return secret
