"""Ranks the pairs by their evidence, allowing for how many there are."""

from collections.abc import Iterator
from functools import reduce
from math import log

import numpy as np

from croupier.v1.collusion_pb2 import CHEATING_KIND_UNSPECIFIED, CollusionReport, SuspectPair
from croupier_auditor.collusion.baseline import Floats, Test
from croupier_auditor.collusion.cells import Family
from croupier_auditor.collusion.evidence import Outcome, run
from croupier_auditor.collusion.kinds import KINDS, Kind
from croupier_auditor.collusion.tally import (
    PLAYER_BITS,
    WORST_HANDS,
    Ints,
    Tally,
    in_order,
    pair_of,
    players_of,
    reversed_pairs,
)

# A score is the power of ten of the odds that a pair cheats, if one pair on the floor does.
# The first pair is flagged from this score, and none from less than 0.
FIRST_FLAG_SCORE = 1.0

_UNFLAGGED = 20
# A smaller floor is judged as if it had this many pairs, so no pair is flagged on weak evidence.
_LEAST_PAIRS = 10
# A test is listed among a pair's signs from this Bayes factor.
_LEAST_SIGN = log(3)
# A pair with a log factor of this much is left out of what others are compared with.
_SUSPECT = 4.0


def rank(tally: Tally) -> CollusionReport:
    ranking = _Ranking(tally)
    report = ranking.totals()
    for pair in map(ranking.describe, ranking.listed()):
        (report.flagged if pair.score >= report.flag_score else report.unflagged).append(pair)
    return report


def flag_score(scores: Floats) -> float:
    """The more pairs are flagged, the less the next needs, since cheats are then commoner.

    This is the Benjamini-Hochberg rule for e-values, at one false flag in ten. With no pair to flag
    it asks for the full score, so an honest floor gains no false flag from it.
    """
    highest = -np.sort(-scores[scores >= 0])
    needed = np.maximum(FIRST_FLAG_SCORE - np.log10(np.arange(len(highest)) + 1), 0).round(2)
    return float(needed[highest >= needed].min(initial=FIRST_FLAG_SCORE))


class _Ranking:
    """A row for each pair who have met in a pot, with the lower number first."""

    def __init__(self, tally: Tally) -> None:
        self._tally, self._names = tally, list(tally.numbers)
        met = [tally.pairs(family) for family in (Family.POT, Family.ALONE, Family.WITH_THIRD)]
        self._pairs = np.unique(in_order(np.concatenate(met)))
        together = self._weigh(suspects=self._pairs[:0])
        if (is_suspect := together >= _SUSPECT).any():
            together = self._weigh(suspects=self._pairs[is_suspect])
        self._has_signs = self._factors_by_kind.max(axis=0) >= _LEAST_SIGN
        self._at_one_terminal = tally.pairs(Family.SHARED_TERMINAL)
        self._share_terminal = np.isin(self._pairs, self._at_one_terminal)
        self._log_weights = np.log(self._weights())
        self._scores = ((together + self._log_weights) / log(10)).round(2)
        self._flag_score = flag_score(self._scores)

    def totals(self) -> CollusionReport:
        return CollusionReport(
            hands=self._tally.hands,
            blind_hands=self._tally.blind_hands,
            players=len(self._names),
            pairs_tested=len(self._pairs),
            pairs_sharing_terminal=len(self._at_one_terminal),
            flag_score=self._flag_score,
        )

    def listed(self) -> list[int]:
        """The rows of the flagged pairs and the next few, by score and then by name."""
        rows = np.flatnonzero(self._has_signs | self._share_terminal)
        by_name = np.argsort(sorted(range(len(self._names)), key=self._names.__getitem__))
        first, second = np.sort([by_name[each] for each in players_of(self._pairs[rows])], axis=0)
        order = np.lexsort((second, first, -self._scores[rows]))
        flagged = np.count_nonzero(self._scores >= self._flag_score)
        return [*map(int, rows[order[: flagged + _UNFLAGGED]])]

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
            shared_hands=self._tally.total(Family.SHARED_HANDS, pair, pair + 1),
            shared_terminal_hands=self._tally.total(Family.SHARED_TERMINAL, pair, pair + 1),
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
        enough = self._flag_score * log(10) - self._log_weights[row]
        return KINDS[np.minimum(self._factors_by_kind[:, row], enough).argmax()]

    def _weigh(self, suspects: Ints) -> Floats:
        """Runs every test, and gives each pair's log factor."""
        self._outcomes = {
            test: run(test, self._tally, suspects)
            for kind in KINDS
            for test in filter(None, (*kind.tests, kind.support))
        }
        self._factors_by_kind = np.array([self._factors(kind) for kind in KINDS])
        # Each kind may or may not be going on, so the evidence of several adds up.
        together: Floats = _maybe(self._factors_by_kind).sum(axis=0)
        return together

    def _factors(self, kind: Kind) -> Floats:
        """The mean over a kind's tests. Its support can at most double that logarithm."""
        factors = _log_mean([self._by_either(test, kind.is_mutual) for test in kind.tests])
        if kind.support:
            support = self._by_either(kind.support, is_mutual=True)
            factors += _maybe(np.clip(support, 0, np.maximum(factors, 0)))
        return factors

    def _by_either(self, test: Test, is_mutual: bool) -> Floats:
        """The mean over who does it: one, the other, or, three times in four, both."""
        outcome, ways = self._outcomes[test], (self._pairs, reversed_pairs(self._pairs))
        either = _log_mean([_at(outcome, outcome.log_factors, each) for each in ways])
        if not is_mutual:
            return either
        one, other = (_at(outcome, outcome.mutual_log_factors, each) for each in ways)
        return _log_mean([either, *[np.where(one, one, other)] * 3])

    def _weights(self) -> Floats:
        """Each pair's share of the suspicion. Half of it goes to those who shared a terminal."""
        shared = self._share_terminal
        even = np.full(len(shared), 1 / max(len(shared), _LEAST_PAIRS))
        return (even + shared / max(int(shared.sum()), _LEAST_PAIRS)) / 2 if shared.any() else even

    def _in_order(self, kind: Kind, one: int, other: int) -> list[int]:
        """By name, but in dumping the giver first."""

        def strongest(player: int) -> float:
            pairs = np.array([pair_of(player, one + other - player)])
            outcomes = [self._outcomes[test] for test in kind.tests]
            return max(float(_at(each, each.log_factors, pairs)[0]) for each in outcomes)

        by_name = sorted((one, other), key=self._names.__getitem__)
        return by_name if kind.is_mutual else sorted(by_name, key=strongest, reverse=True)

    def _given(self, one: int, other: int) -> tuple[float, float]:
        pair, families = pair_of(one, other), (Family.NET_GIVEN, Family.POT)
        to_other, with_other = (self._tally.total(each, pair, pair + 1) for each in families)
        to_all, with_all = (
            self._tally.total(each, pair_of(one, 0), pair_of(one + 1, 0)) for each in families
        )
        usual = (to_all - to_other) / max(with_all - with_other, 1)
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


def _at(outcome: Outcome, column: Floats, pairs: Ints) -> Floats:
    """The logarithms of those pairs' factors. One who does not stand out has a factor of 1."""
    rows, ends = (outcome.pairs.searchsorted(each) for each in (pairs, pairs + 1))
    factors = np.zeros(len(pairs))
    factors[rows < ends] = column[rows[rows < ends]]
    return factors


def _maybe(log_factors: Floats) -> Floats:
    """The factors of something that is going on only half of the time."""
    mean: Floats = np.logaddexp(log_factors, 0) - log(2)
    return mean


def _log_mean(logarithms: list[Floats]) -> Floats:
    mean: Floats = reduce(np.logaddexp, logarithms) - log(len(logarithms))
    return mean
