"""What the progressive bet returns: at one meter, and in the long run.

Returns are parts of the stake. They are for a player whose prize nobody shares, since two prizes
from the meter in one round are too rare to show in any figure.
"""

from fractions import Fraction
from functools import lru_cache
from math import log
from random import Random
from typing import NamedTuple

from croupier.games.grand_prix.pay_table import HANDS_BY_LINE, Line

STRAIGHT_FLUSH_SHARE = Fraction(1, 10)
FIXED_LINES = tuple(Line)[Line.FOUR_OF_A_KIND : Line.TWO_PAIR]

_CHANCE = {line: Fraction(n, sum(HANDS_BY_LINE.values())) for line, n in HANDS_BY_LINE.items()}
_ROYAL, _STRAIGHT_FLUSH = _CHANCE[Line.ROYAL_FLUSH], _CHANCE[Line.STRAIGHT_FLUSH]
# The part of the meter that one bet wins, on average.
_METER_WON = _ROYAL + _STRAIGHT_FLUSH * STRAIGHT_FLUSH_SHARE
_CYCLES = 10_000


class Progressive(NamedTuple):
    stake_cents: int
    # For each of `FIXED_LINES`.
    prizes_cents: tuple[int, ...]
    # What each other player with the bet gets for a royal flush, and for a straight flush.
    envy_cents: tuple[int, int] = (0, 0)
    # How many make the bet in each round. Only the envy prizes depend on it.
    seats: int = 1

    @property
    def fixed_return(self) -> Fraction:
        prizes = zip(FIXED_LINES, self.prizes_cents, strict=False)
        return Fraction(sum(_CHANCE[line] * cents for line, cents in prizes), self.stake_cents)

    @property
    def envy_return(self) -> Fraction:
        for_royal, for_straight_flush = self.envy_cents
        from_one = _ROYAL * for_royal + _STRAIGHT_FLUSH * for_straight_flush
        return (self.seats - 1) * from_one / self.stake_cents

    def return_at(self, meter_cents: int) -> Fraction:
        return self.fixed_return + self.envy_return + _METER_WON * meter_cents / self.stake_cents

    def variance_at(self, meter_cents: int) -> Fraction:
        """Of the return at one meter. It counts each prize as if no other came with it."""
        others, (for_royal, for_straight_flush) = self.seats - 1, self.envy_cents
        prizes: tuple[tuple[Fraction, Fraction | int], ...] = (
            (_ROYAL, meter_cents),
            (_STRAIGHT_FLUSH, meter_cents * STRAIGHT_FLUSH_SHARE),
            (others * _ROYAL, for_royal),
            (others * _STRAIGHT_FLUSH, for_straight_flush),
            *zip((_CHANCE[line] for line in FIXED_LINES), self.prizes_cents, strict=False),
        )
        squares = Fraction(sum(chance * cents**2 for chance, cents in prizes), self.stake_cents**2)
        return squares - self.return_at(meter_cents) ** 2

    @property
    def break_even_meter_cents(self) -> Fraction:
        return max(Fraction(0), (1 - self.return_at(0)) * self.stake_cents / _METER_WON)


class Funding(NamedTuple):
    seed_cents: int
    # The part of each stake that goes to the pool, and the part of that which goes to the reserve.
    contribution: Fraction
    reserve_share: Fraction = Fraction(0)
    # 0 for none.
    ceiling_cents: int = 0


def house_cost(bet: Progressive, funding: Funding) -> Fraction:
    """What the house gives up in the long run: its own prizes, the contribution and its top-ups."""
    return bet.return_at(0) + funding.contribution + top_ups(bet.stake_cents, funding)


def long_run_return(bet: Progressive, funding: Funding) -> Fraction:
    """What players are paid in the long run.

    That is all that the house gives up, unless the ceiling is so low that the overflow grows for
    ever. The meter then stays at the ceiling.
    """
    cost = house_cost(bet, funding)
    return min(cost, bet.return_at(funding.ceiling_cents)) if funding.ceiling_cents else cost


def losing_fault(bet: Progressive, funding: Funding) -> str | None:
    """Why no table may offer this bet with this pool."""
    # A top-up is never more than the prize at the seed, which settles most cases at once.
    if bet.return_at(funding.seed_cents) + funding.contribution <= 1:
        return None
    cost = house_cost(bet, funding)
    if cost <= 1:
        return None
    return f"makes the house lose: the progressive bet returns {float(cost):.2%} in the long run"


@lru_cache(maxsize=256)
def top_ups(stake_cents: int, funding: Funding) -> Fraction:
    """What the house adds to bring the meter back to the seed, as a part of all stakes.

    This has no closed form, since a top-up depends on the reserve, the overflow and every prize
    since the last royal. So the pool is followed through a fixed sample of cycles, each of which
    ends in a royal. The result is the same every time, and good to about 0.02% of the stake.
    """
    seed, ceiling = funding.seed_cents, funding.ceiling_cents or float("inf")
    each_bet = float(funding.contribution * stake_cents)
    to_meter, kept = each_bet * float(1 - funding.reserve_share), float(1 - STRAIGHT_FLUSH_SHARE)
    random, between_royals, between_flushes = (
        Random(0),
        1 / float(_ROYAL),
        1 / float(_STRAIGHT_FLUSH),
    )
    # The cycles' lengths are spread evenly over their distribution, and then put in random order.
    lengths = [-between_royals * log((n + 0.5) / _CYCLES) for n in range(_CYCLES)]
    lengths.sort(key=lambda _: random.random())
    meter, hidden = float(seed), 0.0
    after_royals = after_flushes = flushes = 0.0
    for bets_left in lengths:
        while bets_left:
            bets = min(bets_left, -between_flushes * log(1 - random.random()))
            bets_left -= bets
            grown = min(ceiling, meter + bets * to_meter)
            hidden += bets * each_bet - (grown - meter)
            if bets_left:
                meter, flushes = grown * kept, flushes + 1
                after_flushes += max(0, seed - meter)
            else:
                meter = min(ceiling, hidden)
                hidden -= meter
                after_royals += max(0, seed - meter)
            meter = max(meter, seed)
    each_royal, each_flush = (
        Fraction(round(100 * total / count), 100)
        for total, count in ((after_royals, _CYCLES), (after_flushes, flushes))
    )
    return (_ROYAL * each_royal + _STRAIGHT_FLUSH * each_flush) / stake_cents
