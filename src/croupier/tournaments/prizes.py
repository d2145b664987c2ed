"""Sharing money out: the prizes of a field, deals, bounties and a cancelled event's pool.

Every share is rounded down, and the spare cents go one each from the first. So list the places from
first down, and the stacks from the largest.
"""

from collections.abc import Callable, Sequence
from math import prod

from croupier.v1.tournament_pb2 import TournamentSettings

# The work doubles with each player.
MAX_ICM_PLAYERS = 12

# The default table of a field up to each size. Larger ones go by `_default_weights`.
_SMALL_FIELDS = ((4, [100]), (6, [65, 35]), (23, [50, 30, 20]))
_PAID_PERCENT = 15
_PRECISION = 10**9

# From stacks and the unpaid prizes to each stack's share.
Formula = Callable[[Sequence[int], Sequence[int]], list[int]]


def share(cents: int, weights: Sequence[int]) -> list[int]:
    """Shares an amount in proportion to the weights. One of zero gets nothing."""
    total = sum(weights)
    shares = [cents * weight // total for weight in weights]
    # Each share lost less than a cent, so there are fewer spare cents than shares above zero.
    for at in [at for at, weight in enumerate(weights) if weight][: cents - sum(shares)]:
        shares[at] += 1
    return shares


def paid_places(settings: TournamentSettings, entries: int) -> int:
    if own := _own_weights(settings, entries):
        return len(own)
    small = next((weights for most, weights in _SMALL_FIELDS if entries <= most), None)
    return len(small) if small else (entries * _PAID_PERCENT + 50) // 100


def prizes_cents(settings: TournamentSettings, entries: int, pool_cents: int) -> list[int]:
    weights = _own_weights(settings, entries) or _default_weights(paid_places(settings, entries))
    return share(pool_cents, weights)


def by_icm(stacks: Sequence[int], prizes: Sequence[int]) -> list[int]:
    """What each stack can expect, if its chance of the next place is its part of the chips left.

    The sums are exact. Every chance is a whole number over one denominator, the product of all the
    totals that can be left, since no order of finishing divides by the same total twice.
    """
    everyone = (1 << len(stacks)) - 1
    chips_of = [0] * (everyone + 1)
    for group in range(1, everyone + 1):
        chips_of[group] = chips_of[group & (group - 1)] + stacks[(group & -group).bit_length() - 1]
    # By the set of players who are left, as bits: the chance that the others took the top places.
    chance = [0] * everyone + [prod(set(chips_of[1:]))]
    worth = [0] * len(stacks)
    for left in range(everyone, 0, -1):
        if (place := len(stacks) - left.bit_count()) < len(prizes):
            for_each_chip = chance[left] // chips_of[left]
            for player, chips in enumerate(stacks):
                if left >> player & 1:
                    chance[left ^ 1 << player] += for_each_chip * chips
                    worth[player] += for_each_chip * (chips * prizes[place])
    cents = sum(prizes[: len(stacks)])
    return share(cents, worth) if cents else worth


def by_chips(stacks: Sequence[int], prizes: Sequence[int]) -> list[int]:
    """The lowest unpaid prize each and the rest by stack, with nobody above first prize."""
    unpaid = [*prizes, *[0] * len(stacks)][: len(stacks)]
    most, least = unpaid[0], unpaid[-1]
    rest_cents, chips = sum(unpaid) - least * len(stacks), sum(stacks)
    capped = 0
    while capped < len(stacks) and rest_cents * stacks[capped] >= (most - least) * chips:
        rest_cents, chips = rest_cents - (most - least), chips - stacks[capped]
        capped += 1
    others = share(rest_cents, stacks[capped:]) if capped < len(stacks) else []
    return [most] * capped + [least + cents for cents in others]


def half_by_stack(stacks: Sequence[int], cents: int) -> list[int]:
    """Half of the amount equally, and half by stack."""
    total = sum(stacks)
    return share(cents, [total + chips * len(stacks) for chips in stacks])


def _own_weights(settings: TournamentSettings, entries: int) -> Sequence[int]:
    reached = [table for table in settings.payouts if table.from_entries <= entries]
    return reached[-1].basis_points if reached else ()


def _default_weights(places: int) -> list[int]:
    """15% of the pool is shared equally, and the rest in proportion to one over the place."""
    if places <= len(_SMALL_FIELDS):
        return _SMALL_FIELDS[places - 1][1]
    falling = [_PRECISION // place for place in range(1, places + 1)]
    total = sum(falling)
    return [85 * places * weight + 15 * total for weight in falling]
