"""Ranks the pairs by their evidence, allowing for how many there are."""

from collections.abc import Iterator
from math import log

import numpy as np

from croupier.v1.collusion_pb2 import CHEATING_KIND_UNSPECIFIED, CollusionReport, SuspectPair
from croupier_auditor.collusion.cells import Family
from croupier_auditor.collusion.evidence import Floats, Outcome, run
from croupier_auditor.collusion.kinds import KINDS, Kind
from croupier_auditor.collusion.tally import (
    PLAYER_BITS,
    WORST_HANDS,
    Counts,
    Ints,
    Tally,
    pair_of,
    players_of,
)

# A score is the power of ten of the odds that a pair cheats, if one pair on the floor does.
FLAG_SCORE = 1.0

_UNFLAGGED = 20
# A smaller floor is judged as if it had this many pairs, so no pair is flagged on weak evidence.
_LEAST_PAIRS = 10
# A test is listed among a pair's signs from this Bayes factor.
_LEAST_SIGN = log(3)


def rank(tally: Tally) -> CollusionReport:
    ranking = _Ranking(tally)
    report = ranking.totals()
    for pair in map(ranking.describe, ranking.listed()):
        (report.flagged if pair.score >= FLAG_SCORE else report.unflagged).append(pair)
    return report


class _Ranking:
    """A row for each pair who have met in a pot, with the lower number first."""

    def __init__(self, tally: Tally) -> None:
        self._tally, self._names = tally, list(tally.numbers)
        self._counts = counts = {family: tally.counts(family) for family in Family}
        met = [counts[family].pairs for family in (Family.POT, Family.ALONE, Family.WITH_THIRD)]
        pairs = np.unique(np.concatenate(met))
        self._pairs = np.unique(np.minimum(pairs, _reversed(pairs)))
        self._outcomes = {
            test: run(test, counts[test.family]) for kind in KINDS for test in kind.tests
        }
        self._factors_by_kind = np.array([self._factors(kind) for kind in KINDS])
        self._has_signs = self._factors_by_kind.max(axis=0) >= _LEAST_SIGN
        self._share_terminal = np.isin(self._pairs, counts[Family.SHARED_TERMINAL].pairs)
        self._log_weights = np.log(self._weights())
        # Each kind may or may not be going on, so the evidence of several adds up.
        together = (np.logaddexp(self._factors_by_kind, 0) - log(2)).sum(axis=0)
        self._scores = ((together + self._log_weights) / log(10)).round(2)

    def totals(self) -> CollusionReport:
        return CollusionReport(
            hands=self._tally.hands,
            blind_hands=self._tally.blind_hands,
            players=len(self._names),
            pairs_tested=len(self._pairs),
            pairs_sharing_terminal=len(self._counts[Family.SHARED_TERMINAL].pairs),
            flag_score=FLAG_SCORE,
        )

    def listed(self) -> list[int]:
        """The rows of the flagged pairs and the next few, by score and then by name."""
        rows = np.flatnonzero(self._has_signs | self._share_terminal)
        by_name = np.argsort(sorted(range(len(self._names)), key=self._names.__getitem__))
        first, second = np.sort([by_name[each] for each in players_of(self._pairs[rows])], axis=0)
        order = np.lexsort((second, first, -self._scores[rows]))
        return [*map(int, rows[order[: np.count_nonzero(self._scores >= FLAG_SCORE) + _UNFLAGGED]])]

    def describe(self, row: int) -> SuspectPair:
        pair, kind = int(self._pairs[row]), self._kind(row)
        one, other = self._in_order(kind, *divmod(pair, 1 << PLAYER_BITS))
        given, usual = self._given(one, other)
        ways = [(one, other), (other, one)] if kind.is_mutual else [(one, other)]
        worst = [
            (hand, self._names[way[0]])
            for way in ways
            for hand in self._tally.worst_hands(pair_of(*way), kind.tests[0].family)
        ]
        # Lists a hand once, although both may have done it there.
        once = {hand[1:3]: (hand, player) for hand, player in sorted(worst)}
        return SuspectPair(
            players=[self._names[one], self._names[other]],
            kind=kind.kind if self._has_signs[row] else CHEATING_KIND_UNSPECIFIED,
            score=self._scores[row] + 0.0,
            shared_hands=_sum(self._counts[Family.SHARED_HANDS], pair, pair + 1),
            shared_terminal_hands=_sum(self._counts[Family.SHARED_TERMINAL], pair, pair + 1),
            given_big_blinds=given,
            usual_big_blinds=usual,
            signs=[*self._signs(one, other), *self._signs(other, one)],
            worst_hands=[
                SuspectPair.Hand(
                    source=hand.source, hand=hand.name, player=player, big_blinds=hand.size / 100
                )
                for hand, player in sorted(once.values(), reverse=True)[:WORST_HANDS]
            ],
        )

    def _kind(self, row: int) -> Kind:
        enough = FLAG_SCORE * log(10) - self._log_weights[row]
        return KINDS[np.minimum(self._factors_by_kind[:, row], enough).argmax()]

    def _factors(self, kind: Kind) -> Floats:
        """The mean over a kind's tests, and over who does it: one, the other, or both."""
        factors = []
        for test in kind.tests:
            outcome = self._outcomes[test]
            one, other = _at(outcome, self._pairs), _at(outcome, _reversed(self._pairs))
            factors.append(_log_mean(np.array([one, other, *[one + other] * 2 * kind.is_mutual])))
        return _log_mean(np.array(factors))

    def _weights(self) -> Floats:
        """Each pair's share of the suspicion. Half of it goes to those who shared a terminal."""
        shared = self._share_terminal
        even = np.full(len(shared), 1 / max(len(shared), _LEAST_PAIRS))
        return (even + shared / max(int(shared.sum()), _LEAST_PAIRS)) / 2 if shared.any() else even

    def _in_order(self, kind: Kind, one: int, other: int) -> list[int]:
        """By name, but in dumping the giver first."""

        def strongest(player: int) -> float:
            pairs = np.array([pair_of(player, one + other - player)])
            return max(float(_at(self._outcomes[test], pairs)[0]) for test in kind.tests)

        by_name = sorted((one, other), key=self._names.__getitem__)
        return by_name if kind.is_mutual else sorted(by_name, key=strongest, reverse=True)

    def _given(self, one: int, other: int) -> tuple[float, float]:
        given, pots = self._counts[Family.NET_GIVEN], self._counts[Family.POT]
        pair, everyone = pair_of(one, other), (pair_of(one, 0), pair_of(one + 1, 0))
        to_other, with_other = _sum(given, pair, pair + 1), _sum(pots, pair, pair + 1)
        usual = (_sum(given, *everyone) - to_other) / max(_sum(pots, *everyone) - with_other, 1)
        return to_other / 100, round(usual * with_other) / 100

    def _signs(self, one: int, other: int) -> Iterator[SuspectPair.Sign]:
        pair = pair_of(one, other)
        for test, outcome in self._outcomes.items():
            for row in range(*outcome.pairs.searchsorted([pair, pair + 1])):
                if outcome.log_factors[row] >= _LEAST_SIGN:
                    yield SuspectPair.Sign(
                        test=test.name,
                        player=self._names[one],
                        hits=int(outcome.hits[row]),
                        chances=int(outcome.chances[row]),
                        expected=round(outcome.expected[row], 1),
                    )


def _at(outcome: Outcome, pairs: Ints) -> Floats:
    """The logarithms of those pairs' factors. One who does not stand out has a factor of 1."""
    rows, ends = (outcome.pairs.searchsorted(each) for each in (pairs, pairs + 1))
    factors = np.zeros(len(pairs))
    factors[rows < ends] = outcome.log_factors[rows[rows < ends]]
    return factors


def _sum(counts: Counts, first_pair: int, end_pair: int) -> int:
    first, end = counts.pairs.searchsorted([first_pair, end_pair])
    return int(counts.amounts[first:end].sum())


def _reversed(pairs: Ints) -> Ints:
    player, other = players_of(pairs)
    return other << PLAYER_BITS | player


def _log_mean(logarithms: Floats) -> Floats:
    mean: Floats = np.logaddexp.reduce(logarithms, axis=0) - log(len(logarithms))
    return mean
