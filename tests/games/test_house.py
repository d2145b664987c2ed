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
    room = HoldemDriver([100] * 3)
    assert house.wake_ms(room.table, room.now_ms) == room.now_ms + ALL_THE_TIME_MS
    room.wait(ALL_THE_TIME_MS - 1)
    assert room.turn == 1
    room.wait(1)
    assert (room.turn, room.sitting(1).sitting_out, room.sitting(1).time_bank_ms) == (2, True, 0)


def test_a_time_out_checks_when_that_is_free_and_the_player_is_not_waited_for_again():
    room = HoldemDriver([100, 100])
    room.play("1 call")
    room.wait(ALL_THE_TIME_MS)
    assert (room.turn, len(room.table.hand.board)) == (1, 3)
    room.play("1 bet 2")
    assert room.stacks == [102, 98]


def test_a_player_who_comes_back_during_the_hand_is_waited_for_again():
    room = HoldemDriver([100, 100])
    room.play("1 call")
    room.wait(ALL_THE_TIME_MS)
    room.sit_in(2)
    room.play("1 bet 2")
    assert room.turn == 2


def test_the_time_bank_is_spent_past_the_action_time_and_refills_each_hand():
    room = HoldemDriver([100, 100])
    room.wait(ACTION_MS + 3_000)
    room.play("1 call")
    assert room.sitting(1).time_bank_ms == TIME_BANK_MS - 3_000
    room.deal()
    assert room.sitting(1).time_bank_ms == TIME_BANK_MS - 3_000 + TIME_BANK_REFILL_MS
    assert room.sitting(2).time_bank_ms == TIME_BANK_MS


def test_an_answer_to_an_earlier_decision_is_refused():
    room = HoldemDriver([100, 100])
    decision = room.table.hand.decision
    room.play("1 raise 4, 2 raise 8")
    with room.refusal("DECISION_CLOSED"):
        play.act(room.table, room.ids[1], decision, Action(kind=ACTION_KIND_CALL))


def test_the_next_hand_waits_for_the_pause_between_hands():
    room = HoldemDriver([100, 100])
    room.fold_round()
    assert house.wake_ms(room.table, room.now_ms) == room.now_ms + BETWEEN_HANDS_MS
    room.wait(BETWEEN_HANDS_MS - 1)
    assert room.table.hand is None
    room.wait(1)
    assert room.table.hand_number == 2


def test_a_long_absence_cashes_out():
    room = HoldemDriver([100])
    room.sit_out(1)
    assert house.wake_ms(room.table, room.now_ms) == room.now_ms + ABSENCE_MS
    room.wait(ABSENCE_MS - 1)
    assert room.stacks == [100]
    room.wait(1)
    assert room.facts("player_left")[0].cash_out_cents == 100


def test_a_player_who_waits_alone_keeps_the_seat_and_the_table_sleeps():
    room = HoldemDriver([100])
    room.wait(2 * ABSENCE_MS)
    assert (room.stacks, house.wake_ms(room.table, room.now_ms)) == ([100], None)


def test_a_player_with_no_chips_loses_the_seat_after_the_same_absence():
    room = HoldemDriver([100, 100], ["AsAh", "KsKh"], "2c 7d 9h 3s Jc")
    room.play("1 raise 100, 2 call")
    room.wait(ABSENCE_MS)
    assert room.stacks == [200]


def test_clocks_start_afresh_when_a_dealer_takes_over():
    room = HoldemDriver([100, 100])
    room.now_ms += 10 * ALL_THE_TIME_MS
    room.do(pit.restart_clocks())
    room.wait(ALL_THE_TIME_MS - 1)
    assert room.turn == 1


@pytest.mark.parametrize("step_ms", [-900_000, 365 * 86_400_000])
def test_every_deadline_keeps_its_time_left_when_the_clock_is_set(step_ms):
    room = HoldemDriver([100] * 4)
    room.seat(5)
    room.sit_out(5)
    room.seat(6, 500)
    room.leave(6)
    room.wait(1_000)
    room.now_ms += step_ms
    assert room.do(pit.step_clock(step_ms)).time_ms == room.now_ms
    room.wait(ALL_THE_TIME_MS - 1_001)
    assert room.turn == 4
    room.wait(1)
    assert room.turn == 1
    assert room.table.away_since_ms[room.ids[5]] == room.now_ms - ALL_THE_TIME_MS
    assert room.table.left_with["player-6"].until_ms == room.now_ms - ALL_THE_TIME_MS + 3_600_000
    assert room.replayed() == room.table
