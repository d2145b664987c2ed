import pytest

from croupier.games.table import seating
from croupier.games.table.view import public_view
from croupier.v1.table_pb2 import TABLE_STATUS_DRAINING
from tests.games.holdem.driver import HoldemDriver


def queue(room, player_id):
    return room.do(seating.sit(room.table, player_id, wait=True)).sitting


def test_a_player_who_names_no_seat_gets_the_lowest_free_one():
    room = HoldemDriver({1: 100, 3: 100})
    assert room.do(seating.sit(room.table, "new")).player_sat.seat == 2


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
    room = HoldemDriver([100, 100], seats=seats)
    with room.refusal(reason):
        seating.sit(room.table, player_id, seat)


def test_no_event_names_a_player():
    room = HoldemDriver([100, 100])
    room.leave(1)
    assert not any(b"player-" in event.SerializeToString() for event in room.events)


def test_the_waiting_list_fills_free_seats_in_its_order():
    room = HoldemDriver([100, 100], seats=2)
    first, second = queue(room, "first"), queue(room, "second")
    room.leave(1)
    sittings = [(view.sitting, view.seat) for view in public_view(room.table).sittings]
    assert sittings == [(first, 1), (room.ids[2], 2), (second, 0)]


def test_a_player_on_the_waiting_list_can_only_leave():
    room = HoldemDriver([100, 100], seats=2)
    waiting = queue(room, "new")
    with room.refusal("NOT_SEATED"):
        room.buy(waiting, 100)
    with room.refusal("NOT_SEATED"):
        seating.sit_out(room.table, waiting)
    with room.refusal("ALREADY_SEATED"):
        queue(room, "new")
    room.do(seating.leave(room.table, waiting))
    assert (room.table.waiting_list, room.table.sitting_of("new")) == ([], None)


def test_the_waiting_list_has_a_bound():
    room = HoldemDriver([100, 100], seats=2)
    for number in range(seating.MAX_WAITING_LIST):
        queue(room, f"waiting-{number}")
    with room.refusal("WAITING_LIST_FULL"):
        queue(room, "one more")


def test_a_draining_table_sends_its_waiting_list_away():
    room = HoldemDriver([100, 100], seats=2)
    queue(room, "new")
    room.set_status(TABLE_STATUS_DRAINING)
    assert room.table.sitting_of("new") is None


def test_a_player_who_sits_out_finishes_the_hand_and_misses_the_next():
    room = HoldemDriver([100] * 3)
    room.sit_out(1)
    with room.refusal("ALREADY_SITTING_OUT"):
        room.sit_out(1)
    room.play("1 raise 6")
    room.deal()
    assert room.dealt_in == [2, 3]


def test_a_player_who_leaves_folds_in_turn_and_is_cashed_out_when_the_hand_ends():
    room = HoldemDriver([100] * 3)
    room.leave(2)
    room.play("1 raise 6")
    assert (room.turn, room.facts("player_left")) == (3, [])
    room.play("3 fold")
    assert [left.cash_out_cents for left in room.facts("player_left")] == [99]


def test_a_player_may_finish_the_hand_before_leaving():
    room = HoldemDriver([100, 100])
    room.leave(1, finish_hand=True)
    with room.refusal("ALREADY_LEAVING"):
        room.sit_in(1)
    room.play("1 raise 6, 2 fold")
    assert room.facts("player_left")[0].cash_out_cents == 102


def test_a_player_who_leaves_while_all_in_still_wins():
    room = HoldemDriver([100, 100], ["AsAh", "KsKh"], "2c 7d 9h 3s Jc")
    room.play("1 raise 100")
    room.leave(1)
    room.play("2 call")
    assert room.facts("player_left")[0].cash_out_cents == 200


def test_the_next_player_in_a_seat_is_another_sitting():
    room = HoldemDriver([100, 100])
    room.leave(1)
    former = room.ids[1]
    room.seat(1)
    with room.refusal("NO_SUCH_SITTING"):
        seating.sit_out(room.table, former)
