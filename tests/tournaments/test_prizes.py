import random
from fractions import Fraction
from itertools import permutations

import pytest
from pokerkit import calculate_icm

from croupier.tournaments import prizes
from tests.tournaments.room import payouts, settings_of


def test_prizes_are_rounded_down_and_spare_cents_go_from_first_place():
    settings = settings_of(payouts=payouts(50, 30, 20))
    assert prizes.prizes_cents(settings, 9, 81_36) == [40_69, 24_40, 16_27]


@pytest.mark.parametrize("entries", [*range(2, 60), 100, 999, 10_000])
def test_the_default_table_pays_about_fifteen_percent_and_more_than_the_buy_in(entries):
    table = prizes.prizes_cents(settings_of(), entries, entries * 10_01)
    assert sum(table) == entries * 10_01
    assert table == sorted(table, reverse=True) and table[-1] > 10_01
    assert entries < 17 or abs(len(table) - 0.15 * entries) <= 0.5


def test_deals_by_icm_and_by_chips():
    stacks, table = [5_000, 3_000, 2_000], [500_00, 300_00, 200_00]
    assert prizes.by_icm(stacks, table) == [383_93, 327_50, 288_57]
    assert prizes.by_chips(stacks, table) == [400_00, 320_00, 280_00]


def test_nobody_gets_more_than_first_prize_by_chips():
    assert prizes.by_chips([9_000, 750, 250], [500_00, 300_00, 200_00]) == [500_00, 275_00, 225_00]


def test_roll_forward_before_the_money():
    assert prizes.half_by_stack([37_500, *[2_500] * 93, *[5_000] * 6], 9_000_00)[0] == 607_50


@pytest.mark.parametrize("seed", range(30))
def test_icm_is_that_of_every_order_of_finishing_and_pokerkits(seed):
    rng = random.Random(seed)
    stacks = sorted(rng.choice([1, 500, rng.randint(1, 10**7)]) for _ in range(2 + seed % 5))[::-1]
    table = sorted(rng.randint(1, 10**8) for _ in range(rng.randint(1, len(stacks))))[::-1]
    exact = [Fraction(0)] * len(stacks)
    for order in permutations(range(len(stacks))):
        chance = Fraction(1)
        for at, player in enumerate(order):
            chance *= Fraction(stacks[player], sum(stacks[each] for each in order[at:]))
        for player, cents in zip(order, table, strict=False):
            exact[player] += chance * cents

    shares, by_chips = prizes.by_icm(stacks, table), prizes.by_chips(stacks, table)

    assert sum(shares) == sum(by_chips) == sum(table) and max(by_chips) <= table[0]
    assert all(0 <= ours - int(due) <= 1 for ours, due in zip(shares, exact, strict=True))
    assert shares == pytest.approx(calculate_icm(table, stacks), abs=1.01)
