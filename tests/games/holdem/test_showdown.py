import pytest

from croupier.cards.card import format_cards, parse_cards
from croupier.games.table.view import public_view
from croupier.v1.action_pb2 import ACTION_KIND_CALL
from tests.games.holdem.driver import HoldemDriver

BLANKS = "2c 7d 9h 3s Jc"
ROYAL = "As Ks Qs Js Ts"
RAKE = {"rake_basis_points": 500, "rake_cap_cents": 1_000}
TO_THE_RIVER = "1 call, 2 call, 3 check" + ", 2 check, 3 check, 1 check" * 2


def shown(room):
    return [room.seat_of(result.sitting) for result in room.showdown.results if result.cards]


def test_a_side_pot_goes_to_the_last_player_in_it():
    room = HoldemDriver([100, 1000, 1000], ["AsAh", "KsKh", "QsQh"], BLANKS, blinds=(25, 50))
    room.play("1 raise 100, 2 call, 3 call, 2 bet 200, 3 call, 2 check, 3 check, 2 bet 200, 3 fold")
    assert (room.pots, room.stacks) == ([300, 400], [300, 1100, 700])


def test_a_fold_starts_no_side_pot():
    room = HoldemDriver([100] * 3)
    room.play("1 raise 10, 2 call, 3 raise 30, 1 call, 2 fold")
    room.check_down()
    assert room.pots == [70]


def test_each_pot_is_split_by_itself():
    room = HoldemDriver([11, 50, 50], ["AsKh", "AhKd", "QsQh"], "Ac 7d 9h 3s 2c")
    room.play("1 raise 11, 2 raise 50, 3 call")
    assert (room.pots, room.stacks) == ([33, 78], [16, 95, 0])


@pytest.mark.parametrize("chip", [1, 25])
def test_odd_chips_go_one_each_clockwise_from_the_button(chip):
    hands = ["2c3c", "2d3d", "2h3h", "4c5c"]
    room = HoldemDriver([100 * chip] * 4, hands, ROYAL, blinds=(chip, 2 * chip), chip_cents=chip)
    room.play("4 call, 1 call, 2 call, 3 check, 2 check, 3 fold")
    room.check_down()
    assert room.stacks == [chips * chip for chips in (100, 101, 98, 101)]


@pytest.mark.parametrize(
    ("board", "winner", "loser"),
    [("4d 8s 4h 7d 8c", "7s 5c", "Ks 6c"), ("3c 4d 5s Kh 9c", "As 2h", "Ks Kd")],
)
def test_the_best_five_of_seven_cards_win(board, winner, loser):
    room = HoldemDriver([100, 100], [winner, loser], board)
    room.check_down()
    assert room.stacks == [102, 98]


def test_antes_go_to_the_main_pot():
    room = HoldemDriver([2, 100, 100], ante_cents=1)
    room.check_down()
    assert room.pots == [6, 2]


def test_an_uncalled_bet_goes_back_before_the_rake():
    room = HoldemDriver([1000, 198], blinds=(10, 20), **RAKE)
    room.play("1 raise 280")
    assert room.menu == "fold, call 178"
    assert room.act(room.ids[2], ACTION_KIND_CALL).player_acted.all_in
    assert room.showdown.holdem.returned.amount_cents == 82
    assert (room.pots, room.showdown.house_cents, sum(room.stacks)) == ([396], 19, 1179)


def test_there_is_no_rake_without_a_flop():
    room = HoldemDriver([1000] * 3, **RAKE)
    room.play("1 raise 100, 2 raise 400, 3 fold, 1 fold")
    assert room.stacks == [900, 1102, 998]


def test_the_main_pot_is_raked_first_up_to_the_cap():
    room = HoldemDriver([100, 500, 500], rake_basis_points=500, rake_cap_cents=20)
    room.play("1 raise 100, 2 raise 500, 3 call")
    assert [pot.rake_cents for pot in room.showdown.holdem.pots] == [15, 5]


def test_rake_is_rounded_down_to_a_whole_chip():
    room = HoldemDriver([195, 195], blinds=(5, 10), chip_cents=5, **RAKE)
    room.play("1 raise 195, 2 call")
    assert room.showdown.house_cents == 15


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
    room = HoldemDriver([100] * 3, ["QsQh", "KsKh", "AsAh"], BLANKS, **settings)
    room.play(f"{TO_THE_RIVER}, {river}")
    assert shown(room) == order
    assert not any(r.rank or r.category for r in room.showdown.results if not r.cards)


def test_a_bettor_on_the_turn_does_not_show_first():
    room = HoldemDriver([100, 100], ["AsAh", "KsKh"], BLANKS)
    room.play("1 call, 2 check, 2 check, 1 check, 2 check, 1 bet 2, 2 call, 2 check, 1 check")
    assert shown(room) == [2, 1]


def test_neither_hand_is_seen_when_a_river_bet_is_folded_to():
    room = HoldemDriver([100] * 3, everyone_shows=True)
    room.play(f"{TO_THE_RIVER}, 2 bet 10, 3 fold")
    assert not any(player.shown_cards for player in public_view(room.table).holdem.players)
    room.play("1 fold")
    assert (shown(room), room.facts("hands_shown"), room.showdown.secret) == ([], [], b"")


def test_all_in_hands_are_shown_before_the_rest_of_the_board():
    room = HoldemDriver([100] * 3, ["QsQh", "KsKh", "AsAh"], BLANKS)
    room.play("1 raise 100, 2 fold, 3 call")
    names = [event.WhichOneof("fact") for event in room.events[-5:]]
    assert names == ["hands_shown", "cards_dealt", "cards_dealt", "cards_dealt", "showdown"]
    hands = room.facts("hands_shown")[0].hands
    assert [format_cards(hand.cards) for hand in hands] == ["AsAh", "QsQh"]
    assert room.showdown.board == parse_cards(BLANKS)


def test_an_all_in_hand_stays_hidden_while_others_still_bet():
    room = HoldemDriver([10, 100, 100])
    room.play("1 raise 10, 2 call, 3 call")
    assert (room.turn, room.facts("hands_shown")) == (2, [])


def test_cards_go_round_one_at_a_time_and_one_is_burnt_before_each_street():
    room = HoldemDriver([100, 100])
    deck, hand = room.deck.cards(room.table.hand), room.table.hand
    assert list(hand.cards(room.ids[2], deck)) == [deck[0], deck[2]]
    room.check_down()
    assert list(room.showdown.board) == [deck[index] for index in (5, 6, 7, 9, 11)]


def test_the_view_has_the_bets_the_pot_and_who_has_folded():
    room = HoldemDriver([10, 100, 100, 100], ante_cents=1)
    room.play("4 fold, 1 raise 9")
    view = public_view(room.table)
    players = [(p.bet_cents, p.folded, p.all_in) for p in view.holdem.players]
    assert players == [(1, False, False), (2, False, False), (0, True, False), (9, False, True)]
    assert (view.holdem.pot_cents, view.holdem.button_seat) == (16, 1)
    assert [sitting.stack_cents for sitting in view.sittings] == [0, 98, 97, 99]
