"""The counts of every pair. They are whole numbers, so the order of the hands makes no difference.

Only cells that occur are kept, and a pair has a fixed number at most. So memory follows the pairs.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from croupier_auditor.collusion.cells import CELL_BITS, MARK_BITS, SPOT_BITS, Family, cell
from croupier_auditor.collusion.hands import Hand
from croupier_auditor.collusion.signs import Signs, judge

Ints = NDArray[np.int64]

PLAYER_BITS = 21
WORST_HANDS = 5

_BATCH_HANDS = 2_000
# In big blinds. More than this counts as this, so that no made-up amount overflows a sum.
_MOST_GIVEN = 1e6
_SHARED_HANDS, _SHARED_TERMINAL = cell(Family.SHARED_HANDS), cell(Family.SHARED_TERMINAL)
_NET_GIVEN = cell(Family.NET_GIVEN)


class TooManyPlayers(Exception):
    def __init__(self) -> None:
        super().__init__(f"The analysis takes at most {1 << PLAYER_BITS:,} players")


class WorstHand(NamedTuple):
    size: int  # in hundredths of a big blind
    source: str
    name: str
    marks: int


class Counts(NamedTuple):
    """Those of one family, a row for each cell of each player towards each other."""

    pairs: Ints  # as `pair_of` gives them, in order
    spots: Ints
    marks: Ints
    amounts: Ints


def pair_of(player: int, other: int) -> int:
    return player << PLAYER_BITS | other


def players_of(pairs: Ints) -> tuple[Ints, Ints]:
    return pairs >> PLAYER_BITS, pairs & (1 << PLAYER_BITS) - 1


@dataclass
class Tally:
    hands: int = 0
    blind_hands: int = 0
    numbers: dict[str, int] = field(default_factory=dict)  # by player
    # By the key of a pair's family, the worst first.
    worst: dict[int, list[WorstHand]] = field(default_factory=dict)
    # A key is a pair and a cell. The first part is in order, with each key once.
    parts: list[tuple[Ints, Ints]] = field(default_factory=list)

    def add(self, hands: Iterable[Hand]) -> None:
        batch = []
        for hand in hands:
            batch.append(hand)
            if len(batch) == _BATCH_HANDS:
                self._add_batch(batch)
                batch = []
        self._add_batch(batch)

    def merged(self) -> tuple[Ints, Ints]:
        """Every key in order, and its amount."""
        if len(self.parts) != 1:
            empty = np.empty(0, np.int64)
            keys, amounts = map(np.concatenate, zip((empty, empty), *self.parts, strict=True))
            self.parts.clear()
            self.parts.append(_summed(keys, amounts))
        return self.parts[0]

    def counts(self, family: Family) -> Counts:
        keys, amounts = self.merged()
        chosen = (keys & (1 << CELL_BITS) - 1) >> SPOT_BITS + MARK_BITS == family
        keys = keys[chosen]
        spots, marks = keys >> MARK_BITS & (1 << SPOT_BITS) - 1, keys & (1 << MARK_BITS) - 1
        return Counts(keys >> CELL_BITS, spots, marks, amounts[chosen])

    def worst_hands(self, pair: int, family: Family) -> list[WorstHand]:
        return self.worst.get(pair << CELL_BITS | cell(family), [])

    def _add_batch(self, hands: list[Hand]) -> None:
        once: list[int] = []
        given: dict[int, int] = defaultdict(int)
        tables: dict[int, list[list[int]]] = defaultdict(list)
        for hand, signs in zip(hands, judge(hands), strict=True):
            numbers = [self.numbers.setdefault(each, len(self.numbers)) for each in hand.players]
            if len(self.numbers) > 1 << PLAYER_BITS:
                raise TooManyPlayers
            tables[len(numbers)].append(numbers)
            self._add_signs(hand, numbers, signs, once, given)
            self.blind_hands += not hand.is_open
        self.hands += len(hands)
        keys = np.concatenate([np.array(once, np.int64), *map(_shared, tables.values())])
        amounts = np.concatenate([np.ones_like(keys), np.array([*given.values()], np.int64)])
        self.parts.append(_summed(np.concatenate([keys, np.array([*given], np.int64)]), amounts))
        # Merging only when the rest has grown beside the first part keeps the work near linear.
        if 2 * sum(len(keys) for keys, _ in self.parts[1:]) > len(self.parts[0][0]):
            self.merged()

    def _add_signs(
        self, hand: Hand, numbers: list[int], signs: Signs, once: list[int], given: dict[int, int]
    ) -> None:
        for place, other, counted, size in signs.signs:
            once.append(key := pair_of(numbers[place], numbers[other]) << CELL_BITS | counted)
            if size:
                marks = counted & (1 << MARK_BITS) - 1
                family = key >> SPOT_BITS + MARK_BITS << SPOT_BITS + MARK_BITS
                self._keep(family, WorstHand(_hundredths(size), hand.source, hand.name, marks))
        for (place, other), amount in signs.given.items():
            key = pair_of(numbers[place], numbers[other]) << CELL_BITS | _NET_GIVEN
            given[key] += _hundredths(amount)
        if len(set(hand.terminals)) < len(hand.terminals):
            for (one, first), (other, second) in combinations(
                sorted(zip(numbers, hand.terminals, strict=True)), 2
            ):
                if first and first == second:
                    once.append(pair_of(one, other) << CELL_BITS | _SHARED_TERMINAL)

    def _keep(self, key: int, hand: WorstHand) -> None:
        kept = self.worst.setdefault(key, [])
        if len(kept) == WORST_HANDS and hand <= kept[-1]:
            return
        # A hand may have several signs, and is listed once.
        same = [each for each in kept if each[1:3] == hand[1:3]]
        others = [each for each in kept if each not in same]
        kept[:] = sorted([*others, max([hand, *same])], reverse=True)[:WORST_HANDS]


def _hundredths(big_blinds: float) -> int:
    return round(100 * max(-_MOST_GIVEN, min(big_blinds, _MOST_GIVEN)))


def _shared(tables: list[list[int]]) -> Ints:
    """The keys of all pairs in hands of one size."""
    numbers = np.sort(np.array(tables, np.int64))
    lower, higher = np.triu_indices(numbers.shape[1], 1)
    pairs = numbers[:, lower] << PLAYER_BITS | numbers[:, higher]
    return (pairs << CELL_BITS | _SHARED_HANDS).ravel()


def _summed(keys: Ints, amounts: Ints) -> tuple[Ints, Ints]:
    order = keys.argsort(kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.add.reduceat(amounts[order], starts)
