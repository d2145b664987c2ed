import pytest

from croupier.games.table import pit, play, seating
from croupier.v1.events_pb2 import VOID_CAUSE_SUPERVISOR
from croupier.v1.table_pb2 import (
    TABLE_STATUS_CLOSED,
    TABLE_STATUS_CLOSING,
    TABLE_STATUS_DRAINING,
    TABLE_STATUS_OPEN,
    TABLE_STATUS_PAUSED,
    TableSettings,
)
from tests.games.holdem.driver import ABSENCE_MS, ACTION_MS, HoldemDriver, holdem_settings


def cash_outs(room):
    return [left.cash_out_cents for left in room.facts("player_left")]


def test_a_pause_stops_the_hand_and_every_clock():
    room = HoldemDriver([100] * 3)
    room.seat(4)
    room.sit_out(4)
    room.set_status(TABLE_STATUS_PAUSED)
    with room.refusal("TABLE_PAUSED"):
        room.play("1 call")
    room.wait(2 * ABSENCE_MS)
    room.set_status(TABLE_STATUS_OPEN)
    room.wait(ACTION_MS)
    assert (room.turn, cash_outs(room)) == (1, [])


def test_a_draining_table_plays_on_seats_nobody_and_closes_once_empty():
    room = HoldemDriver([100, 100])
    room.set_status(TABLE_STATUS_DRAINING)
    with room.refusal("TABLE_NOT_OPEN"):
        seating.sit(room.table, "new")
    room.deal()
    room.leave(2)
    assert room.table.status == TABLE_STATUS_DRAINING
    room.leave(1)
    assert room.table.status == TABLE_STATUS_CLOSED


def test_a_closing_table_finishes_its_hand_and_cashes_everyone_out():
    room = HoldemDriver([100, 100])
    room.set_status(TABLE_STATUS_CLOSING)
    with room.refusal("TABLE_NOT_OPEN"):
        room.buy(room.ids[1], 10)
    room.play("1 fold")
    assert (cash_outs(room), room.table.status) == ([99, 101], TABLE_STATUS_CLOSED)


def test_a_closed_table_can_only_be_opened_again():
    room = HoldemDriver([])
    room.set_status(TABLE_STATUS_CLOSING)
    with room.refusal("TABLE_NOT_OPEN"):
        room.set_status(TABLE_STATUS_PAUSED)
    room.set_status(TABLE_STATUS_OPEN)
    with room.refusal("STATUS_UNCHANGED"):
        room.set_status(TABLE_STATUS_OPEN)
    with room.refusal("BAD_FIELD"):
        room.set_status(TABLE_STATUS_CLOSED)


def test_new_settings_begin_with_the_next_hand():
    room = HoldemDriver([100, 100])
    room.do(pit.change_settings(room.table, holdem_settings(blinds=(5, 10))))
    assert room.menu == "fold, call 1, raise 4-100"
    room.deal()
    assert room.posted == ["2 small_blind 5", "1 big_blind 10"]


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        (TableSettings(grand_prix={}), "game"),
        (holdem_settings(blinds=(5, 10), chip_cents=5), "chip_cents"),
        (holdem_settings(seats=4), "seats"),
    ],
)
def test_settings_that_would_strand_a_player_are_refused(settings, key):
    room = HoldemDriver({5: 100})
    with room.refusal("BAD_SETTINGS") as refused:
        pit.change_settings(room.table, settings)
    assert refused.value.metadata["key"] == key


def test_a_void_returns_every_stake_and_only_the_hand_in_play_can_be_voided():
    room = HoldemDriver([100] * 3, ante_cents=1)
    room.play("1 raise 99, 2 fold")
    with room.refusal("NO_SUCH_HAND"):
        play.void_hand(room.table, 2, room.deck, VOID_CAUSE_SUPERVISOR)
    voided = room.do(play.void_hand(room.table, 1, room.deck, VOID_CAUSE_SUPERVISOR))
    assert (room.stacks, voided.hand_voided.secret) == ([100] * 3, b"")


def test_a_frozen_table_starts_no_hand_until_it_is_released():
    room = HoldemDriver([100, 100])
    room.do(pit.set_frozen(True))
    room.fold_round()
    room.wait(ACTION_MS)
    assert room.table.hand is None
    room.do(pit.set_frozen(False))
    assert room.table.hand_number == 2
