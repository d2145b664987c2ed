import pytest

from croupier.games.table import chips, pit, seating
from croupier.games.table.view import public_view
from tests.games.holdem.driver import HoldemDriver

RANGE = {"min_buy_in_cents": 40, "max_buy_in_cents": 200}
MINUTE_MS = 60_000


def sit(driver, player_id="new"):
    return driver.do(seating.sit(driver.table, player_id)).sitting


def request(driver, sitting, cents):
    driver.do(chips.request_buy_in(driver.table, sitting, cents, driver.now_ms))


def room_that_a_winner_left():
    driver = HoldemDriver([450], **RANGE | {"max_buy_in_cents": 450})
    driver.table.settings.max_buy_in_cents = RANGE["max_buy_in_cents"]
    driver.leave(1)
    return driver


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
    driver = HoldemDriver([], blinds=(5, 10), chip_cents=5, **RANGE)
    sitting = sit(driver)
    with driver.refusal(reason):
        request(driver, sitting, cents)


def test_a_top_up_may_be_small_but_not_take_the_stack_over_the_most():
    driver = HoldemDriver([190], **RANGE)
    with driver.refusal("BUY_IN_OUT_OF_RANGE"):
        driver.buy(driver.ids[1], 11)
    driver.buy(driver.ids[1], 10)
    assert driver.stacks == [200]


def test_chips_bought_during_a_hand_play_from_the_next():
    driver = HoldemDriver([50, 50], **RANGE)
    driver.buy(driver.ids[1], 100)
    view = public_view(driver.table).sittings[0]
    assert (view.stack_cents, view.staked_cents, view.waiting_cents) == (49, 1, 100)
    assert driver.menu == "fold, call 1, raise 4-50"
    driver.deal()
    assert driver.start.players[0].stack_cents == 149


def test_one_buy_in_waits_for_the_wallet_at_a_time():
    driver = HoldemDriver([], **RANGE)
    sitting = sit(driver)
    request(driver, sitting, 80)
    with driver.refusal("BUY_IN_PENDING"):
        request(driver, sitting, 80)
    driver.do(chips.close_buy_in(driver.table, sitting, granted=False))
    with driver.refusal("NO_BUY_IN_PENDING"):
        chips.close_buy_in(driver.table, sitting, granted=True)
    assert driver.stacks == [0]


def test_a_player_who_goes_before_the_wallet_answers_is_cashed_out_with_those_chips():
    driver = HoldemDriver([], **RANGE)
    sitting = sit(driver)
    request(driver, sitting, 80)
    driver.do(seating.leave(driver.table, sitting))
    assert driver.facts("player_left") == []
    driver.do(chips.close_buy_in(driver.table, sitting, granted=True))
    assert driver.facts("player_left")[0].cash_out_cents == 80


def test_a_frozen_table_sells_no_chips():
    driver = HoldemDriver([100], **RANGE)
    driver.do(pit.set_frozen(True))
    with driver.refusal("TABLE_FROZEN"):
        driver.buy(driver.ids[1], 10)


def test_whoever_returns_within_the_hour_brings_back_what_they_left_with():
    driver = room_that_a_winner_left()
    driver.do(seating.leave(driver.table, sit(driver, "player-1")))
    driver.wait(10 * MINUTE_MS)
    sitting = sit(driver, "player-1")
    with driver.refusal("BUY_IN_OUT_OF_RANGE") as refused:
        driver.buy(sitting, 200)
    assert refused.value.metadata["min_cents"] == "450"
    driver.buy(sitting, 450)
    assert driver.stacks == [450]


def test_after_an_hour_the_usual_range_holds_again():
    driver = room_that_a_winner_left()
    driver.wait(60 * MINUTE_MS)
    driver.seat(1, 40)
    assert driver.stacks == [40]
