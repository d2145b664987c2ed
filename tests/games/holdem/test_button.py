from croupier.games.table import play, seating
from croupier.v1.events_pb2 import VOID_CAUSE_SUPERVISOR
from tests.games.holdem.driver import HoldemDriver


def seats(*numbers):
    return dict.fromkeys(numbers, 100)


def settled_room(*numbers, **settings):
    """A game that has gone round once, with the button back on the lowest seat."""
    room = HoldemDriver(seats(*numbers), **settings)
    for _ in numbers:
        room.deal()
    return room


def test_the_button_and_blinds_move_one_player_each_hand():
    room = HoldemDriver(seats(2, 5, 10))
    assert room.posted == ["5 small_blind 1", "10 big_blind 2"]
    assert [room.deal() for _ in range(3)] == [(5, 10, 2), (10, 2, 5), (2, 5, 10)]


def test_a_big_blind_who_leaves_makes_a_dead_small_blind_and_then_a_dead_button():
    room = HoldemDriver([100] * 5)
    room.leave(3)
    assert (room.deal(), room.posted) == ((2, 3, 4), ["4 big_blind 2"])
    assert (room.deal(), room.posted) == ((3, 4, 5), ["4 small_blind 1", "5 big_blind 2"])
    assert room.deal() == (4, 5, 1)


def test_a_missed_small_blind_is_posted_dead():
    room = HoldemDriver([100] * 5)
    room.sit_out(3)
    room.deal()
    room.sit_in(3, post_blind=True)
    assert (room.deal(), room.dealt_in) == ((3, 4, 5), [1, 2, 4, 5])
    room.deal()
    assert room.posted == ["5 small_blind 1", "1 big_blind 2", "3 dead_blind 1"]
    room.play("2 fold")
    assert (room.turn, room.menu) == (3, "fold, call 2, raise 4-100")


def test_a_player_who_missed_both_blinds_posts_both():
    room = HoldemDriver([100] * 5)
    room.sit_out(4)
    room.deal()
    (onlooker,) = room.start.onlookers
    assert (onlooker.owes_big_blind, onlooker.owes_dead_blind) == (True, True)
    room.sit_in(4, post_blind=True)
    assert (room.deal(), room.dealt_in) == ((3, 5, 1), [1, 2, 3, 5])
    room.deal()
    assert room.posted == ["1 small_blind 1", "2 big_blind 2", "4 dead_blind 1", "4 post 2"]
    room.play("3 call")
    assert room.menu == "fold, check, raise 4-99"


def test_a_player_who_waits_for_the_big_blind_owes_nothing_more():
    room = HoldemDriver([100] * 4)
    room.sit_out(4)
    room.deal()
    room.sit_in(4)
    while room.deal()[2] != 4:
        assert 4 not in room.dealt_in
    assert room.posted == ["3 small_blind 1", "4 big_blind 2"]


def test_a_player_who_missed_no_blind_comes_straight_back():
    room = HoldemDriver([100] * 6)
    room.sit_out(6)
    room.deal()
    room.sit_in(6)
    room.deal()
    assert (6 in room.dealt_in, len(room.posted)) == (True, 2)


def test_a_newcomer_waits_for_the_big_blind_or_posts_one():
    room = settled_room(1, 2, 3, 4)
    room.seat(6)
    room.seat(7, post_blind=True)
    room.deal()
    assert room.dealt_in == [1, 2, 3, 4, 7]
    assert room.posted == ["3 small_blind 1", "4 big_blind 2", "7 post 2"]
    assert room.deal() == (3, 4, 6)


def test_a_newcomer_between_the_button_and_the_blinds_waits_for_the_button_to_pass():
    room = settled_room(1, 3, 5, 7)
    room.seat(4, post_blind=True)
    assert (room.deal(), room.dealt_in) == ((3, 5, 7), [1, 3, 5, 7])
    room.deal()
    assert "4 post 2" in room.posted


def test_leaving_and_sitting_down_again_does_not_dodge_the_big_blind():
    room = HoldemDriver([100] * 4)
    room.leave(4)
    room.fold_round()
    room.seat(9, post_blind=True)
    assert room.deal()[2] == 9
    room.leave(1)
    room.deal()
    room.seat(1)
    room.deal()
    assert 1 not in room.dealt_in


def test_those_who_sit_down_together_at_a_new_table_are_in_by_its_second_hand():
    room = HoldemDriver(seats(1, 2))
    for seat in (3, 4, 5):
        room.seat(seat)
    assert (room.deal(), room.dealt_in) == ((1, 2, 3), [1, 2, 3, 4, 5])
    assert room.posted == ["2 small_blind 1", "3 big_blind 2"]


def test_a_game_that_broke_up_starts_again_with_everyone_who_is_ready():
    room = settled_room(1, 2, 3)
    room.leave(1)
    room.leave(2)
    room.seat(5)
    room.seat(6)
    assert (room.deal(), room.dealt_in) == ((6, 3, 5), [3, 5, 6])


def test_nobody_pays_the_big_blind_twice_on_the_way_to_heads_up():
    for leaver, expected in ((1, (3, 3, 2)), (2, (3, 3, 1)), (3, (2, 2, 1))):
        room = HoldemDriver([100] * 3)
        room.leave(leaver)
        assert room.deal() == expected


def test_a_third_player_joins_heads_up_as_the_big_blind():
    room = settled_room(1, 5)
    room.seat(3)
    assert (room.deal(), room.dealt_in) == ((5, 5, 1), [1, 5])
    assert [room.deal(), room.deal()] == [(5, 1, 3), (1, 3, 5)]


def test_a_void_hand_is_dealt_again_from_the_same_button():
    room = HoldemDriver([100] * 3)
    room.play("1 raise 50")
    room.do(play.void_hand(room.table, 1, room.deck, VOID_CAUSE_SUPERVISOR))
    assert (room.stacks, room.deal()) == ([100] * 3, (1, 2, 3))


def test_antes_come_first_and_a_short_blind_is_all_in():
    room = HoldemDriver([100, 100, 2], ante_cents=1)
    assert room.posted == ["2 ante 1", "3 ante 1", "1 ante 1", "2 small_blind 1", "3 big_blind 1"]
    assert room.facts("blind_posted")[-1].all_in


def test_there_is_no_straddle_heads_up_or_from_a_stack_that_cannot_cover_it():
    assert HoldemDriver([100] * 3, straddle_cents=4).posted[2:] == ["1 straddle 4"]
    assert HoldemDriver([100] * 2, straddle_cents=4).posted[2:] == []
    assert HoldemDriver([3, 100, 100], straddle_cents=4).posted[2:] == []


def test_a_dead_small_blind_is_still_owed_after_leaving_and_sitting_down_again():
    for leaves_during_a_hand in (True, False):
        room = HoldemDriver([100] * 5)
        room.sit_out(4)
        room.deal()
        if not leaves_during_a_hand:
            room.fold_round()
        room.leave(4)
        # Sitting down with no chips and getting up again does not help either.
        room.do(seating.leave(room.table, room.do(seating.sit(room.table, "player-4")).sitting))
        room.seat(4, post_blind=True)
        while 4 not in room.dealt_in:
            room.deal()
        assert room.posted[2:] == ["4 dead_blind 1", "4 post 2"]
        room.deal()
        assert len(room.posted) == 2 and not room.sitting(4).owes_blind


def test_a_dead_small_blind_is_forgotten_after_an_hour_away():
    room = HoldemDriver([100] * 5)
    room.sit_out(4)
    room.deal()
    room.fold_round()
    room.leave(4)
    room.now_ms += 3_600_000
    room.seat(4, post_blind=True)
    while 4 not in room.dealt_in:
        room.deal()
    assert room.posted[2:] == ["4 post 2"]
