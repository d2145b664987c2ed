"""Statistical tests of shuffled decks, in memory that does not grow with their number."""

from math import sqrt
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from croupier.cards.batch import rank_packed
from croupier.cards.frequencies import FIVE_CARD_HANDS
from croupier.cards.ranking import BEST_RANK, category

# How often a fair shuffle fails, all tests together. Each test gets an equal share (Bonferroni).
FALSE_ALARM_RATE = 1e-5
# With fewer, a pair of cards is expected too seldom for a chi-square test.
MIN_SHUFFLES = 20_000

_N = 52
_PLACES = np.arange(_N)

Counts = NDArray[np.int64]


class Outcome(NamedTuple):
    test: str
    p_value: float
    passed: bool


class ShuffleTally:
    def __init__(self) -> None:
        self.shuffles = 0
        self._card_by_place = np.zeros((_N, _N), np.int64)
        self._neighbours = np.zeros((_N, _N), np.int64)
        self._deck_to_deck = np.zeros((_N, _N), np.int64)
        self._hands_by_rank = np.zeros(BEST_RANK + 1, np.int64)
        self._rises = 0

    def add(self, packed_decks: bytes) -> None:
        """Counts whole decks, laid end to end in the order in which they were shuffled."""
        decks = np.frombuffer(packed_decks, np.uint8).reshape(-1, _N)
        rows = np.arange(len(decks))
        # A deck's pairs depend on each other, so each deck gives one, from the next place along.
        place = (self.shuffles + rows) % (_N - 1)
        self._card_by_place += _count_pairs(decks, _PLACES)
        self._neighbours += _count_pairs(decks[rows, place], decks[rows, place + 1])
        self._deck_to_deck += _count_pairs(decks[:-1:2], decks[1::2])
        ranks = rank_packed(decks[:, :5].tobytes(), 5)
        self._hands_by_rank += np.bincount(ranks, minlength=BEST_RANK + 1)
        self._rises += int(np.count_nonzero(decks[:, 1:] > decks[:, :-1]))
        self.shuffles += len(decks)

    def outcomes(self) -> list[Outcome]:
        if self.shuffles < MIN_SHUFFLES:
            raise ValueError(f"The tests need at least {MIN_SHUFFLES:,} shuffles")
        p_values = {
            "card by position": _p_permutations(self._card_by_place),
            "neighbouring cards": _p_even(self._neighbours[~np.eye(_N, dtype=bool)]),
            "one deck to the next": _p_permutations(self._deck_to_deck),
            "cards left in place": self._p_total(int(self._card_by_place.trace()), 1, 1),
            "rising neighbours": self._p_total(self._rises, (_N - 1) / 2, (_N + 1) / 12),
        } | self._p_dealt_hands()
        threshold = FALSE_ALARM_RATE / len(p_values)
        return [Outcome(test, p, p >= threshold) for test, p in p_values.items()]

    def _p_total(self, total: int, mean: float, variance: float) -> float:
        """For the sum of a figure that has this mean and variance in one fair deck."""
        deviations = (total - mean * self.shuffles) / sqrt(variance * self.shuffles)
        return float(2 * scipy.stats.norm.sf(abs(deviations)))

    def _p_dealt_hands(self) -> dict[str, float]:
        """Exact binomial tests, since the best hands are too rare for a chi-square test."""
        dealt = dict.fromkeys(FIVE_CARD_HANDS, 0)
        for rank in np.flatnonzero(self._hands_by_rank).tolist():
            dealt[category(rank)] += int(self._hands_by_rank[rank])
        possible = sum(FIVE_CARD_HANDS.values())
        return {
            f"dealt {kind.name.lower().replace('_', ' ')}": float(
                scipy.stats.binomtest(dealt[kind], self.shuffles, ways / possible).pvalue
            )
            for kind, ways in FIVE_CARD_HANDS.items()
        }


def _count_pairs(first: NDArray[np.integer], second: NDArray[np.integer]) -> Counts:
    cells = first.astype(np.intp) * _N + second
    return np.bincount(cells.ravel(), minlength=_N * _N).reshape(_N, _N)


def _p_even(counts: Counts) -> float:
    return _p_chi_square(_pearson(counts), counts.size - 1)


def _p_permutations(counts: Counts) -> float:
    """Each deck adds one to every row and column, which inflates Pearson's sum by 52/51."""
    return _p_chi_square(_pearson(counts) * (_N - 1) / _N, (_N - 1) ** 2)


def _pearson(counts: Counts) -> float:
    return float(scipy.stats.chisquare(counts, axis=None).statistic)


def _p_chi_square(statistic: float, freedom: int) -> float:
    """Gives a two-sided p-value, since counts that are too even are not random either."""
    return float(
        2 * min(scipy.stats.chi2.sf(statistic, freedom), scipy.stats.chi2.cdf(statistic, freedom))
    )
