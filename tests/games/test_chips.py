import pytest

from croupier.games.table import chips, pit, seating
from croupier.games.table.view import public_view
from tests.games.holdem.driver import HoldemDriver

RANGE = {"min_buy_in_cents": 40, "max_buy_in_cents": 200}
MINUTE_MS = 60_000


def sit(room, player_id="new"):
    return room.do(seating.sit(room.table, player_id)).sitting


def request(room, sitting, cents):
    room.do(chips.request_buy_in(room.table, sitting, cents, room.now_ms))


def room_that_a_winner_left():
    room = HoldemDriver([450], **RANGE | {"max_buy_in_cents": 450})
    room.table.settings.max_buy_in_cents = RANGE["max_buy_in_cents"]
    room.leave(1)
    return room


@pytest.mark.parametrize(
    ("cents", "reason"),
    [
        (35, "BUY_IN_OUT_OF_RANGE"),
        (205, "BUY_IN_OUT_OF_RANGE"),
        (42, "NOT_WHOLE_CHIPS"),
        (0, "BAD_AMOUNT"),
        (-50, "BAD_AMOUNT"),
        (2**63 - 1, "BAD_AMOUNT"),
    ],
)
def test_a_buy_in_is_whole_chips_within_the_range(cents, reason):
    room = HoldemDriver([], blinds=(5, 10), chip_cents=5, **RANGE)
    sitting = sit(room)
    with room.refusal(reason):
        request(room, sitting, cents)


def test_a_top_up_may_be_small_but_not_take_the_stack_over_the_most():
    room = HoldemDriver([190], **RANGE)
    with room.refusal("BUY_IN_OUT_OF_RANGE"):
        room.buy(room.ids[1], 11)
    room.buy(room.ids[1], 10)
    assert room.stacks == [200]


def test_chips_bought_during_a_hand_play_from_the_next():
    room = HoldemDriver([50, 50], **RANGE)
    room.buy(room.ids[1], 100)
    view = public_view(room.table).sittings[0]
    assert (view.stack_cents, view.staked_cents, view.waiting_cents) == (49, 1, 100)
    assert room.menu == "fold, call 1, raise 4-50"
    room.deal()
    assert room.start.players[0].stack_cents == 149


def test_one_buy_in_waits_for_the_wallet_at_a_time():
    room = HoldemDriver([], **RANGE)
    sitting = sit(room)
    request(room, sitting, 80)
    with room.refusal("BUY_IN_PENDING"):
        request(room, sitting, 80)
    room.do(chips.close_buy_in(room.table, sitting, granted=False))
    with room.refusal("NO_BUY_IN_PENDING"):
        chips.close_buy_in(room.table, sitting, granted=True)
    assert room.stacks == [0]


def test_a_player_who_goes_before_the_wallet_answers_is_cashed_out_with_those_chips():
    room = HoldemDriver([], **RANGE)
    sitting = sit(room)
    request(room, sitting, 80)
    room.do(seating.leave(room.table, sitting))
    assert room.facts("player_left") == []
    room.do(chips.close_buy_in(room.table, sitting, granted=True))
    assert room.facts("player_left")[0].cash_out_cents == 80


def test_a_frozen_table_sells_no_chips():
    room = HoldemDriver([100], **RANGE)
    room.do(pit.set_frozen(True))
    with room.refusal("TABLE_FROZEN"):
        room.buy(room.ids[1], 10)


def test_whoever_returns_within_the_hour_brings_back_what_they_left_with():
    room = room_that_a_winner_left()
    room.do(seating.leave(room.table, sit(room, "player-1")))
    room.wait(10 * MINUTE_MS)
    sitting = sit(room, "player-1")
    with room.refusal("BUY_IN_OUT_OF_RANGE") as refused:
        room.buy(sitting, 200)
    assert refused.value.metadata["min_cents"] == "450"
    room.buy(sitting, 450)
    assert room.stacks == [450]


def test_after_an_hour_the_usual_range_holds_again():
    room = room_that_a_winner_left()
    room.wait(60 * MINUTE_MS)
    room.seat(1, 40)
    assert room.stacks == [40]
