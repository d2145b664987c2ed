import pytest

from croupier.cards.card import format_cards, parse_cards
from croupier.games.table.view import public_view
from croupier.v1.action_pb2 import ACTION_KIND_CALL
from tests.games.holdem.driver import HoldemDriver

BLANKS = "2c 7d 9h 3s Jc"
ROYAL = "As Ks Qs Js Ts"
RAKE = {"rake_basis_points": 500, "rake_cap_cents": 1_000}
TO_THE_RIVER = "1 call, 2 call, 3 check" + ", 2 check, 3 check, 1 check" * 2


def shown(driver):
    return [driver.seat_of(result.sitting) for result in driver.showdown.results if result.cards]


def test_the_view_has_each_pot_while_the_hand_is_played():
    driver = HoldemDriver([100, 30, 60, 100])
    driver.play("4 raise 80, 1 call, 2 call, 3 call")
    pots = public_view(driver.table).holdem.pots
    seats = [sorted(map(driver.seat_of, pot.contenders)) for pot in pots]
    assert [pot.amount_cents for pot in pots] == [120, 90, 40]
    assert seats == [[1, 2, 3, 4], [1, 3, 4], [1, 4]]


def test_a_side_pot_goes_to_the_last_player_in_it():
    driver = HoldemDriver([100, 1000, 1000], ["AsAh", "KsKh", "QsQh"], BLANKS, blinds=(25, 50))
    driver.play(
        "1 raise 100, 2 call, 3 call, 2 bet 200, 3 call, 2 check, 3 check, 2 bet 200, 3 fold"
    )
    assert (driver.pots, driver.stacks) == ([300, 400], [300, 1100, 700])


def test_a_fold_starts_no_side_pot():
    driver = HoldemDriver([100] * 3)
    driver.play("1 raise 10, 2 call, 3 raise 30, 1 call, 2 fold")
    driver.check_down()
    assert driver.pots == [70]


def test_each_pot_is_split_by_itself():
    driver = HoldemDriver([11, 50, 50], ["AsKh", "AhKd", "QsQh"], "Ac 7d 9h 3s 2c")
    driver.play("1 raise 11, 2 raise 50, 3 call")
    assert (driver.pots, driver.stacks) == ([33, 78], [16, 95, 0])


@pytest.mark.parametrize("chip", [1, 25])
def test_odd_chips_go_one_each_clockwise_from_the_button(chip):
    hands = ["2c3c", "2d3d", "2h3h", "4c5c"]
    driver = HoldemDriver([100 * chip] * 4, hands, ROYAL, blinds=(chip, 2 * chip), chip_cents=chip)
    driver.play("4 call, 1 call, 2 call, 3 check, 2 check, 3 fold")
    driver.check_down()
    assert driver.stacks == [chips * chip for chips in (100, 101, 98, 101)]


@pytest.mark.parametrize(
    ("board", "winner", "loser"),
    [("4d 8s 4h 7d 8c", "7s 5c", "Ks 6c"), ("3c 4d 5s Kh 9c", "As 2h", "Ks Kd")],
)
def test_the_best_five_of_seven_cards_win(board, winner, loser):
    driver = HoldemDriver([100, 100], [winner, loser], board)
    driver.check_down()
    assert driver.stacks == [102, 98]


def test_antes_go_to_the_main_pot():
    driver = HoldemDriver([2, 100, 100], ante_cents=1)
    driver.check_down()
    assert driver.pots == [6, 2]


def test_an_uncalled_bet_goes_back_before_the_rake():
    driver = HoldemDriver([1000, 198], blinds=(10, 20), **RAKE)
    driver.play("1 raise 280")
    assert driver.menu == "fold, call 178"
    assert driver.act(driver.ids[2], ACTION_KIND_CALL).player_acted.all_in
    assert driver.showdown.holdem.returned.amount_cents == 82
    assert (driver.pots, driver.showdown.house_cents, sum(driver.stacks)) == ([396], 19, 1179)


def test_there_is_no_rake_without_a_flop():
    driver = HoldemDriver([1000] * 3, **RAKE)
    driver.play("1 raise 100, 2 raise 400, 3 fold, 1 fold")
    assert driver.stacks == [900, 1102, 998]


def test_the_main_pot_is_raked_first_up_to_the_cap():
    driver = HoldemDriver([100, 500, 500], rake_basis_points=500, rake_cap_cents=20)
    driver.play("1 raise 100, 2 raise 500, 3 call")
    assert [pot.rake_cents for pot in driver.showdown.holdem.pots] == [15, 5]


def test_rake_is_rounded_down_to_a_whole_chip():
    driver = HoldemDriver([195, 195], blinds=(5, 10), chip_cents=5, **RAKE)
    driver.play("1 raise 195, 2 call")
    assert driver.showdown.house_cents == 15


@pytest.mark.parametrize(
    ("river", "settings", "order"),
    [
        ("2 check, 3 check, 1 check", {}, [2, 3]),
        ("2 check, 3 bet 2, 1 call, 2 call", {}, [3]),
        ("2 bet 2, 3 call, 1 raise 4, 2 call, 3 call", {}, [1, 2, 3]),
        ("2 check, 3 bet 2, 1 call, 2 call", {"everyone_shows": True}, [3, 1, 2]),
        ("2 check, 3 bet 98, 1 call, 2 call", {}, [3, 1, 2]),
    ],
)
def test_hands_are_shown_in_turn_and_a_beaten_one_is_mucked(river, settings, order):
    driver = HoldemDriver([100] * 3, ["QsQh", "KsKh", "AsAh"], BLANKS, **settings)
    driver.play(f"{TO_THE_RIVER}, {river}")
    assert shown(driver) == order
    assert not any(r.rank or r.category for r in driver.showdown.results if not r.cards)


def test_a_bettor_on_the_turn_does_not_show_first():
    driver = HoldemDriver([100, 100], ["AsAh", "KsKh"], BLANKS)
    driver.play("1 call, 2 check, 2 check, 1 check, 2 check, 1 bet 2, 2 call, 2 check, 1 check")
    assert shown(driver) == [2, 1]


def test_neither_hand_is_seen_when_a_river_bet_is_folded_to():
    driver = HoldemDriver([100] * 3, everyone_shows=True)
    driver.play(f"{TO_THE_RIVER}, 2 bet 10, 3 fold")
    assert not any(player.shown_cards for player in public_view(driver.table).holdem.players)
    driver.play("1 fold")
    assert (shown(driver), driver.facts("hands_shown"), driver.showdown.secret) == ([], [], b"")


def test_all_in_hands_are_shown_before_the_rest_of_the_board():
    driver = HoldemDriver([100] * 3, ["QsQh", "KsKh", "AsAh"], BLANKS)
    driver.play("1 raise 100, 2 fold, 3 call")
    names = [event.WhichOneof("fact") for event in driver.events[-5:]]
    assert names == ["hands_shown", "cards_dealt", "cards_dealt", "cards_dealt", "showdown"]
    hands = driver.facts("hands_shown")[0].hands
    assert [format_cards(hand.cards) for hand in hands] == ["AsAh", "QsQh"]
    assert driver.showdown.board == parse_cards(BLANKS)


def test_an_all_in_hand_stays_hidden_while_others_still_bet():
    driver = HoldemDriver([10, 100, 100])
    driver.play("1 raise 10, 2 call, 3 call")
    assert (driver.turn, driver.facts("hands_shown")) == (2, [])


def test_cards_go_round_one_at_a_time_and_one_is_burnt_before_each_street():
    driver = HoldemDriver([100, 100])
    deck, hand = driver.deck.cards(driver.table.hand), driver.table.hand
    assert list(hand.cards(driver.ids[2], deck)) == [deck[0], deck[2]]
    driver.check_down()
    assert list(driver.showdown.board) == [deck[index] for index in (5, 6, 7, 9, 11)]


def test_the_view_has_the_bets_the_pot_and_who_has_folded():
    driver = HoldemDriver([10, 100, 100, 100], ante_cents=1)
    driver.play("4 fold, 1 raise 9")
    view = public_view(driver.table)
    players = [(p.bet_cents, p.folded, p.all_in) for p in view.holdem.players]
    assert players == [(1, False, False), (2, False, False), (0, True, False), (9, False, True)]
    assert (view.holdem.pot_cents, view.holdem.button_seat) == (16, 1)
    assert [sitting.stack_cents for sitting in view.sittings] == [0, 98, 97, 99]
