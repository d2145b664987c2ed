"""What an honest player would do towards another, in each spot. In log odds it is:

    the floor's rate in that spot + the player's style + how everyone else treats the other

All three come from play that is not this pair's. The work goes a few players at a time, so that
its memory does not follow the size of the tally.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from croupier_auditor.collusion.cells import SPOT_BITS, Family
from croupier_auditor.collusion.tally import (
    Counts,
    Ints,
    Tally,
    in_order,
    players_of,
    reversed_pairs,
)

Floats = NDArray[np.float64]

_SPOTS = 1 << SPOT_BITS
# The usual rate counts for this many chances beside the floor's own, and a player's style in all
# spots for this many beside their own in one.
_USUAL_CHANCES, _STYLE_CHANCES = 30, 12
# The standard deviation, in log odds, of a floor from the usual rate.
_FLOOR_SPREAD = 0.5


class Test(NamedTuple):
    name: str
    family: Family
    mark: int
    # By spot: how often real players hit, or 0 where the test does not apply.
    usual: Callable[[int], float]
    # Standard deviations, in log odds: of honest players' styles, of how differently they are
    # treated, and of honest pairs beyond both.
    style_spread: float
    treatment_spread: float
    pair_spread: float
    # Marks that a chance must have.
    among: int = 0


class Expected(NamedTuple):
    """A row is one spot of one player towards another."""

    pairs: Ints
    chances: Floats
    hits: Floats
    rates: Floats  # if the pair is honest
    # The Fisher information in the player's other pairs, about their style.
    information: Floats
    # Of the rate's log odds, from all but their style.
    variances: Floats


def expectations(test: Test, tally: Tally, suspects: Ints) -> Iterator[Expected]:
    """Each part has all the rows of its players. `suspects` have the lower number first."""
    baseline = _Baseline(test, tally, suspects)
    # By the player who is treated so: the parts of the odds ratio, and the information.
    treated = np.zeros((3, len(tally.numbers)))
    for rows, evidence in baseline.by_style():
        _, other = players_of(rows.pairs)
        for total, each in zip(treated, evidence, strict=True):
            np.add.at(total, other, each)
    for rows, evidence in baseline.by_style():
        (_, other), pair = players_of(rows.pairs), _groups(rows.pairs)
        above, below, known = (
            np.maximum(total[other] - sums(pair, each)[pair], 0) + test.treatment_spread**-2
            for total, each in zip(treated, evidence, strict=True)
        )
        rates = _shifted(rows.rates, above / below)
        yield rows._replace(rates=rates, variances=rows.variances + 1 / known)


def sums(groups: Ints, amounts: Floats | Ints) -> Floats:
    return np.bincount(groups, amounts).astype(np.float64)


class _Baseline:
    def __init__(self, test: Test, tally: Tally, suspects: Ints) -> None:
        self._test, self._tally, self._suspects = test, tally, suspects
        self._usual = np.array([test.usual(spot) for spot in range(_SPOTS)])
        self._floor_chances, self._floor_hits = np.zeros((2, _SPOTS))
        for counts in tally.counts(test.family):
            chances = self._chances(counts) * self._is_trusted(counts.pairs)
            np.add.at(self._floor_chances, counts.spots, chances)
            np.add.at(self._floor_hits, counts.spots, self._hits(counts.marks, chances))

    def by_style(self) -> Iterator[tuple[Expected, tuple[Floats, Floats, Floats]]]:
        """The rates before the other player is allowed for, and what they tell about that one."""
        return map(self._by_style, self._tally.counts(self._test.family))

    def _by_style(self, counts: Counts) -> tuple[Expected, tuple[Floats, Floats, Floats]]:
        applies = self._chances(counts) > 0
        pairs, spots, marks, amounts = (column[applies] for column in counts)
        keys, row = np.unique(pairs << SPOT_BITS | spots, return_inverse=True)
        all_chances, all_hits = sums(row, amounts), sums(row, self._hits(marks, amounts))
        pairs, spots = keys >> SPOT_BITS, keys & _SPOTS - 1
        is_trusted, (players, _) = self._is_trusted(pairs), players_of(pairs)
        chances, hits = all_chances * is_trusted, all_hits * is_trusted
        player, pair, own = _groups(players), _groups(pairs), _groups(players << SPOT_BITS | spots)

        back_chances, back_hits = self._back(pairs, spots) * is_trusted
        floor_chances = self._floor_chances[spots] - chances - back_chances
        floor_hits = self._floor_hits[spots] - hits - back_hits
        usual_hits = _USUAL_CHANCES * self._usual[spots]
        rates = (floor_hits + usual_hits) / (floor_chances + _USUAL_CHANCES)
        variances = 1 / (floor_chances * rates * (1 - rates) + _FLOOR_SPREAD**-2)

        above, below = (
            _elsewhere(each, player, pair) + self._test.style_spread**-2
            for each in _odds_parts(rates, chances, hits)
        )
        styled = _shifted(rates, above / below)
        information = _elsewhere(chances * styled * (1 - styled), player, pair)
        own_chances, own_hits = (sums(own, each)[own] - each for each in (chances, hits))
        # A rare hit needs more chances before a player's own rate in one spot means anything.
        weight = _STYLE_CHANCES / (4 * styled * (1 - styled))
        rates = (own_hits + weight * styled) / (own_chances + weight)
        # An error in the floor's rate does no harm in a spot where the player's own is known.
        variances *= _STYLE_CHANCES / (own_chances + _STYLE_CHANCES)
        variances += self._test.pair_spread**2

        evidence = *_odds_parts(rates, chances, hits), chances * rates * (1 - rates)
        return Expected(pairs, all_chances, all_hits, rates, information, variances), evidence

    def _back(self, pairs: Ints, spots: Ints) -> Floats:
        """The chances and the hits of the other player towards this one, in the same spots."""
        row, counts = self._tally.counts_at(self._test.family, reversed_pairs(pairs), spots)
        columns = (chances := self._chances(counts)), self._hits(counts.marks, chances)
        return np.array([np.bincount(row, each, len(pairs)) for each in columns], np.float64)

    def _chances(self, counts: Counts) -> Ints:
        has_marks = counts.marks & self._test.among == self._test.among
        chances: Ints = counts.amounts * (has_marks & (self._usual[counts.spots] > 0))
        return chances

    def _hits(self, marks: Ints, amounts: Ints) -> Ints:
        return amounts * (marks & self._test.mark > 0)

    def _is_trusted(self, pairs: Ints) -> NDArray[np.bool_]:
        return ~np.isin(in_order(pairs), self._suspects)


def _odds_parts(rates: Floats, chances: Floats, hits: Floats) -> tuple[Floats, Floats]:
    """The ratio of their sums is the Mantel-Haenszel estimate of how far hits beat those rates.

    Adding the same to both sums draws it towards 1 while there is little to go by.
    """
    return hits * (1 - rates), (chances - hits) * rates


def _shifted(rates: Floats, odds_ratio: Floats) -> Floats:
    return rates * odds_ratio / (1 + rates * (odds_ratio - 1))


def _elsewhere(amounts: Floats, whole: Ints, part: Ints) -> Floats:
    """For each row, the sum over its whole, less that over its part."""
    return np.maximum(sums(whole, amounts)[whole] - sums(part, amounts)[part], 0)


def _groups(values: Ints) -> Ints:
    """Numbers the rows from 0, the same for those with the same value."""
    return np.unique(values, return_inverse=True)[1]
