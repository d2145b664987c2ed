"""Ranks hands of five to seven cards, from 1 (7-5-4-3-2) to 7,462 (a royal flush).

`plain_rank` is the rule. `rank` remembers its answers: a hand's rank depends only on its faces
(the cards without their suits), or in a flush on the faces of the suited cards. The tables fill as
hands are seen, so they cost nothing at start-up.
"""

from enum import IntEnum
from functools import cache
from itertools import combinations
from mmap import ACCESS_COPY, mmap

from croupier.cards.card import DECK, FACE_OF, SUIT_OF, CardReason, check_cards
from croupier.refusals import Refused

HAND_SIZES = (5, 6, 7)
BEST_RANK = 7462
LOWEST_PAIR_OF_TENS = 3038


class Category(IntEnum):
    HIGH_CARD = 1
    PAIR = 2
    TWO_PAIR = 3
    THREE_OF_A_KIND = 4
    STRAIGHT = 5
    FLUSH = 6
    FULL_HOUSE = 7
    FOUR_OF_A_KIND = 8
    STRAIGHT_FLUSH = 9
    ROYAL_FLUSH = 10


# Faces run from 0 (a two) to 12 (an ace). A hand lists five, the most telling first, so that
# the better of two hands compares as the greater.
Faces = tuple[int, ...]
Hand = tuple[Category, Faces]

_FACES = range(12, -1, -1)
_ACE = 12
_STRAIGHTS = [tuple((top - step) % 13 for step in range(5)) for top in range(_ACE, 2, -1)]
_STRAIGHT_SETS = [(straight, frozenset(straight)) for straight in _STRAIGHTS]


def plain_rank(cards: bytes) -> int:
    check_hand_size(len(cards))
    return _rank_by_hand()[_best_hand(check_cards(bytes(cards)))]


def check_hand_size(size: int) -> None:
    if size not in HAND_SIZES:
        raise Refused(CardReason.WRONG_CARD_COUNT, f"a hand has 5 to 7 cards, not {size}")


def _best_hand(cards: bytes) -> Hand:
    # Seven cards that hold a flush have no room for a full house or four of a kind.
    if suited := _flush_cards(cards):
        return _best_suited(sorted(suited.translate(FACE_OF), reverse=True))
    return _best_unsuited(sorted(cards.translate(FACE_OF), reverse=True))


def _flush_cards(cards: bytes) -> bytes:
    suits = cards.translate(SUIT_OF)
    for suit in range(4):
        if suits.count(suit) >= 5:
            return bytes([card for card in cards if card & 3 == suit])
    return b""


def _best_suited(faces: list[int]) -> Hand:
    if straight := _best_straight(faces):
        return Category.ROYAL_FLUSH if straight[0] == _ACE else Category.STRAIGHT_FLUSH, straight
    return Category.FLUSH, tuple(faces[:5])


def _best_unsuited(faces: list[int]) -> Hand:
    grouped = sorted(faces, key=faces.count, reverse=True)
    largest = faces.count(grouped[0])
    second = faces.count(grouped[largest])
    if largest == 4:
        return Category.FOUR_OF_A_KIND, (*grouped[:4], max(grouped[4:]))
    if largest == 3 and second >= 2:
        return Category.FULL_HOUSE, tuple(grouped[:5])
    if straight := _best_straight(faces):
        return Category.STRAIGHT, straight
    if largest == 3:
        return Category.THREE_OF_A_KIND, tuple(grouped[:5])
    if second == 2:
        return Category.TWO_PAIR, (*grouped[:4], max(grouped[4:]))
    return Category.PAIR if largest == 2 else Category.HIGH_CARD, tuple(grouped[:5])


def _best_straight(faces: list[int]) -> Faces:
    held = set(faces)
    if len(held) >= 5:
        for straight, needed in _STRAIGHT_SETS:
            if needed <= held:
                return straight
    return ()


def _every_hand() -> dict[Category, list[Faces]]:
    runs = {*_STRAIGHTS, (_ACE, 3, 2, 1, 0)}
    unpaired: list[Faces] = [five for five in combinations(_FACES, 5) if five not in runs]
    two, three, four = (_one_and_others(count) for count in (1, 2, 3))
    return {
        Category.HIGH_CARD: unpaired,
        Category.PAIR: [(pair, pair, a, b, c) for pair, (a, b, c) in four],
        Category.TWO_PAIR: [(high, high, low, low, kicker) for kicker, (high, low) in three],
        Category.THREE_OF_A_KIND: [(trips, trips, trips, a, b) for trips, (a, b) in three],
        Category.STRAIGHT: _STRAIGHTS,
        Category.FLUSH: unpaired,
        Category.FULL_HOUSE: [(trips, trips, trips, pair, pair) for trips, (pair,) in two],
        Category.FOUR_OF_A_KIND: [(quads, quads, quads, quads, a) for quads, (a,) in two],
        Category.STRAIGHT_FLUSH: _STRAIGHTS[1:],
        Category.ROYAL_FLUSH: _STRAIGHTS[:1],
    }


def _one_and_others(count: int) -> list[tuple[int, Faces]]:
    """Each face, with each choice of `count` other faces."""
    return [
        (face, others)
        for face in _FACES
        for others in combinations([other for other in _FACES if other != face], count)
    ]


@cache
def _hand_by_rank() -> dict[int, Hand]:
    hands = [(kind, five) for kind, fives in _every_hand().items() for five in sorted(fives)]
    return dict(enumerate(hands, start=1))


@cache
def _rank_by_hand() -> dict[Hand, int]:
    return {hand: rank for rank, hand in _hand_by_rank().items()}


# Kenneth Shackleton's weights: no two sets of faces of one size, up to seven, have the same sum.
FACE_WEIGHTS = [0, 1, 5, 22, 98, 453, 2031, 8698, 22854, 83661, 262349, 636345, 1479181]
FACE_SUMS = 4 * FACE_WEIGHTS[-1] + 3 * FACE_WEIGHTS[-2] + 1

# Adding up a hand's tallies weighs its faces and counts its suits and each of its cards at once.
# From the low bits up: the weight; four bits a suit; three bits a card, suit by suit.
_SUITS_AT, _CARDS_AT, _SUIT_WIDTH = 24, 40, 3 * 13
_CARD_BITS = [1 << _CARDS_AT + _SUIT_WIDTH * (card & 3) + 3 * (card >> 2) for card in DECK]
_ONE = [
    FACE_WEIGHTS[card >> 2] + (1 << _SUITS_AT + 4 * (card & 3)) + _CARD_BITS[card] for card in DECK
]
# Either order of two cards leads to the same object, so that fewer compete for the cache.
_TWO: list[list[int]] = []
for _card, _tally in enumerate(_ONE):
    _TWO.append([row[_card] for row in _TWO] + [_tally + other for other in _ONE[_card:]])
# A suit's count starts at 3, so its top bit means a flush. A card's upper bits mean a repeat.
_LAST = [tally + (0x3333 << _SUITS_AT) for tally in _ONE]
# What these leave of a tally is its weight, or something far greater for a flush or a repeat.
_KEY_BITS = (1 << _SUITS_AT) - 1 | 0x8888 << _SUITS_AT | 0b110 * sum(_CARD_BITS)
_SUITED_AT_BY_FLUSH = {8 << 4 * suit: _CARDS_AT + _SUIT_WIDTH * suit for suit in range(4)}
_SUITED_BITS = (1 << _SUIT_WIDTH) - 1

# Ranks by weight, 0 while unseen. A dict would miss the processor's cache three times a look-up,
# and these do once. Mapped memory costs nothing until it is used.
_ranks_of_five, _ranks_of_six, _ranks_of_seven = (
    memoryview(mmap(-1, 2 * FACE_SUMS, access=ACCESS_COPY)).cast("H") for _ in HAND_SIZES
)
_flush_ranks: dict[int, int] = {}


def rank(cards: bytes) -> int:
    """The higher rank wins, and equal ranks tie. Refuses what is not 5 to 7 different cards."""
    # Unrolled, since a loop would double the time.
    if len(cards) != 7:
        return _rank_fewer(cards)
    a, b, c, d, e, f, last = cards
    try:
        tally = _TWO[a][b] + _TWO[c][d] + _TWO[e][f] + _LAST[last]
    except IndexError:
        return plain_rank(cards)
    key = tally & _KEY_BITS
    if key < FACE_SUMS:
        return _ranks_of_seven[key] or _learn(_ranks_of_seven, key, cards)
    return _rank_flush(cards, tally, key)


def _rank_fewer(cards: bytes) -> int:
    try:
        if len(cards) == 5:
            a, b, c, d, last = cards
            ranks, tally = _ranks_of_five, _TWO[a][b] + _TWO[c][d] + _LAST[last]
        else:
            a, b, c, d, e, last = cards
            ranks, tally = _ranks_of_six, _TWO[a][b] + _TWO[c][d] + _ONE[e] + _LAST[last]
    except (IndexError, ValueError):
        return plain_rank(cards)
    key = tally & _KEY_BITS
    if key < FACE_SUMS:
        return ranks[key] or _learn(ranks, key, cards)
    return _rank_flush(cards, tally, key)


def _rank_flush(cards: bytes, tally: int, key: int) -> int:
    suited_at = _SUITED_AT_BY_FLUSH.get(key >> _SUITS_AT)
    if suited_at is None:
        return plain_rank(cards)  # which refuses the repeated card
    suited = tally >> suited_at & _SUITED_BITS
    return _flush_ranks.get(suited) or _learn(_flush_ranks, suited, cards)


def _learn(ranks: memoryview | dict[int, int], key: int, cards: bytes) -> int:
    ranks[key] = value = plain_rank(cards)
    return value


def category(rank: int) -> Category:
    return _hand_by_rank()[rank][0]


def faces(rank: int) -> Faces:
    """The five faces of a hand of this rank, the most telling first. A two is 0, an ace 12."""
    return _hand_by_rank()[rank][1]


def best_five(cards: bytes) -> bytes:
    """The five cards that count, the most telling first."""
    wanted = faces(rank(cards))
    spare = sorted(_flush_cards(cards) or cards, reverse=True)
    five = bytearray()
    for face in wanted:
        five.append(next(card for card in spare if card >> 2 == face and card not in five))
    return bytes(five)


_FACE_NAMES = "two three four five six seven eight nine ten jack queen king ace"
_SINGLE = _FACE_NAMES.split()
_SEVERAL = [name + ("es" if name == "six" else "s") for name in _SINGLE]
_DESCRIPTIONS = {
    Category.HIGH_CARD: "{top} high",
    Category.PAIR: "pair of {tops}",
    Category.TWO_PAIR: "two pair, {tops} and {seconds}",
    Category.THREE_OF_A_KIND: "three of a kind, {tops}",
    Category.STRAIGHT: "straight, {top} high",
    Category.FLUSH: "flush, {top} high",
    Category.FULL_HOUSE: "full house, {tops} full of {seconds}",
    Category.FOUR_OF_A_KIND: "four of a kind, {tops}",
    Category.STRAIGHT_FLUSH: "straight flush, {top} high",
    Category.ROYAL_FLUSH: "royal flush",
}


def describe(rank: int) -> str:
    """In English, as a dealer calls it: `two pair, kings and fours`."""
    top, _, _, second, _ = faces(rank)
    return _DESCRIPTIONS[category(rank)].format(
        top=_SINGLE[top], tops=_SEVERAL[top], seconds=_SEVERAL[second]
    )
