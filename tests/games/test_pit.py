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


def cash_outs(driver):
    return [left.cash_out_cents for left in driver.facts("player_left")]


def test_a_pause_stops_the_hand_and_every_clock():
    driver = HoldemDriver([100] * 3)
    driver.seat(4)
    driver.sit_out(4)
    driver.set_status(TABLE_STATUS_PAUSED)
    with driver.refusal("TABLE_PAUSED"):
        driver.play("1 call")
    driver.wait(2 * ABSENCE_MS)
    driver.set_status(TABLE_STATUS_OPEN)
    driver.wait(ACTION_MS)
    assert (driver.turn, cash_outs(driver)) == (1, [])


def test_a_draining_table_plays_on_seats_nobody_and_closes_once_empty():
    driver = HoldemDriver([100, 100])
    driver.set_status(TABLE_STATUS_DRAINING)
    with driver.refusal("TABLE_NOT_OPEN"):
        seating.sit(driver.table, "new")
    driver.deal()
    driver.leave(2)
    assert driver.table.status == TABLE_STATUS_DRAINING
    driver.leave(1)
    assert driver.table.status == TABLE_STATUS_CLOSED


def test_a_closing_table_finishes_its_hand_and_cashes_everyone_out():
    driver = HoldemDriver([100, 100])
    driver.set_status(TABLE_STATUS_CLOSING)
    with driver.refusal("TABLE_NOT_OPEN"):
        driver.buy(driver.ids[1], 10)
    driver.play("1 fold")
    assert (cash_outs(driver), driver.table.status) == ([99, 101], TABLE_STATUS_CLOSED)


def test_a_closed_table_can_only_be_opened_again():
    driver = HoldemDriver([])
    driver.set_status(TABLE_STATUS_CLOSING)
    with driver.refusal("TABLE_NOT_OPEN"):
        driver.set_status(TABLE_STATUS_PAUSED)
    driver.set_status(TABLE_STATUS_OPEN)
    with driver.refusal("STATUS_UNCHANGED"):
        driver.set_status(TABLE_STATUS_OPEN)
    with driver.refusal("BAD_FIELD"):
        driver.set_status(TABLE_STATUS_CLOSED)


def test_new_settings_begin_with_the_next_hand():
    driver = HoldemDriver([100, 100])
    driver.do(pit.change_settings(driver.table, holdem_settings(blinds=(5, 10))))
    assert driver.menu == "fold, call 1, raise 4-100"
    driver.deal()
    assert driver.posted == ["2 small_blind 5", "1 big_blind 10"]


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        (TableSettings(grand_prix={}), "game"),
        (holdem_settings(blinds=(5, 10), chip_cents=5), "chip_cents"),
        (holdem_settings(seats=4), "seats"),
    ],
)
def test_settings_that_would_strand_a_player_are_refused(settings, key):
    driver = HoldemDriver({5: 100})
    with driver.refusal("BAD_SETTINGS") as refused:
        pit.change_settings(driver.table, settings)
    assert refused.value.metadata["key"] == key


def test_a_void_returns_every_stake_and_only_the_hand_in_play_can_be_voided():
    driver = HoldemDriver([100] * 3, ante_cents=1)
    driver.play("1 raise 99, 2 fold")
    with driver.refusal("NO_SUCH_HAND"):
        play.void_hand(driver.table, 2, driver.deck, VOID_CAUSE_SUPERVISOR)
    voided = driver.do(play.void_hand(driver.table, 1, driver.deck, VOID_CAUSE_SUPERVISOR))
    assert (driver.stacks, voided.hand_voided.secret) == ([100] * 3, b"")


def test_a_frozen_table_starts_no_hand_until_it_is_released():
    driver = HoldemDriver([100, 100])
    driver.do(pit.set_frozen(True))
    driver.fold_round()
    driver.wait(ACTION_MS)
    assert driver.table.hand is None
    driver.do(pit.set_frozen(False))
    assert driver.table.hand_number == 2
