from croupier.games.table import play, seating
from croupier.v1.events_pb2 import VOID_CAUSE_SUPERVISOR
from tests.games.holdem.driver import HoldemDriver


def seats(*numbers):
    return dict.fromkeys(numbers, 100)


def settled_game(*numbers, **settings):
    """A game that has gone round once, with the button back on the lowest seat."""
    driver = HoldemDriver(seats(*numbers), **settings)
    for _ in numbers:
        driver.deal()
    return driver


def test_the_button_and_blinds_move_one_player_each_hand():
    driver = HoldemDriver(seats(2, 5, 10))
    assert driver.posted == ["5 small_blind 1", "10 big_blind 2"]
    assert [driver.deal() for _ in range(3)] == [(5, 10, 2), (10, 2, 5), (2, 5, 10)]


def test_a_big_blind_who_leaves_makes_a_dead_small_blind_and_then_a_dead_button():
    driver = HoldemDriver([100] * 5)
    driver.leave(3)
    assert (driver.deal(), driver.posted) == ((2, 3, 4), ["4 big_blind 2"])
    assert (driver.deal(), driver.posted) == ((3, 4, 5), ["4 small_blind 1", "5 big_blind 2"])
    assert driver.deal() == (4, 5, 1)


def test_a_missed_small_blind_is_posted_dead():
    driver = HoldemDriver([100] * 5)
    driver.sit_out(3)
    driver.deal()
    driver.sit_in(3, post_blind=True)
    assert (driver.deal(), driver.dealt_in) == ((3, 4, 5), [1, 2, 4, 5])
    driver.deal()
    assert driver.posted == ["5 small_blind 1", "1 big_blind 2", "3 dead_blind 1"]
    driver.play("2 fold")
    assert (driver.turn, driver.menu) == (3, "fold, call 2, raise 4-100")


def test_a_player_who_missed_both_blinds_posts_both():
    driver = HoldemDriver([100] * 5)
    driver.sit_out(4)
    driver.deal()
    (onlooker,) = driver.start.onlookers
    assert (onlooker.owes_big_blind, onlooker.owes_dead_blind) == (True, True)
    driver.sit_in(4, post_blind=True)
    assert (driver.deal(), driver.dealt_in) == ((3, 5, 1), [1, 2, 3, 5])
    driver.deal()
    assert driver.posted == ["1 small_blind 1", "2 big_blind 2", "4 dead_blind 1", "4 post 2"]
    driver.play("3 call")
    assert driver.menu == "fold, check, raise 4-99"


def test_a_player_who_waits_for_the_big_blind_owes_nothing_more():
    driver = HoldemDriver([100] * 4)
    driver.sit_out(4)
    driver.deal()
    driver.sit_in(4)
    while driver.deal()[2] != 4:
        assert 4 not in driver.dealt_in
    assert driver.posted == ["3 small_blind 1", "4 big_blind 2"]


def test_a_player_who_missed_no_blind_comes_straight_back():
    driver = HoldemDriver([100] * 6)
    driver.sit_out(6)
    driver.deal()
    driver.sit_in(6)
    driver.deal()
    assert (6 in driver.dealt_in, len(driver.posted)) == (True, 2)


def test_a_newcomer_waits_for_the_big_blind_or_posts_one():
    driver = settled_game(1, 2, 3, 4)
    driver.seat(6)
    driver.seat(7, post_blind=True)
    driver.deal()
    assert driver.dealt_in == [1, 2, 3, 4, 7]
    assert driver.posted == ["3 small_blind 1", "4 big_blind 2", "7 post 2"]
    assert driver.deal() == (3, 4, 6)


def test_a_newcomer_between_the_button_and_the_blinds_waits_for_the_button_to_pass():
    driver = settled_game(1, 3, 5, 7)
    driver.seat(4, post_blind=True)
    assert (driver.deal(), driver.dealt_in) == ((3, 5, 7), [1, 3, 5, 7])
    driver.deal()
    assert "4 post 2" in driver.posted


def test_leaving_and_sitting_down_again_does_not_dodge_the_big_blind():
    driver = HoldemDriver([100] * 4)
    driver.leave(4)
    driver.fold_round()
    driver.seat(9, post_blind=True)
    assert driver.deal()[2] == 9
    driver.leave(1)
    driver.deal()
    driver.seat(1)
    driver.deal()
    assert 1 not in driver.dealt_in


def test_those_who_sit_down_together_at_a_new_table_are_in_by_its_second_hand():
    driver = HoldemDriver(seats(1, 2))
    for seat in (3, 4, 5):
        driver.seat(seat)
    assert (driver.deal(), driver.dealt_in) == ((1, 2, 3), [1, 2, 3, 4, 5])
    assert driver.posted == ["2 small_blind 1", "3 big_blind 2"]


def test_a_game_that_broke_up_starts_again_with_everyone_who_is_ready():
    driver = settled_game(1, 2, 3)
    driver.leave(1)
    driver.leave(2)
    driver.seat(5)
    driver.seat(6)
    assert (driver.deal(), driver.dealt_in) == ((6, 3, 5), [3, 5, 6])


def test_nobody_pays_the_big_blind_twice_on_the_way_to_heads_up():
    for leaver, expected in ((1, (3, 3, 2)), (2, (3, 3, 1)), (3, (2, 2, 1))):
        driver = HoldemDriver([100] * 3)
        driver.leave(leaver)
        assert driver.deal() == expected


def test_a_third_player_joins_heads_up_as_the_big_blind():
    driver = settled_game(1, 5)
    driver.seat(3)
    assert (driver.deal(), driver.dealt_in) == ((5, 5, 1), [1, 5])
    assert [driver.deal(), driver.deal()] == [(5, 1, 3), (1, 3, 5)]


def test_a_void_hand_is_dealt_again_from_the_same_button():
    driver = HoldemDriver([100] * 3)
    driver.play("1 raise 50")
    driver.do(play.void_hand(driver.table, 1, driver.deck, VOID_CAUSE_SUPERVISOR))
    assert (driver.stacks, driver.deal()) == ([100] * 3, (1, 2, 3))


def test_antes_come_first_and_a_short_blind_is_all_in():
    driver = HoldemDriver([100, 100, 2], ante_cents=1)
    assert driver.posted == ["2 ante 1", "3 ante 1", "1 ante 1", "2 small_blind 1", "3 big_blind 1"]
    assert driver.facts("blind_posted")[-1].all_in


def test_there_is_no_straddle_heads_up_or_from_a_stack_that_cannot_cover_it():
    assert HoldemDriver([100] * 3, straddle_cents=4).posted[2:] == ["1 straddle 4"]
    assert HoldemDriver([100] * 2, straddle_cents=4).posted[2:] == []
    assert HoldemDriver([3, 100, 100], straddle_cents=4).posted[2:] == []


def test_a_dead_small_blind_is_still_owed_after_leaving_and_sitting_down_again():
    for leaves_during_a_hand in (True, False):
        driver = HoldemDriver([100] * 5)
        driver.sit_out(4)
        driver.deal()
        if not leaves_during_a_hand:
            driver.fold_round()
        driver.leave(4)
        # Sitting down with no chips and getting up again does not help either.
        driver.do(
            seating.leave(driver.table, driver.do(seating.sit(driver.table, "player-4")).sitting)
        )
        driver.seat(4, post_blind=True)
        while 4 not in driver.dealt_in:
            driver.deal()
        assert driver.posted[2:] == ["4 dead_blind 1", "4 post 2"]
        driver.deal()
        assert len(driver.posted) == 2 and not driver.sitting(4).owes_blind


def test_a_dead_small_blind_is_forgotten_after_an_hour_away():
    driver = HoldemDriver([100] * 5)
    driver.sit_out(4)
    driver.deal()
    driver.fold_round()
    driver.leave(4)
    driver.now_ms += 3_600_000
    driver.seat(4, post_blind=True)
    while 4 not in driver.dealt_in:
        driver.deal()
    assert driver.posted[2:] == ["4 post 2"]
