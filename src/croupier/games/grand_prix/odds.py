"""Exact odds and best play, for any pay table.

A bet rides only when that gains something. Where riding and withdrawing are worth the same, the
house edge is the same too, and withdrawing risks less.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import sqrt
from operator import mul
from typing import NamedTuple, TypeVar

from croupier.games.grand_prix.bets import BETS
from croupier.games.grand_prix.draws import Holding, Outs, four_card_outs, holding_of, starts
from croupier.games.grand_prix.pay_table import (
    HANDS_BY_LINE,
    HANDS_BY_THREE_CARD_LINE,
    Line,
    ThreeCardLine,
)
from croupier.games.grand_prix.payouts import five_card_bonus_net, net_at_odds
from croupier.v1.grand_prix_pb2 import FiveCardBonus
from croupier.v1.table_pb2 import TableSettings

_Case = TypeVar("_Case")


class Ending(NamedTuple):
    own_line: ThreeCardLine
    bets_in_play: int
    line: Line


class Spread(NamedTuple):
    """The mean and variance of what a player nets."""

    mean: Fraction
    variance: Fraction

    @property
    def house_edge(self) -> Fraction:
        return -self.mean

    @property
    def standard_deviation(self) -> float:
        return sqrt(self.variance)


@dataclass(frozen=True, slots=True)
class Odds:
    """The three bets with best play. Figures are per base bet, which is one of the three."""

    first_rides_on: frozenset[Holding]
    # Under a cap the second choice can depend on the first: after a withdrawal, and after a ride.
    second_rides_on: tuple[frozenset[Outs], frozenset[Outs]]
    endings: Mapping[Ending, int]  # of the 22,100 × 49 × 48 deals
    spread: Spread
    average_bets_in_play: Fraction

    @property
    def house_edge(self) -> Fraction:
        return self.spread.house_edge

    @property
    def variance(self) -> Fraction:
        return self.spread.variance

    @property
    def returns_to_player(self) -> dict[str, Fraction]:
        """One less the average loss over each of the denominators in use."""
        return {
            "per_base_bet": 1 - self.house_edge,
            "per_amount_left_in_play": 1 - self.house_edge / self.average_bets_in_play,
            "per_three_bets_placed": 1 - self.house_edge / BETS,
        }

    def rides(self, cards: bytes, first_rides: bool = False) -> bool:
        """Best play: three cards decide bet 1, and with the first common card, bet 2."""
        if len(cards) == 3:
            return holding_of(cards) in self.first_rides_on
        return four_card_outs()[holding_of(cards)] in self.second_rides_on[first_rides]


def odds(pays: tuple[int, ...], bet_cents: int = 1, cap_cents: int = 0) -> Odds:
    """The odds of a pay table, for a bet of this size. The size matters only under a payout cap."""
    if 0 < cap_cents < BETS * bet_cents * max(pays):
        return _solve(pays, bet_cents, cap_cents)
    return _solve(pays, 1, 0)


def odds_at(settings: TableSettings, bet_cents: int) -> Odds:
    rules = settings.grand_prix
    return odds(tuple(rules.pays[:]), bet_cents, rules.payout_cap.amount_cents)


@lru_cache(maxsize=256)
def _solve(pays: tuple[int, ...], bet_cents: int, cap_cents: int) -> Odds:
    nets = {
        bets: [_bets_net(pays, line, bets * bet_cents, cap_cents) for line in Line]
        for bets in range(1, BETS + 1)
    }
    every_outs = set(four_card_outs().values())
    worth = {bets: {o: sum(map(mul, o, nets[bets])) for o in every_outs} for bets in nets}
    after_withdrawal, after_ride = (
        frozenset(o for o in every_outs if worth[bets + 1][o] > worth[bets][o]) for bets in (1, 2)
    )
    gain = {o: max(worth[2][o], worth[3][o]) - max(worth[1][o], worth[2][o]) for o in every_outs}
    first = frozenset(
        holding
        for holding, start in starts().items()
        if sum([gain[outs] * cards for outs, cards in start.draws.items()]) > 0
    )
    endings = _endings(first, (after_withdrawal, after_ride))
    return Odds(
        first,
        (after_withdrawal, after_ride),
        endings,
        _spread(endings, lambda ending: nets[ending.bets_in_play][ending.line], bet_cents),
        _spread(endings, lambda ending: ending.bets_in_play).mean,
    )


def _bets_net(pays: tuple[int, ...], line: Line, stake_cents: int, cap_cents: int) -> int:
    net_cents = net_at_odds(pays, line, stake_cents)
    return min(net_cents, cap_cents) if cap_cents else net_cents


def _endings(
    first: frozenset[Holding], second: tuple[frozenset[Outs], frozenset[Outs]]
) -> Counter[Ending]:
    before_last_card: Counter[tuple[ThreeCardLine, int, Outs]] = Counter()
    for holding, start in starts().items():
        first_rides = holding in first
        for outs, cards in start.draws.items():
            bets = 1 + first_rides + (outs in second[first_rides])
            before_last_card[start.own_line, bets, outs] += start.hands * cards
    endings: Counter[Ending] = Counter()
    for (own_line, bets, outs), deals in before_last_card.items():
        for line in Line:
            endings[Ending(own_line, bets, line)] += deals * outs[line]
    return +endings


def _spread(cases: Mapping[_Case, int], net: Callable[[_Case], int], unit: int = 1) -> Spread:
    total = sum(cases.values())
    mean = Fraction(sum(net(case) * ways for case, ways in cases.items()), total * unit)
    square = Fraction(sum(net(case) ** 2 * ways for case, ways in cases.items()), total * unit**2)
    return Spread(mean, square - mean**2)


def five_card_bonus_odds(bonus: FiveCardBonus) -> Spread:
    """What the five-card bonus nets, for each unit of its stake."""
    return _spread(HANDS_BY_LINE, lambda line: five_card_bonus_net(bonus, line), bonus.stake_cents)


def three_card_bonus_odds(pays: tuple[int, ...]) -> Spread:
    """What the three-card bonus nets, for each unit that is bet."""
    return _spread(HANDS_BY_THREE_CARD_LINE, lambda line: net_at_odds(pays, line, 1))
