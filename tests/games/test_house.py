import pytest

from croupier.games.table import house, pit, play
from croupier.games.table.state import TIME_BANK_REFILL_MS
from croupier.v1.action_pb2 import ACTION_KIND_CALL, Action
from tests.games.holdem.driver import (
    ABSENCE_MS,
    ACTION_MS,
    BETWEEN_HANDS_MS,
    TIME_BANK_MS,
    HoldemDriver,
)

ALL_THE_TIME_MS = ACTION_MS + TIME_BANK_MS


def test_a_player_who_runs_out_of_time_and_time_bank_folds_and_sits_out():
    driver = HoldemDriver([100] * 3)
    assert house.wake_ms(driver.table, driver.now_ms) == driver.now_ms + ALL_THE_TIME_MS
    driver.wait(ALL_THE_TIME_MS - 1)
    assert driver.turn == 1
    driver.wait(1)
    assert (driver.turn, driver.sitting(1).sitting_out, driver.sitting(1).time_bank_ms) == (
        2,
        True,
        0,
    )


def test_a_time_out_checks_when_that_is_free_and_the_player_is_not_waited_for_again():
    driver = HoldemDriver([100, 100])
    driver.play("1 call")
    driver.wait(ALL_THE_TIME_MS)
    assert (driver.turn, len(driver.table.hand.board)) == (1, 3)
    driver.play("1 bet 2")
    assert driver.stacks == [102, 98]


def test_a_player_who_comes_back_during_the_hand_is_waited_for_again():
    driver = HoldemDriver([100, 100])
    driver.play("1 call")
    driver.wait(ALL_THE_TIME_MS)
    driver.sit_in(2)
    driver.play("1 bet 2")
    assert driver.turn == 2


def test_the_time_bank_is_spent_past_the_action_time_and_refills_each_hand():
    driver = HoldemDriver([100, 100])
    driver.wait(ACTION_MS + 3_000)
    driver.play("1 call")
    assert driver.sitting(1).time_bank_ms == TIME_BANK_MS - 3_000
    driver.deal()
    assert driver.sitting(1).time_bank_ms == TIME_BANK_MS - 3_000 + TIME_BANK_REFILL_MS
    assert driver.sitting(2).time_bank_ms == TIME_BANK_MS


def test_an_answer_to_an_earlier_decision_is_refused():
    driver = HoldemDriver([100, 100])
    decision = driver.table.hand.decision
    driver.play("1 raise 4, 2 raise 8")
    with driver.refusal("DECISION_CLOSED"):
        play.act(driver.table, driver.ids[1], decision, Action(kind=ACTION_KIND_CALL))


def test_the_next_hand_waits_for_the_pause_between_hands():
    driver = HoldemDriver([100, 100])
    driver.fold_round()
    assert house.wake_ms(driver.table, driver.now_ms) == driver.now_ms + BETWEEN_HANDS_MS
    driver.wait(BETWEEN_HANDS_MS - 1)
    assert driver.table.hand is None
    driver.wait(1)
    assert driver.table.hand_number == 2


def test_a_long_absence_cashes_out():
    driver = HoldemDriver([100])
    driver.sit_out(1)
    assert house.wake_ms(driver.table, driver.now_ms) == driver.now_ms + ABSENCE_MS
    driver.wait(ABSENCE_MS - 1)
    assert driver.stacks == [100]
    driver.wait(1)
    assert driver.facts("player_left")[0].cash_out_cents == 100


def test_a_player_who_waits_alone_keeps_the_seat_and_the_table_sleeps():
    driver = HoldemDriver([100])
    driver.wait(2 * ABSENCE_MS)
    assert (driver.stacks, house.wake_ms(driver.table, driver.now_ms)) == ([100], None)


def test_a_player_with_no_chips_loses_the_seat_after_the_same_absence():
    driver = HoldemDriver([100, 100], ["AsAh", "KsKh"], "2c 7d 9h 3s Jc")
    driver.play("1 raise 100, 2 call")
    driver.wait(ABSENCE_MS)
    assert driver.stacks == [200]


def test_clocks_start_afresh_when_a_dealer_takes_over():
    driver = HoldemDriver([100, 100])
    driver.now_ms += 10 * ALL_THE_TIME_MS
    driver.do(pit.restart_clocks())
    driver.wait(ALL_THE_TIME_MS - 1)
    assert driver.turn == 1


@pytest.mark.parametrize("step_ms", [-900_000, 365 * 86_400_000])
def test_every_deadline_keeps_its_time_left_when_the_clock_is_set(step_ms):
    driver = HoldemDriver([100] * 4)
    driver.seat(5)
    driver.sit_out(5)
    driver.seat(6, 500)
    driver.leave(6)
    driver.wait(1_000)
    driver.now_ms += step_ms
    assert driver.do(pit.step_clock(step_ms)).time_ms == driver.now_ms
    driver.wait(ALL_THE_TIME_MS - 1_001)
    assert driver.turn == 4
    driver.wait(1)
    assert driver.turn == 1
    assert driver.table.away_since_ms[driver.ids[5]] == driver.now_ms - ALL_THE_TIME_MS
    assert (
        driver.table.left_with["player-6"].until_ms == driver.now_ms - ALL_THE_TIME_MS + 3_600_000
    )
    assert driver.replayed() == driver.table
