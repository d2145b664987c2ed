"""Every way a hand can grow from three cards to five, whatever the pay table.

Suits matter only while all the cards share one. So the 22,100 starting hands are 741 *holdings*
(faces, and whether they are suited), and the 270,725 four-card hands are 2,535. That is few enough
to count exactly in plain Python.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import combinations_with_replacement
from math import comb, prod
from typing import NamedTuple

from croupier.cards.ranking import BEST_RANK, Category, category, faces
from croupier.games.grand_prix.pay_table import (
    Line,
    ThreeCardLine,
    is_suited,
    line_of,
    three_card_line,
)

# A holding is a number: three bits count each face, and the lowest bit says "suited".
Holding = int
# How many of the 48 unseen cards finish a four-card hand on each line.
Outs = tuple[int, ...]

SUITED = 1
_FACE_UNITS = [2 << 3 * face for face in range(13)]
_unit_of_card = [_FACE_UNITS[card >> 2] for card in range(52)].__getitem__
_FLUSHES = (Category.FLUSH, Category.STRAIGHT_FLUSH, Category.ROYAL_FLUSH)


class Start(NamedTuple):
    hands: int  # of the 22,100
    own_line: ThreeCardLine
    draws: Counter[Outs]  # how many of the 49 unseen cards leave each


def holding_of(cards: bytes) -> Holding:
    return sum(map(_unit_of_card, cards)) + is_suited(cards)


def faces_in(holding: Holding) -> list[int]:
    return [face for face, unit in enumerate(_FACE_UNITS) for _ in range(holding // unit & 7)]


@cache
def starts() -> dict[Holding, Start]:
    outs = four_card_outs()
    found = {}
    for holding, hands in _holdings(3):
        draws: Counter[Outs] = Counter()
        for grown, cards in _with_next_card(holding):
            draws[outs[grown]] += cards
        found[holding] = Start(hands, three_card_line(example_cards(holding)), draws)
    return found


@cache
def four_card_outs() -> dict[Holding, Outs]:
    lines = {
        sum([_FACE_UNITS[face] for face in faces(rank)]) + (category(rank) in _FLUSHES): line_of(
            rank
        )
        for rank in range(1, BEST_RANK + 1)
    }
    found = {}
    for holding, _ in _holdings(4):
        outs = [0] * len(Line)
        for grown, cards in _with_next_card(holding):
            outs[lines[grown]] += cards
        found[holding] = tuple(outs)
    return found


def example_cards(holding: Holding) -> bytes:
    suits = (3, 3, 3, 3) if holding & SUITED else (3, 2, 1, 0)
    return bytes(4 * face + suit for face, suit in zip(faces_in(holding), suits, strict=False))


def _holdings(size: int) -> Iterator[tuple[Holding, int]]:
    """Each holding of so many cards, with the number of hands that it stands for."""
    for units in combinations_with_replacement(_FACE_UNITS, size):
        different = set(units)
        hands = prod([comb(4, units.count(unit)) for unit in different])
        if len(different) == size:
            yield sum(units) + SUITED, 4
            hands -= 4
        yield sum(units), hands


def _with_next_card(holding: Holding) -> Iterator[tuple[Holding, int]]:
    """Each holding that one more card can make, with the number of cards that make it."""
    unsuited = holding & ~SUITED
    for unit in _FACE_UNITS:
        unseen = 4 - (holding // unit & 7)
        if unseen == 4 and holding & SUITED:
            yield holding + unit, 1
            unseen = 3
        if unseen:
            yield unsuited + unit, unseen
