import copy

import pytest

from croupier.cards.card import format_cards, parse_cards
from croupier.cards.shuffle import shuffle
from croupier.games.game import Option
from croupier.games.grand_prix.payouts import showdown_fault
from croupier.games.table import play, seating
from croupier.games.table.view import public_view
from croupier.refusals import Refused
from croupier.v1.action_pb2 import (
    ACTION_KIND_FOLD,
    ACTION_KIND_LET_IT_RIDE,
    ACTION_KIND_PASS,
    ACTION_KIND_PLACE_BETS,
    ACTION_KIND_WITHDRAW,
    Action,
)
from croupier.v1.events_pb2 import VOID_CAUSE_NO_BETS, VOID_CAUSE_SUPERVISOR
from tests.games.grand_prix.driver import (
    ACTION_MS,
    FIVE_CARD_BONUS,
    THREE_CARD_BONUS,
    GrandPrixDriver,
)

TWO_PAIR = "Ks Kd 4c  2h 4d 9s"


def refusal(driver, attempt):
    """The reason, having checked that nothing changed."""
    before = copy.deepcopy(driver.table)
    with pytest.raises(Refused) as refused:
        attempt()
    assert driver.table == before
    return refused.value.reason


def test_a_round_goes_in_the_order_of_the_rules():
    driver = GrandPrixDriver(deck=TWO_PAIR)
    driver.play(rides=(False, True))
    assert [event.WhichOneof("fact") for event in driver.events if event.hand] == [
        *("hand_started", "bets_placed", "bets_closed", "cards_dealt"),
        *("bet_withdrawn", "cards_dealt", "bet_let_ride", "cards_dealt", "showdown"),
    ]


def test_three_bets_of_ten_that_make_two_pair_turn_100_into_160():
    driver = GrandPrixDriver(deck=TWO_PAIR)
    assert driver.play().house_cents == -6000
    assert driver.table.sittings[driver.players[0]].stack_cents == 16_000


def test_the_dealers_first_card_is_set_aside():
    assert GrandPrixDriver(deck=TWO_PAIR).play().board == parse_cards("4d 9s")


def test_the_deal_and_the_entropy_go_by_seat_and_not_by_who_bet_first():
    driver = GrandPrixDriver(players=3)
    first, second, third = driver.players
    driver.bet(third, entropy=b"3" * 16)
    driver.act(second, ACTION_KIND_PASS)
    assert driver.table.hand.entropy is None
    assert driver.cards(third) == b""
    driver.bet(first, entropy=b"1" * 32)
    deck = shuffle(driver.deck.secret, [b"1" * 32, b"3" * 16])
    assert (driver.cards(first), driver.cards(third)) == (deck[:3], deck[3:6])
    assert not driver.table.hand.holds(second)


def test_a_round_in_which_nobody_bets_is_void():
    driver = GrandPrixDriver()
    driver.act(driver.players[0], ACTION_KIND_PASS)
    assert [void.cause for void in driver.facts("hand_voided")] == [VOID_CAUSE_NO_BETS]


def test_a_voided_round_returns_every_stake():
    driver = GrandPrixDriver()
    driver.bet(driver.players[0])
    driver.do(play.void_hand(driver.table, 1, driver.deck, VOID_CAUSE_SUPERVISOR))
    assert public_view(driver.table).sittings[0].stack_cents == 10_000


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"bets_cents": [1000, 1000, 500]}, "UNEQUAL_BETS"),
        ({"bets_cents": [1000, 1000]}, "UNEQUAL_BETS"),
        ({"bets_cents": []}, "UNEQUAL_BETS"),
        ({"cents": 400}, "BET_OUTSIDE_LIMITS"),
        ({"cents": 5100}, "BET_OUTSIDE_LIMITS"),
        ({"cents": -1000}, "BET_OUTSIDE_LIMITS"),
        ({"cents": 2**63 - 1}, "BET_OUTSIDE_LIMITS"),
        ({"cents": 1050}, "NOT_WHOLE_CHIPS"),
        ({"cents": 3400}, "BETS_OVER_STACK"),
        ({"cents": 3300, "three_card_bonus_cents": 200}, "BETS_OVER_STACK"),
        ({"five_card_bonus_cents": 200}, "BET_OUTSIDE_LIMITS"),
        ({"three_card_bonus_cents": -100}, "BET_OUTSIDE_LIMITS"),
        ({"three_card_bonus_cents": 2600}, "BET_OUTSIDE_LIMITS"),
        ({"three_card_bonus_cents": 150}, "NOT_WHOLE_CHIPS"),
        ({"commitment": bytes(32)}, "WRONG_COMMITMENT"),
        ({"entropy": bytes(15)}, "BAD_ENTROPY"),
        ({"entropy": bytes(33)}, "BAD_ENTROPY"),
    ],
)
def test_a_bad_bet_is_refused_by_name(fields, reason):
    driver = GrandPrixDriver(five_card_bonus=FIVE_CARD_BONUS, three_card_bonus=THREE_CARD_BONUS)
    assert refusal(driver, lambda: driver.bet(driver.players[0], **fields)) == reason


@pytest.mark.parametrize("bonus", ["five_card_bonus_cents", "three_card_bonus_cents"])
def test_a_bonus_that_the_table_lacks_is_refused(bonus):
    driver = GrandPrixDriver()
    reason = refusal(driver, lambda: driver.bet(driver.players[0], **{bonus: 100}))
    assert reason == "BONUS_NOT_OFFERED"


def test_a_late_bet_is_refused():
    driver = GrandPrixDriver()
    (player,), betting = driver.players, driver.table.hand.decision
    driver.bet(player)
    assert refusal(driver, lambda: driver.bet(player)) == "BETS_CLOSED"
    late = Action(kind=ACTION_KIND_PLACE_BETS, bets_cents=[1000] * 3)
    reason = refusal(driver, lambda: play.act(driver.table, player, betting, late))
    assert reason == "DECISION_CLOSED"


@pytest.mark.parametrize(
    ("kind", "bet", "reason"),
    [
        (ACTION_KIND_WITHDRAW, 3, "THIRD_BET_STAYS"),
        (ACTION_KIND_WITHDRAW, 2, "BET_NOT_OPEN"),
        (ACTION_KIND_LET_IT_RIDE, 0, "BET_NOT_OPEN"),
        (ACTION_KIND_PASS, 0, "ACTION_NOT_ALLOWED"),
        (ACTION_KIND_FOLD, 0, "ACTION_NOT_ALLOWED"),
    ],
)
def test_only_the_open_bet_can_be_decided(kind, bet, reason):
    driver = GrandPrixDriver()
    driver.bet(driver.players[0])
    assert refusal(driver, lambda: driver.act(driver.players[0], kind, bet=bet)) == reason


def test_nothing_is_withdrawn_before_the_deal_and_nobody_answers_twice():
    driver = GrandPrixDriver(players=2)
    first, second = driver.players
    driver.bet(first)
    assert refusal(driver, lambda: driver.choose(second, 0, False)) == "BET_NOT_OPEN"
    assert refusal(driver, lambda: driver.bet(first)) == "NOT_YOUR_TURN"


@pytest.mark.parametrize(
    ("stack_cents", "most_cents", "all_in"),
    [(1500, 500, True), (10_000, 3300, False), (90_000, 5000, False)],
)
def test_the_largest_bet_offered_fits_the_stack_and_the_limit(stack_cents, most_cents, all_in):
    driver = GrandPrixDriver(stack_cents=stack_cents)
    assert driver.table.hand.options(driver.players[0]) == (
        Option(ACTION_KIND_PLACE_BETS, 500, most_cents, all_in),
        Option(ACTION_KIND_PASS),
    )


def test_the_view_shows_a_withdrawn_bet_back_in_the_stack():
    driver = GrandPrixDriver(deck=TWO_PAIR, five_card_bonus=FIVE_CARD_BONUS)
    driver.bet(driver.players[0], five_card_bonus_cents=100)
    driver.choose(driver.players[0], 1, rides=False)
    view = public_view(driver.table)
    assert (view.sittings[0].stack_cents, view.sittings[0].staked_cents) == (7900, 2100)
    assert view.grand_prix.players[0].bets_cents == [0, 1000, 1000]
    assert (view.grand_prix.bets_closed, format_cards(view.board)) == (True, "4d")


@pytest.mark.parametrize(
    ("deck", "bets_in_play"),
    [
        ("Ts Td 4c  2h 7d 9s", 3),
        ("2s 2d 2c  3h 7d 9s", 3),
        ("9s 9d 4c  2h 4d 7s", 2),
        ("As 8d 4c  2h Ad 7s", 2),
        ("9s 9d 4c  2h Ad 9c", 1),
        ("As Ks Qs  2h Js Ts", 1),
    ],
)
def test_on_a_time_out_only_a_hand_that_already_wins_rides(deck, bets_in_play):
    driver = GrandPrixDriver(deck=deck)
    driver.bet(driver.players[0])
    driver.wait(ACTION_MS)
    driver.wait(ACTION_MS)
    assert driver.showdown.grand_prix.players[0].bets_in_play == bets_in_play


def test_a_time_out_is_told_only_at_the_showdown():
    slow, quick = GrandPrixDriver(deck=TWO_PAIR), GrandPrixDriver(deck=TWO_PAIR)
    quick.play()
    slow.bet(slow.players[0])
    slow.wait(ACTION_MS)
    slow.wait(ACTION_MS)
    for event in slow.events + quick.events:
        event.time_ms = 0
    assert slow.events[:-1] == quick.events[:-1]
    assert (slow.showdown.timed_out, quick.showdown.timed_out) == (slow.players, [])


def test_a_player_who_does_not_bet_in_time_holds_up_nobody():
    driver = GrandPrixDriver(players=2)
    present, absent = driver.players
    driver.bet(present)
    driver.wait(ACTION_MS)
    assert driver.table.hand.waiting_for == [present]
    assert driver.table.sittings[absent].sitting_out


@pytest.mark.parametrize("seed", range(5))
def test_a_night_of_random_play_conserves_chips_and_replays(seed):
    rules = {
        "five_card_bonus": FIVE_CARD_BONUS,
        "three_card_bonus": THREE_CARD_BONUS,
        "payout_cap": {"amount_cents": 40_000, "shared": seed % 2 == 0},
        "approval_threshold_cents": 10_000,
    }
    driver = GrandPrixDriver(players=7, stack_cents=100_000, seed=seed, **rules)
    for _ in range(1500):
        _do_something(driver)
    showdowns = driver.facts("showdown")
    assert len(showdowns) > 30
    assert not any(showdown_fault(driver.table.settings, showdown) for showdown in showdowns)
    stacks = [sitting.stack_cents for sitting in driver.table.sittings.values()]
    assert min(stacks) >= 0
    assert sum(bought.amount_cents for bought in driver.facts("chips_bought")) == (
        sum(stacks)
        + sum(left.cash_out_cents for left in driver.facts("player_left"))
        + sum(s.house_cents + sum(result.held_cents for result in s.results) for s in showdowns)
    )
    assert driver.replayed() == driver.table


def _do_something(driver):
    table, chance = driver.table, driver.random
    if len(table.sittings) < 7:
        driver.join(f"player-at-{table.version}", chance.choice([1500, 5000, 100_000]))
    elif table.hand is None or chance.random() < 0.01:
        driver.wait(ACTION_MS)
    elif not (someone := chance.choice(table.seated)).ready and not someone.leaving:
        driver.do(seating.leave(table, someone.id, finish_hand=chance.random() < 0.5))
    else:
        sitting = chance.choice(table.hand.waiting_for)
        (option,) = chance.choices(table.hand.options(sitting), [3, 1])
        if option.kind != ACTION_KIND_PLACE_BETS:
            driver.act(sitting, option.kind, bet=option.bet)
            return
        cents = chance.randrange(option.min_cents, option.max_cents + 1, 100)
        bonus = 100 * (table.hand.stack_cents[sitting] >= 3 * cents + 200)
        driver.bet(sitting, cents, five_card_bonus_cents=bonus, three_card_bonus_cents=bonus)
