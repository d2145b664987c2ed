"""Ranks many hands at once with NumPy, from tables that `rank` fills as hands are first seen."""

import numpy as np
from numpy.typing import NDArray

from croupier.cards.card import DECK, CardReason, refused_in_hand
from croupier.cards.ranking import FACE_SUMS, FACE_WEIGHTS, HAND_SIZES, check_hand_size, rank
from croupier.plurals import counted
from croupier.refusals import Refused

Ranks = NDArray[np.uint16]
Hands = NDArray[np.uint8]

# Fewer hands than this are ranked one by one, since each NumPy call has a fixed cost.
_FEW_HANDS = 64
# Hands are ranked this many at a time, so that the arrays stay in the processor's cache.
_CHUNK_HANDS = 8_192

# A hand is a 64-bit mask: 16 bits for each suit, in which a bit is a face. A byte that is no card
# sets no bit, so it shows as a repeated card does: the mask has too few bits.
_CARD_BITS = np.zeros(256, np.uint64)
_CARD_BITS[: len(DECK)] = [1 << 16 * (card & 3) + (card >> 2) for card in DECK]
# Two bytes read as one number save a look-up.
_TWO_CARD_BITS = np.bitwise_or.outer(_CARD_BITS, _CARD_BITS).ravel()

_SUIT_MASKS = np.arange(1 << 13)
_SUIT_WEIGHTS = ((_SUIT_MASKS[:, None] >> np.arange(13) & 1) @ FACE_WEIGHTS).astype(np.int32)

# A table is indexed by the faces' weight, or for a flush by the suit's mask, past all weights.
# Zero is unseen.
_TABLES = {size: np.zeros(FACE_SUMS + len(_SUIT_MASKS), np.uint16) for size in HAND_SIZES}


def rank_packed(cards: bytes, cards_per_hand: int) -> Ranks:
    """The rank of each hand in `cards`. One bad hand refuses all, and the refusal names it."""
    check_hand_size(cards_per_hand)
    count, rest = divmod(len(cards), cards_per_hand)
    if rest:
        given = counted(len(cards), "card does", "cards do")
        raise Refused(CardReason.WRONG_CARD_COUNT, f"{given} not make hands of {cards_per_hand}")
    if count < _FEW_HANDS:
        return np.array([_rank_at(cards, cards_per_hand, n) for n in range(count)], np.uint16)
    ranks = np.empty(count, np.uint16)
    for start in range(0, count, _CHUNK_HANDS):
        ranks[start : start + _CHUNK_HANDS] = _rank_chunk(cards, cards_per_hand, start)
    return ranks


def _rank_chunk(cards: bytes, size: int, start: int) -> Ranks:
    hands = np.frombuffer(cards, np.uint8).reshape(-1, size)[start : start + _CHUNK_HANDS]
    masks = _masks(hands)
    for bad in np.flatnonzero(np.bitwise_count(masks) != size)[:1]:
        _rank_at(cards, size, start + int(bad))
    keys, table = _keys(masks), _TABLES[size]
    ranks = table.take(keys)
    if ranks.all():
        return ranks
    unseen = np.flatnonzero(ranks == 0)
    table[keys[unseen]] = [_rank_at(cards, size, start + row) for row in unseen.tolist()]
    return table.take(keys)


def _masks(hands: Hands) -> NDArray[np.uint64]:
    masks = _CARD_BITS.take(hands[:, -1])
    for two_cards in hands[:, : hands.shape[1] // 2 * 2].view(np.uint16).T:
        masks |= _TWO_CARD_BITS.take(two_cards)
    return masks


def _keys(masks: NDArray[np.uint64]) -> NDArray[np.int32]:
    suits = masks.view(np.uint16)
    weights = _SUIT_WEIGHTS.take(suits)
    keys = weights[0::4] + weights[1::4] + weights[2::4] + weights[3::4]
    flushes = np.flatnonzero(np.bitwise_count(suits) >= 5)
    keys[flushes // 4] = suits[flushes].astype(np.int32) + FACE_SUMS
    return keys


def _rank_at(cards: bytes, size: int, index: int) -> int:
    try:
        return rank(cards[index * size : (index + 1) * size])
    except Refused as refused:
        raise refused_in_hand(refused, index) from None
