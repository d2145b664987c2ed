"""The counts of every pair. They are whole numbers, so the order of the hands makes no difference.

Only cells that occur are kept, at 16 bytes each, and a pair has a fixed number at most. Nothing
works on all cells at once. So memory follows the pairs.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from croupier_auditor.collusion.cells import MARK_BITS, SPOT_BITS, Family, cell
from croupier_auditor.collusion.hands import Hand
from croupier_auditor.collusion.signs import Signs, judge

Ints = NDArray[np.int64]

PLAYER_BITS = 21
WORST_HANDS = 5

_BATCH_HANDS = 1_000
_PART_CELLS = 50_000
# A key is a family, a pair, a spot and marks, from the highest bits down.
_PAIR_SHIFT = SPOT_BITS + MARK_BITS
_FAMILY_SHIFT = _PAIR_SHIFT + 2 * PLAYER_BITS
_SPOT_AND_MARKS = (1 << _PAIR_SHIFT) - 1
# In big blinds. More than this counts as this, so that no made-up amount overflows a sum.
_MOST_GIVEN = 1e6
_SHARED_TERMINAL, _NET_GIVEN = cell(Family.SHARED_TERMINAL), cell(Family.NET_GIVEN)


class TooManyPlayers(Exception):
    def __init__(self) -> None:
        super().__init__(f"The analysis takes at most {1 << PLAYER_BITS:,} players")


class WorstHand(NamedTuple):
    size: int  # in hundredths of a big blind
    source: str
    name: str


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


def reversed_pairs(pairs: Ints) -> Ints:
    player, other = players_of(pairs)
    return other << PLAYER_BITS | player


def in_order(pairs: Ints) -> Ints:
    """The same pairs, with the lower number first."""
    return np.minimum(pairs, reversed_pairs(pairs))


def _nothing() -> Ints:
    return np.empty(0, np.int64)


@dataclass
class Tally:
    hands: int = 0
    blind_hands: int = 0
    numbers: dict[str, int] = field(default_factory=dict)  # by player
    # By the key of a pair's family, the worst first.
    worst: dict[int, list[WorstHand]] = field(default_factory=dict)
    # In order, with each key once.
    keys: Ints = field(default_factory=_nothing)
    amounts: Ints = field(default_factory=_nothing)

    def add(self, hands: Iterable[Hand]) -> None:
        hands, waiting = iter(hands), list[tuple[Ints, Ints]]()
        while batch := list(islice(hands, _BATCH_HANDS)):
            waiting.append(self._count(batch))
            # A merge copies the tally, so a large one is merged less often.
            if 16 * sum(len(keys) for keys, _ in waiting) > len(self.keys):
                self._merge(waiting)
        self._merge(waiting)

    def counts(self, family: Family) -> Iterator[Counts]:
        """In at least one part. A part has all the counts of its players towards others."""
        first, end = self._rows(family, 0, 1 << 2 * PLAYER_BITS)
        shift = _PAIR_SHIFT + PLAYER_BITS
        cuts = self.keys.searchsorted(self.keys[first:end:_PART_CELLS] >> shift << shift)
        for start, stop in pairwise([*sorted({first, *cuts}), end]):
            yield _counts(self.keys[start:stop], self.amounts[start:stop])

    def counts_at(self, family: Family, pairs: Ints, spots: Ints) -> tuple[Ints, Counts]:
        """The counts of each pair in its spot, and for each count the index of that pair."""
        keys = family << _FAMILY_SHIFT | pairs << _PAIR_SHIFT | spots << MARK_BITS
        firsts = self.keys.searchsorted(keys)
        sizes = self.keys.searchsorted(keys | (1 << MARK_BITS) - 1, "right") - firsts
        indexes = np.repeat(np.arange(len(keys)), sizes)
        rows = np.arange(len(indexes)) + (firsts - (sizes.cumsum() - sizes))[indexes]
        return indexes, _counts(self.keys[rows], self.amounts[rows])

    def pairs(self, family: Family) -> Ints:
        return np.concatenate([np.unique(each.pairs) for each in self.counts(family)])

    def total(self, family: Family, first_pair: int, end_pair: int) -> int:
        return int(self.amounts[slice(*self._rows(family, first_pair, end_pair))].sum())

    def worst_hands(self, pair: int, family: Family) -> list[WorstHand]:
        return self.worst.get(_key(pair, cell(family)), [])

    def _rows(self, family: Family, first_pair: int, end_pair: int) -> tuple[int, int]:
        last_key = _key(end_pair - 1, cell(family)) | _SPOT_AND_MARKS
        first = self.keys.searchsorted(_key(first_pair, cell(family)))
        return int(first), int(self.keys.searchsorted(last_key, "right"))

    def _merge(self, waiting: list[tuple[Ints, Ints]]) -> None:
        columns = zip((_nothing(), _nothing()), *waiting, strict=True)
        keys, amounts = _summed(*map(np.concatenate, columns))
        waiting.clear()
        rows = self.keys.searchsorted(keys)
        is_known = rows < len(self.keys)
        is_known[is_known] = self.keys[rows[is_known]] == keys[is_known]
        self.amounts[rows[is_known]] += amounts[is_known]
        self.keys = np.insert(self.keys, rows[~is_known], keys[~is_known])
        self.amounts = np.insert(self.amounts, rows[~is_known], amounts[~is_known])

    def _count(self, hands: list[Hand]) -> tuple[Ints, Ints]:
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
        return _summed(np.concatenate([keys, np.array([*given], np.int64)]), amounts)

    def _add_signs(
        self, hand: Hand, numbers: list[int], signs: Signs, once: list[int], given: dict[int, int]
    ) -> None:
        for place, other, counted, size in signs.signs:
            once.append(key := _key(pair_of(numbers[place], numbers[other]), counted))
            if size:
                worst = WorstHand(_hundredths(size), hand.source, hand.name)
                self._keep(key & ~_SPOT_AND_MARKS, worst)
        for (place, other), amount in signs.given.items():
            given[_key(pair_of(numbers[place], numbers[other]), _NET_GIVEN)] += _hundredths(amount)
        if len(set(hand.terminals)) < len(hand.terminals):
            for (one, first), (other, second) in combinations(
                sorted(zip(numbers, hand.terminals, strict=True)), 2
            ):
                if first and first == second:
                    once.append(_key(pair_of(one, other), _SHARED_TERMINAL))

    def _keep(self, key: int, hand: WorstHand) -> None:
        kept = self.worst.setdefault(key, [])
        if len(kept) == WORST_HANDS and hand <= kept[-1]:
            return
        # A hand may have several signs, and is listed once.
        same = [each for each in kept if each[1:3] == hand[1:3]]
        others = [each for each in kept if each not in same]
        kept[:] = sorted([*others, max([hand, *same])], reverse=True)[:WORST_HANDS]


def _key(pair: int, counted: int) -> int:
    return counted >> _PAIR_SHIFT << _FAMILY_SHIFT | pair << _PAIR_SHIFT | counted & _SPOT_AND_MARKS


def _counts(keys: Ints, amounts: Ints) -> Counts:
    spots, marks = keys >> MARK_BITS & (1 << SPOT_BITS) - 1, keys & (1 << MARK_BITS) - 1
    return Counts(keys >> _PAIR_SHIFT & (1 << 2 * PLAYER_BITS) - 1, spots, marks, amounts)


def _hundredths(big_blinds: float) -> int:
    return round(100 * max(-_MOST_GIVEN, min(big_blinds, _MOST_GIVEN)))


def _shared(tables: list[list[int]]) -> Ints:
    """The keys of all pairs in hands of one size."""
    numbers = np.sort(np.array(tables, np.int64))
    lower, higher = np.triu_indices(numbers.shape[1], 1)
    pairs = numbers[:, lower] << PLAYER_BITS | numbers[:, higher]
    return (Family.SHARED_HANDS << _FAMILY_SHIFT | pairs << _PAIR_SHIFT).ravel()


def _summed(keys: Ints, amounts: Ints) -> tuple[Ints, Ints]:
    order = keys.argsort(kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.add.reduceat(amounts[order], starts)
