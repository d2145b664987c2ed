"""How unlikely it is that one player treats another so by chance.

Each test counts hits among chances, and `baseline` says how many an honest player would have.
Honest pairs still differ a little from that, and a style that has seldom been seen is uncertain, so
the honest case has a spread. The evidence is a Bayes factor: how much likelier the hits are if the
rate is far higher than if it is in that spread.
"""

from typing import NamedTuple

import numpy as np

from croupier_auditor.collusion.baseline import Expected, Floats, Test, expectations, sums
from croupier_auditor.collusion.tally import Ints, Tally, reversed_pairs

# The excesses over the honest log odds that are summed over. They lie closest together near 0.
_EXCESSES = np.sinh(np.linspace(-2.4, 4.0, 49)) / 2
_WIDTHS = np.gradient(_EXCESSES)
_ABOVE, _ABOVE_WIDTHS = _EXCESSES[_EXCESSES > 0], _WIDTHS[_EXCESSES > 0]
# A cheat's excess is exponential, with a mean of 1 for half of them and of 4 for the others.
_CHEATS = np.log(_ABOVE_WIDTHS * (np.exp(-_ABOVE) + np.exp(-_ABOVE / 4) / 4) / 2)
# Two who have agreed on something do it about equally. A row gives one player's excess, for each
# excess of the pair: it is log-normal about that, with a deviation of 0.35.
_ALIKE = np.exp(-((np.log(_ABOVE[:, None] / _ABOVE) / 0.35) ** 2) / 2) * _ABOVE_WIDTHS / _ABOVE
_ALIKE /= _ALIKE.sum(axis=1, keepdims=True)
_STYLE_PARTS = np.linspace(0, 0.9, 10)
_LEAST_HITS = 3


class Outcome(NamedTuple):
    """A row for each player towards another, where there were more hits than expected."""

    pairs: Ints
    chances: Floats
    hits: Floats
    expected: Floats
    log_factors: Floats
    # That both players do it, and about equally.
    mutual_log_factors: Floats


class _Weighed(NamedTuple):
    pairs: Ints
    chances: Floats
    hits: Floats
    expected: Floats
    # A column for each excess above 0: the log of how much likelier it makes the hits than honesty.
    curves: Floats


def run(test: Test, tally: Tally, suspects: Ints) -> Outcome:
    """Nobody is compared with `suspects`, so that cheats do not cover for each other."""
    parts = [_weigh(test, each) for each in expectations(test, tally, suspects)]
    pairs, chances, hits, expected, curves = map(np.concatenate, zip(*parts, strict=True))
    tops = curves.max(axis=1, keepdims=True)
    alike = np.log(np.exp(curves - tops) @ _ALIKE.T + 1e-300) + tops
    rows = np.minimum(pairs.searchsorted(back := reversed_pairs(pairs)), len(pairs) - 1)
    both = alike + alike[rows] * (pairs[rows] == back)[:, None]
    return Outcome(pairs, chances, hits, expected, _if_cheating(curves), _if_cheating(both))


def _if_cheating(curves: Floats) -> Floats:
    factors: Floats = np.logaddexp.reduce(curves + _CHEATS, axis=1)
    return factors


def _weigh(test: Test, rows: Expected) -> _Weighed:
    pairs, pair = np.unique(rows.pairs, return_inverse=True)
    seen, expected = sums(pair, rows.hits), sums(pair, due := rows.chances * rows.rates)
    stands_out = (seen >= _LEAST_HITS) & (seen > expected)
    information, variance = (
        (sums(pair, each * due) / expected)[stands_out]
        for each in (rows.information, rows.variances)
    )
    chosen = stands_out[pair]
    pair, seen = (np.cumsum(stands_out) - 1)[pair[chosen]], seen[stands_out]
    chances, rates = rows.chances[chosen], rows.rates[chosen]

    likelihoods = np.array(
        [seen * each - sums(pair, chances * np.log1p(rates * np.expm1(each))) for each in _EXCESSES]
    )
    weights = np.log(_WIDTHS)[:, None] - np.array(
        [_surprise(each, test.style_spread, information, variance) for each in _EXCESSES]
    )
    if_honest = np.logaddexp.reduce(likelihoods + weights) - np.logaddexp.reduce(weights)
    curves = (likelihoods[_EXCESSES > 0] - if_honest).T
    return _Weighed(pairs[stands_out], sums(pair, chances), seen, expected[stands_out], curves)


def _surprise(excess: float, style_spread: float, information: Floats, variance: Floats) -> Floats:
    """Minus the log density of an honest pair's excess, by its likeliest explanation.

    Some of it may be the player's style. That part is not normal: one who made no gift in a
    hundred pots with others may make them more seldom than was thought, but not far more often.
    """
    style = excess * _STYLE_PARTS[:, None]
    of_style = information * (np.expm1(style) - style) + style**2 / (2 * style_spread**2)
    least: Floats = (of_style + (excess - style) ** 2 / (2 * variance)).min(axis=0)
    return least
