import pytest

from croupier.games.table import seating
from croupier.games.table.view import public_view
from croupier.v1.table_pb2 import TABLE_STATUS_DRAINING
from tests.games.holdem.driver import HoldemDriver


def queue(driver, player_id):
    return driver.do(seating.sit(driver.table, player_id, wait=True)).sitting


def test_a_player_who_names_no_seat_gets_the_lowest_free_one():
    driver = HoldemDriver({1: 100, 3: 100})
    assert driver.do(seating.sit(driver.table, "new")).player_sat.seat == 2


@pytest.mark.parametrize(
    ("seats", "player_id", "seat", "reason"),
    [
        (3, "player-1", 3, "ALREADY_SEATED"),
        (3, "new", 2, "SEAT_TAKEN"),
        (3, "new", 4, "NO_SUCH_SEAT"),
        (2, "new", 0, "TABLE_FULL"),
    ],
)
def test_sitting_down_is_refused_by_name(seats, player_id, seat, reason):
    driver = HoldemDriver([100, 100], seats=seats)
    with driver.refusal(reason):
        seating.sit(driver.table, player_id, seat)


def test_no_event_names_a_player():
    driver = HoldemDriver([100, 100])
    driver.leave(1)
    assert not any(b"player-" in event.SerializeToString() for event in driver.events)


def test_the_waiting_list_fills_free_seats_in_its_order():
    driver = HoldemDriver([100, 100], seats=2)
    first, second = queue(driver, "first"), queue(driver, "second")
    driver.leave(1)
    sittings = [(view.sitting, view.seat) for view in public_view(driver.table).sittings]
    assert sittings == [(first, 1), (driver.ids[2], 2), (second, 0)]


def test_a_player_on_the_waiting_list_can_only_leave():
    driver = HoldemDriver([100, 100], seats=2)
    waiting = queue(driver, "new")
    with driver.refusal("NOT_SEATED"):
        driver.buy(waiting, 100)
    with driver.refusal("NOT_SEATED"):
        seating.sit_out(driver.table, waiting)
    with driver.refusal("ALREADY_SEATED"):
        queue(driver, "new")
    driver.do(seating.leave(driver.table, waiting))
    assert (driver.table.waiting_list, driver.table.sitting_of("new")) == ([], None)


def test_the_waiting_list_has_a_bound():
    driver = HoldemDriver([100, 100], seats=2)
    for number in range(seating.MAX_WAITING_LIST):
        queue(driver, f"waiting-{number}")
    with driver.refusal("WAITING_LIST_FULL"):
        queue(driver, "one more")


def test_a_draining_table_sends_its_waiting_list_away():
    driver = HoldemDriver([100, 100], seats=2)
    queue(driver, "new")
    driver.set_status(TABLE_STATUS_DRAINING)
    assert driver.table.sitting_of("new") is None


def test_a_player_who_sits_out_finishes_the_hand_and_misses_the_next():
    driver = HoldemDriver([100] * 3)
    driver.sit_out(1)
    with driver.refusal("ALREADY_SITTING_OUT"):
        driver.sit_out(1)
    driver.play("1 raise 6")
    driver.deal()
    assert driver.dealt_in == [2, 3]


def test_a_player_who_leaves_folds_in_turn_and_is_cashed_out_when_the_hand_ends():
    driver = HoldemDriver([100] * 3)
    driver.leave(2)
    driver.play("1 raise 6")
    assert (driver.turn, driver.facts("player_left")) == (3, [])
    driver.play("3 fold")
    assert [left.cash_out_cents for left in driver.facts("player_left")] == [99]


def test_a_player_may_finish_the_hand_before_leaving():
    driver = HoldemDriver([100, 100])
    driver.leave(1, finish_hand=True)
    with driver.refusal("ALREADY_LEAVING"):
        driver.sit_in(1)
    driver.play("1 raise 6, 2 fold")
    assert driver.facts("player_left")[0].cash_out_cents == 102


def test_a_player_who_leaves_while_all_in_still_wins():
    driver = HoldemDriver([100, 100], ["AsAh", "KsKh"], "2c 7d 9h 3s Jc")
    driver.play("1 raise 100")
    driver.leave(1)
    driver.play("2 call")
    assert driver.facts("player_left")[0].cash_out_cents == 200


def test_the_next_player_in_a_seat_is_another_sitting():
    driver = HoldemDriver([100, 100])
    driver.leave(1)
    former = driver.ids[1]
    driver.seat(1)
    with driver.refusal("NO_SUCH_SITTING"):
        seating.sit_out(driver.table, former)
