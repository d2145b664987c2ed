"""How unlikely it is that one player treats another so by chance.

Each test counts hits among chances. What an honest player would do is worked out in log odds:

    the floor's rate in that spot + the player's style + how everyone else treats the other

All three come from play that is not this pair's. Honest pairs still differ a little from that, and
a style that has seldom been seen is uncertain, so the honest case has a spread. The evidence is a
Bayes factor: how much likelier the hits are if the rate is far higher than if it is in that spread.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from croupier_auditor.collusion.cells import SPOT_BITS, Family
from croupier_auditor.collusion.tally import Counts, Ints, players_of

Floats = NDArray[np.float64]

# The usual rate counts for this many chances beside the floor's own, and a player's style in all
# spots for this many beside their own in one.
_USUAL_CHANCES, _STYLE_CHANCES = 30, 12
# Standard deviations, in log odds: of a floor from the usual rate, and of how a player is treated.
_FLOOR_SPREAD, _TREATMENT_SPREAD = 0.5, 0.3
# A cheat's excess, in log odds, has an exponential distribution with this mean.
_CHEATS_EXCESS = 4.0
# The excesses that are summed over. They lie closest together near 0.
_EXCESSES = np.sinh(np.linspace(-2.4, 4.0, 49)) / 2
_WIDTHS = np.gradient(_EXCESSES)
_STYLE_PARTS = np.linspace(0, 0.9, 10)
_LEAST_HITS = 3
# A pair with a log factor of this much is left out of what others are compared with.
_UNUSUAL = 4.0


class Test(NamedTuple):
    name: str
    family: Family
    mark: int
    # By spot: how often real players hit, or 0 where the test does not apply.
    usual: Callable[[int], float]
    # Standard deviations, in log odds: of honest players' styles, and of honest pairs beyond that.
    style_spread: float
    pair_spread: float


class Outcome(NamedTuple):
    """A row for each player towards another, where there were more hits than expected."""

    pairs: Ints
    chances: Floats
    hits: Floats
    expected: Floats
    log_factors: Floats


class _Rows(NamedTuple):
    """A row is one spot of one player towards another. All but the last group the rows."""

    player: Ints
    other: Ints
    spot: Ints
    pair: Ints
    player_in_spot: Ints
    both_ways_in_spot: Ints
    usual: Floats


class _Honest(NamedTuple):
    """By row: the rate if the pair is honest, and how well its log odds are known."""

    rates: Floats
    # The Fisher information in the player's other pairs, about their style.
    information: Floats
    # From all but their style.
    variances: Floats


def run(test: Test, counts: Counts) -> Outcome:
    usual = np.array([test.usual(spot) for spot in range(1 << SPOT_BITS)])
    applies = usual[counts.spots] > 0
    pairs, spots, marks, amounts = (column[applies] for column in counts)
    keys, row = np.unique(pairs << SPOT_BITS | spots, return_inverse=True)
    chances, hits = _sums(row, amounts), _sums(row, amounts * (marks & test.mark > 0))
    pairs, spots = keys >> SPOT_BITS, keys & (1 << SPOT_BITS) - 1
    distinct, pair = np.unique(pairs, return_inverse=True)
    player, other = players_of(pairs)
    both_ways = _groups(np.minimum(player, other), np.maximum(player, other), spots)
    rows = _Rows(player, other, spots, pair, _groups(player, spots), both_ways, usual[spots])

    expected, factors = _weigh(test, pair, chances, hits, _honest(test, rows, chances, hits))
    if not (is_usual := (factors < _UNUSUAL)[pair]).all():
        # Once more without those who stand out, so that cheats do not cover for each other.
        honest = _honest(test, rows, chances * is_usual, hits * is_usual)
        expected, factors = _weigh(test, pair, chances, hits, honest)
    columns = _sums(pair, chances), _sums(pair, hits), expected, factors
    return Outcome(distinct[factors != 0], *(column[factors != 0] for column in columns))


def _honest(test: Test, rows: _Rows, chances: Floats, hits: Floats) -> _Honest:
    floor_chances = _elsewhere(chances, rows.spot, rows.both_ways_in_spot)
    floor_hits = _elsewhere(hits, rows.spot, rows.both_ways_in_spot)
    rates = (floor_hits + _USUAL_CHANCES * rows.usual) / (floor_chances + _USUAL_CHANCES)
    floor_variance = 1 / (floor_chances * rates * (1 - rates) + _FLOOR_SPREAD**-2)

    style = _odds_ratio(rates, chances, hits, rows.player, rows.pair, test.style_spread)
    styled = _shifted(rates, style)
    information = _elsewhere(chances * styled * (1 - styled), rows.player, rows.pair)
    own = rows.player_in_spot
    own_chances, own_hits = (_sums(own, each)[own] - each for each in (chances, hits))
    # A rare hit needs more chances before a player's own rate in one spot means anything.
    weight = _STYLE_CHANCES / (4 * styled * (1 - styled))
    rates = (own_hits + weight * styled) / (own_chances + weight)

    treatment = _odds_ratio(rates, chances, hits, rows.other, rows.pair, _TREATMENT_SPREAD)
    rates = _shifted(rates, treatment)
    known = _elsewhere(chances * rates * (1 - rates), rows.other, rows.pair)
    treatment_variance = 1 / (known + _TREATMENT_SPREAD**-2)
    # An error in the floor's rate does no harm in a spot where the player's own is known.
    floor_variance *= _STYLE_CHANCES / (own_chances + _STYLE_CHANCES)
    return _Honest(rates, information, test.pair_spread**2 + floor_variance + treatment_variance)


def _odds_ratio(
    rates: Floats, chances: Floats, hits: Floats, person: Ints, pair: Ints, spread: float
) -> Floats:
    """By how much a person's other pairs beat those rates.

    This is the Mantel-Haenszel estimate, drawn towards 1 while there is little to go by.
    """
    above = _elsewhere(hits * (1 - rates), person, pair)
    below = _elsewhere((chances - hits) * rates, person, pair)
    return (above + spread**-2) / (below + spread**-2)


def _weigh(
    test: Test, pair: Ints, chances: Floats, hits: Floats, honest: _Honest
) -> tuple[Floats, Floats]:
    """By pair: the hits expected, and the log of the Bayes factor, or 0 if nothing is odd."""
    seen, expected = _sums(pair, hits), _sums(pair, due := chances * honest.rates)
    stands_out = (seen >= _LEAST_HITS) & (seen > expected)
    information, variance = (
        (_sums(pair, each * due) / expected)[stands_out]
        for each in (honest.information, honest.variances)
    )
    chosen = stands_out[pair]
    pair, seen = (np.cumsum(stands_out) - 1)[pair[chosen]], seen[stands_out]
    chances, rates = chances[chosen], honest.rates[chosen]

    if_honest = if_cheating = all_weights = np.full(len(seen), -np.inf)
    for excess, width in zip(_EXCESSES, _WIDTHS, strict=True):
        likelihood = seen * excess - _sums(pair, chances * np.log1p(rates * np.expm1(excess)))
        weight = np.log(width) - _surprise(excess, test.style_spread, information, variance)
        if_honest = np.logaddexp(if_honest, likelihood + weight)
        all_weights = np.logaddexp(all_weights, weight)
        if excess > 0:
            weight = np.log(width / _CHEATS_EXCESS) - excess / _CHEATS_EXCESS
            if_cheating = np.logaddexp(if_cheating, likelihood + weight)
    factors = np.zeros(len(expected))
    factors[stands_out] = if_cheating - (if_honest - all_weights)
    return expected, factors


def _surprise(excess: float, style_spread: float, information: Floats, variance: Floats) -> Floats:
    """Minus the log density of an honest pair's excess, by its likeliest explanation.

    Some of it may be the player's style. That part is not normal: one who made no gift in a
    hundred pots with others may make them more seldom than was thought, but not far more often.
    """
    style = excess * _STYLE_PARTS[:, None]
    of_style = information * (np.expm1(style) - style) + style**2 / (2 * style_spread**2)
    least: Floats = (of_style + (excess - style) ** 2 / (2 * variance)).min(axis=0)
    return least


def _shifted(rates: Floats, odds_ratio: Floats) -> Floats:
    return rates * odds_ratio / (1 + rates * (odds_ratio - 1))


def _elsewhere(amounts: Floats, whole: Ints, part: Ints) -> Floats:
    """For each row, the sum over its whole, less that over its part."""
    return np.maximum(_sums(whole, amounts)[whole] - _sums(part, amounts)[part], 0)


def _sums(groups: Ints, amounts: Floats | Ints) -> Floats:
    return np.bincount(groups, amounts).astype(np.float64)


def _groups(first: Ints, *more: Ints) -> Ints:
    """Numbers the rows from 0, the same for those that agree in every column."""
    for column in more:
        first = first * (column.max(initial=0) + 1) + column
    return np.unique(first, return_inverse=True)[1]
