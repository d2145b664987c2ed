import pytest

from croupier.cards.card import parse_cards
from croupier.games.grand_prix.payouts import showdown_fault
from tests.games.grand_prix.driver import FIVE_CARD_BONUS, THREE_CARD_BONUS, GrandPrixDriver

FLUSH_STRAIGHT_NOTHING = "2s 4s Ks  7d 8c Jh  2c 3d 5h  Ad 9s Ts"


def nets(showdown):
    return [result.net_cents for result in showdown.results]


@pytest.mark.parametrize(
    ("deck", "odds"),
    [
        ("As Ks Qs  2c Js Ts", 1000),
        ("As 2s 3s  2c 4s 5s", 200),
        ("7s 7d 7c  2c 7h 5s", 50),
        ("7s 7d 7c  2c 5h 5s", 11),
        ("As 9s 3s  2c 4s 5s", 8),
        ("Ad 2s 3s  2c 4s 5s", 5),
        ("2s 2d 2h  2c 9h 5s", 3),
        ("2s 2d 3h  2c 3d 5s", 2),
        ("2s 3d 4h  2c Td Ts", 1),
        ("9s 9d Ah  2c Kd Qs", -1),
        ("Qs Kd Ah  2c 2d 3s", -1),
    ],
)
def test_each_hand_is_paid_its_odds(deck, odds):
    assert nets(GrandPrixDriver(deck=deck).play()) == [3000 * odds]


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("second", [False, True])
def test_only_bets_left_in_play_win_or_lose(first, second):
    showdown = GrandPrixDriver(3, FLUSH_STRAIGHT_NOTHING).play([1000] * 3, rides=(first, second))
    assert nets(showdown) == [odds * 1000 * (1 + first + second) for odds in (8, 5, -1)]


@pytest.mark.parametrize(
    ("deck", "returned", "net_cents"),
    [
        ("As Ks Qs  2c Js Ts", False, 1_999_900),
        ("2s 2d 2h  2c 9h 5s", False, 400),
        ("2s 2d 2h  2c 9h 5s", True, 500),
        ("2s 2d 3h  2c 3d 5s", True, -100),
    ],
)
def test_the_five_card_bonus_pays_its_prize(deck, returned, net_cents):
    driver = GrandPrixDriver(
        deck=deck, five_card_bonus=FIVE_CARD_BONUS | {"stake_returned": returned}
    )
    showdown = driver.play(rides=(False, False), five_card_bonus_cents=100)
    (player,) = showdown.grand_prix.players
    assert player.five_card_bonus_net_cents == net_cents
    assert nets(showdown) == [player.bets_net_cents + net_cents]


@pytest.mark.parametrize(
    ("cards", "odds"),
    [
        ("As Ks Qs", 50),
        ("As 2s 3s", 40),
        ("4s 4d 4h", 30),
        ("As Kd Qs", 6),
        ("Ks As 2s", 3),
        ("2s 2d Ah", 1),
        ("Ks Ad 2s", -1),
    ],
)
def test_the_three_card_bonus_pays_on_the_players_own_cards(cards, odds):
    driver = GrandPrixDriver(deck=f"{cards} 9c 8c 8d", three_card_bonus=THREE_CARD_BONUS)
    (player,) = driver.play(three_card_bonus_cents=200).grand_prix.players
    assert player.three_card_bonus_net_cents == 200 * odds


@pytest.mark.parametrize(
    ("cap_cents", "shared", "expected"),
    [
        (20_000, False, [20_000, 15_000, -3000]),
        (39_000, True, [24_000, 15_000, -3000]),
        (26_000, True, [16_000, 10_000, -3000]),
        # 123.08 and 76.92: the chip that rounding down leaves goes to the second.
        (20_000, True, [12_300, 7700, -3000]),
    ],
)
def test_a_cap_limits_wins_and_leaves_stakes_alone(cap_cents, shared, expected):
    cap = {"amount_cents": cap_cents, "shared": shared}
    driver = GrandPrixDriver(3, FLUSH_STRAIGHT_NOTHING, payout_cap=cap, max_bet_cents=1000)
    showdown = driver.play([1000] * 3)
    assert nets(showdown) == expected
    assert showdown.grand_prix.players[0].over_cap_cents == 24_000 - expected[0]
    assert [seated.stack_cents - 10_000 for seated in driver.table.seated] == expected


def test_equal_claims_on_a_shared_caps_odd_chip_go_by_the_order_of_the_deal():
    cap = {"amount_cents": 20_100, "shared": True}
    driver = GrandPrixDriver(2, "2s 4s Ks  3s 5s As  Ad 9s Ts", payout_cap=cap, max_bet_cents=1000)
    assert nets(driver.play([1000, 1000])) == [10_100, 10_000]


def test_bonuses_are_outside_the_cap():
    rules = {"payout_cap": {"amount_cents": 100_000}, "five_card_bonus": FIVE_CARD_BONUS}
    showdown = GrandPrixDriver(deck="As Ks Qs 2c Js Ts", **rules).play(five_card_bonus_cents=100)
    assert nets(showdown) == [100_000 + 1_999_900]


def test_what_is_won_above_the_threshold_is_held():
    driver = GrandPrixDriver(3, FLUSH_STRAIGHT_NOTHING, approval_threshold_cents=15_000)
    showdown = driver.play([1000] * 3)
    assert nets(showdown) == [15_000, 15_000, -3000]
    assert [result.held_cents for result in showdown.results] == [9000, 0, 0]
    assert showdown.house_cents == -36_000
    assert driver.table.seated[0].stack_cents == 25_000


@pytest.mark.parametrize(
    ("part", "field", "value", "fault"),
    [
        ("result", "net_cents", 24_000, "due 150.00 with 90.00 held, not 240.00 with 90.00 held"),
        ("result", "held_cents", 0, "not 150.00"),
        ("result", "cards", parse_cards("2d 4s Ks"), "is due -30.00"),
        ("result", "cards", parse_cards("Ts 4s Ks"), "appears twice"),
        ("result", "cards", parse_cards("As 2s 4s Ks"), "three own cards"),
        ("result", "sitting", 999, "different sittings"),
        ("player", "bets_in_play", 4, "4 bets in play"),
        ("player", "bet_cents", 9000, "outside the table's limits"),
        ("player", "five_card_bonus_cents", 100, "does not offer"),
        ("showdown", "house_cents", 0, "The house is due -360.00"),
    ],
)
def test_a_crooked_showdown_is_named(part, field, value, fault):
    driver = GrandPrixDriver(3, FLUSH_STRAIGHT_NOTHING, approval_threshold_cents=15_000)
    showdown = driver.play([1000] * 3)
    assert showdown_fault(driver.table.settings, showdown) is None
    parts = {"result": showdown.results[0], "player": showdown.grand_prix.players[0]}
    setattr(parts.get(part, showdown), field, value)
    assert fault in showdown_fault(driver.table.settings, showdown)
