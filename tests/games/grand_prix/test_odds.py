import random
from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import sqrt

import pytest

from croupier.cards.card import DECK, parse_cards
from croupier.cards.ranking import rank
from croupier.games.grand_prix.best_play import best_play, first_ride_hands
from croupier.games.grand_prix.odds import (
    five_card_bonus_odds,
    odds,
    odds_at,
    three_card_bonus_odds,
)
from croupier.games.grand_prix.pay_table import (
    HANDS_BY_LINE,
    HANDS_BY_THREE_CARD_LINE,
    STANDARD_PAYS,
    line_of,
    three_card_line,
)
from croupier.v1.grand_prix_pb2 import FiveCardBonus
from tests.games.grand_prix.driver import (
    BETWEEN_HANDS_MS,
    FIVE_CARD_BONUS,
    GrandPrixDriver,
    settings,
)


def test_the_standard_pay_table_has_its_published_figures():
    best = odds(STANDARD_PAYS)
    assert best.house_edge == Fraction(37_963, 1_082_900)
    assert first_ride_hands(best) == 1608
    returns = [f"{float(part):.2%}" for part in best.returns_to_player.values()]
    assert returns == ["96.49%", "97.14%", "98.83%"]


def test_the_other_published_edges():
    assert f"{float(odds((500, 100, 25, 15, 10, 5, 3, 2, 1)).house_edge):.4%}" == "3.4262%"
    assert f"{float(three_card_bonus_odds((50, 40, 30, 6, 3, 1)).house_edge):.3%}" == "7.095%"
    five_card = five_card_bonus_odds(FiveCardBonus(**FIVE_CARD_BONUS))
    assert f"{float(five_card.house_edge):.2%}" == "25.53%"


def test_counting_every_deal_gives_the_known_frequencies():
    counted = Counter()
    for ending, deals in odds(STANDARD_PAYS).endings.items():
        counted[ending.line] += deals
    # Five cards can arrive as three, one and one in 20 ways.
    assert counted == {line: 20 * hands for line, hands in HANDS_BY_LINE.items()}
    known = [4, 36, 624, 3744, 5108, 10_200, 54_912, 123_552, 422_400, 1_978_380]
    assert list(HANDS_BY_LINE.values()) == known
    own_lines = Counter(three_card_line(bytes(cards)) for cards in combinations(DECK, 3))
    assert own_lines == HANDS_BY_THREE_CARD_LINE


@pytest.mark.parametrize(
    ("cards", "rides"),
    [
        ("Ts Td 2c", True),
        ("9s 9d Ac", False),
        ("3s 4s 5s", True),
        ("2s 3s 4s", False),
        ("7s 8s Ts", True),
        ("6s 7s 9s", False),
        ("7s Ts Js", True),
        ("2s 5s 9s Ks", True),
        ("7s 8d 9c Th", True),
        ("5s 6d 7c 8h", False),
        ("9s 9d Ac Kh", False),
    ],
)
def test_best_play_is_the_known_strategy(cards, rides):
    assert odds_at(settings(), 1000).rides(parse_cards(cards)) == rides


@pytest.mark.parametrize("cap_cents", [0, 12_000])
def test_best_play_agrees_with_trying_every_card(cap_cents):
    table = settings(payout_cap={"amount_cents": cap_cents})
    chance = random.Random(1)
    hands = [bytes(chance.sample(pool, 3)) for pool in [DECK, DECK[20::4]] * 10]
    for own in hands:
        worth_of_first = [0, 0]
        for four in (own + bytes([card]) for card in DECK if card not in own):
            worth = _worth_by_bets_in_play(four, cap_cents or 10**9)
            for first in (False, True):
                withdrawn, ridden = worth[1 + first], worth[2 + first]
                assert odds_at(table, 1000).rides(four, first) == (ridden > withdrawn)
                worth_of_first[first] += max(withdrawn, ridden)
        assert odds_at(table, 1000).rides(own) == (worth_of_first[1] > worth_of_first[0])


def _worth_by_bets_in_play(four, cap_cents):
    lines = [line_of(rank(four + bytes([card]))) for card in DECK if card not in four]
    pays = [(*STANDARD_PAYS, -1)[line] for line in lines]
    return {bets: sum(min(bets * 1000 * pay, cap_cents) for pay in pays) for bets in (1, 2, 3)}


def test_a_cap_costs_the_player_only_where_it_can_be_reached():
    assert odds(STANDARD_PAYS, 1000, 3_000_000) == odds(STANDARD_PAYS)
    # Every royal flush rides three bets, so it alone loses by this cap: 500 base bets each.
    extra = odds(STANDARD_PAYS, 1000, 2_500_000).house_edge - odds(STANDARD_PAYS).house_edge
    assert extra == Fraction(4 * 500, 2_598_960)


def test_best_play_is_put_in_a_few_words():
    play = best_play(odds(STANDARD_PAYS))
    assert [advice.partition(" (")[0] for advice in play.first] == [
        "three of a kind",
        "a pair of tens or better",
        "suited cards of a royal flush",
        "suited cards that fit three straights",
        "suited cards that fit two straights, with one or more of T, J, Q, K, A",
        "suited cards that fit one straight, with two or more of T, J, Q, K, A",
    ]
    assert play.second_after_ride == play.second_after_withdrawal


@pytest.mark.parametrize(
    ("rounds", "rules"),
    [
        # A low cap takes out the rare large wins, and so narrows the band.
        (8_000, {"payout_cap": {"amount_cents": 10_000}, "max_bet_cents": 1000}),
        pytest.param(500_000, {}, marks=pytest.mark.long),
    ],
)
def test_a_seeded_run_of_the_table_lands_in_its_confidence_band(rounds, rules):
    driver = GrandPrixDriver(stack_cents=10**9, seed=2, **rules)
    (player,), table = driver.players, driver.table
    first_rides = 0
    for _ in range(rounds):
        driver.bet(player)
        first = odds_at(table.settings, 1000).rides(driver.cards(player))
        driver.choose(player, 1, first)
        four = driver.cards(player) + table.hand.board
        driver.choose(player, 2, odds_at(table.settings, 1000).rides(four, first))
        first_rides += first
        driver.history.clear()
        driver.wait(BETWEEN_HANDS_MS)
    spread = odds_at(table.settings, 1000).spread
    mean_cents, variance = 1000 * spread.mean, 1000**2 * spread.variance
    net_cents = table.sittings[player].stack_cents - 10**9
    assert abs(net_cents - rounds * mean_cents) < 3 * sqrt(rounds * variance)
    cap_cents = table.settings.grand_prix.payout_cap.amount_cents
    chance = first_ride_hands(odds(STANDARD_PAYS, 1000, cap_cents)) / 22_100
    assert abs(first_rides - rounds * chance) < 3 * sqrt(rounds * chance * (1 - chance))
