from fractions import Fraction
from math import exp

import pytest

from croupier.games.grand_prix.progressive_odds import (
    Funding,
    Progressive,
    house_cost,
    long_run_return,
    losing_fault,
    top_ups,
)

HANDS = 2_598_960
BET = Progressive(1_00, (300_00, 50_00, 40_00, 30_00, 9_00))
FIFTH = Fraction(1, 5)


def percent(part, decimals=4):
    return f"{float(part):.{decimals}%}"


def test_the_fixed_prizes_alone():
    assert BET.fixed_return == BET.return_at(0) == Fraction(1_378_928, HANDS)
    assert percent(BET.fixed_return) == "53.0569%"


@pytest.mark.parametrize(("meter", "returned"), [(10_000, "55.9812%"), (100_000, "82.2994%")])
def test_the_return_at_a_meter(meter, returned):
    assert percent(BET.return_at(100 * meter)) == returned


def test_the_variance_is_that_of_every_hand_at_the_meter():
    hands = {10_000: 4, 1_000: 36, 300: 624, 50: 3_744, 40: 5_108, 30: 10_200, 9: 54_912}
    mean, squares = (Fraction(sum(n * won**k for won, n in hands.items()), HANDS) for k in (1, 2))
    assert BET.variance_at(10_000_00) == squares - mean**2


def test_the_break_even_meter():
    assert round(BET.break_even_meter_cents) == 160_530_53
    assert BET.return_at(BET.break_even_meter_cents) == 1


def test_the_published_return_of_a_stake_of_five():
    bet = Progressive(5_00, (1_500_00, 250_00, 200_00, 150_00, 0))
    assert percent(bet.fixed_return, 2) == "34.04%"


def test_envy_is_paid_for_each_other_players_hand():
    bet = BET._replace(envy_cents=(1_000_00, 300_00), seats=7)
    assert bet.envy_return == Fraction(6 * (4 * 1_000 + 36 * 300), HANDS)
    assert bet._replace(seats=1).envy_return == 0


def test_with_no_contribution_the_meter_stays_at_the_seed():
    assert long_run_return(BET, Funding(100_000_00, Fraction(0))) == BET.return_at(100_000_00)


def test_with_no_seed_players_get_back_just_the_contribution():
    assert long_run_return(BET, Funding(0, FIFTH)) == BET.fixed_return + FIFTH


def test_the_default_funding_costs_a_seed_for_each_royal_and_a_little_for_straight_flushes():
    found = top_ups(1_00, Funding(10_000_00, FIFTH))
    assert 0 < found - Fraction(4 * 10_000, HANDS) < 0.0001
    assert percent(long_run_return(BET, Funding(10_000_00, FIFTH)), 2) == "74.60%"


def test_a_reserve_saves_the_house_what_the_closed_form_says():
    # The reserve at a royal is exponential. Straight flushes add a little to this figure.
    seed, gathered = 10_000, 0.2 * 0.1 * HANDS / 4
    after_royals = 4 / HANDS * (seed - gathered * (1 - exp(-seed / gathered)))
    found = top_ups(1_00, Funding(100 * seed, FIFTH, Fraction(1, 10)))
    assert after_royals < found < after_royals + 0.0001


def test_under_a_low_ceiling_players_are_paid_less_than_the_house_gives_up():
    funding = Funding(10_000_00, FIFTH, ceiling_cents=20_000_00)
    assert long_run_return(BET, funding) == BET.return_at(20_000_00)
    assert house_cost(BET, funding) == pytest.approx(BET.fixed_return + FIFTH, abs=0.0001)


@pytest.mark.parametrize(
    ("funding", "figure"),
    [
        (Funding(10_000_00, Fraction(1, 2)), "104.60%"),
        (Funding(200_000_00, Fraction(0)), "111.54%"),
        (Funding(10_000_00, Fraction(1, 2), ceiling_cents=20_000_00), "103.06%"),
    ],
)
def test_a_losing_setting_is_refused_with_its_figure(funding, figure):
    assert figure in losing_fault(BET, funding)


@pytest.mark.parametrize("contribution", ["0.2", "0.45"])
def test_a_setting_that_the_house_wins_by_is_allowed(contribution):
    assert losing_fault(BET, Funding(10_000_00, Fraction(contribution))) is None
