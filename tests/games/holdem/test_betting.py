import pytest

from croupier.v1.holdem_pb2 import BETTING_LIMIT_FIXED_LIMIT, BETTING_LIMIT_POT_LIMIT
from tests.games.holdem.driver import HoldemDriver

POT = {"limit": BETTING_LIMIT_POT_LIMIT}
FIXED = {"limit": BETTING_LIMIT_FIXED_LIMIT, "blinds": (5, 10)}
LIMPED = "1 call, 2 call, 3 check"

# Stacks are from the button. Each row: stacks, settings, the moves so far, and who may do what.
MENUS = {
    "betting starts left of the big blind": ([100] * 4, {}, "", "4: fold, call 2, raise 4-100"),
    "the big blind has an option": ([100] * 3, {}, "1 call, 2 call", "3: fold, check, raise 4-100"),
    "the flop starts left of the button": ([100] * 3, {}, LIMPED, "2: fold, check, bet 2-98"),
    "play goes left of a folded small blind": (
        [100] * 3, {}, "1 call, 2 fold, 3 check", "3: fold, check, bet 2-98",
    ),
    "heads-up the button acts first": ([100] * 2, {}, "", "1: fold, call 1, raise 4-100"),
    "heads-up the button acts last after the flop": (
        [100] * 2, {}, "1 call, 2 check", "2: fold, check, bet 2-98",
    ),
    "a raise adds at least the largest raise": (
        [100] * 3, {}, "1 raise 10", "2: fold, call 9, raise 18-100",
    ),
    "a short all-in leaves the raise size alone": (
        [100, 13, 100], {}, "1 raise 10, 2 raise 13", "3: fold, call 11, raise 21-100",
    ),
    "a short all-in does not reopen the betting": (
        [200, 19, 200, 16], {}, "4 raise 16, 1 call, 2 raise 19, 3 call", "1: fold, call 3",
    ),
    "short all-ins that add up to a raise reopen it": (
        [14, 18, 200, 200], {}, "4 raise 10, 1 raise 14, 2 raise 18, 3 call",
        "4: fold, call 8, raise 26-200",
    ),
    "a short all-in bet does not reopen it for a player who checked": (
        [100, 100, 3], {}, f"{LIMPED}, 2 check, 3 bet 1, 1 call", "2: fold, call 1",
    ),
    "a stack short of a full raise may go all-in": (
        [31, 100], {}, "1 call, 2 check, 2 bet 22", "1: fold, call 22, raise 29",
    ),
    "and the bettor may then only call or fold": (
        [31, 100], {}, "1 call, 2 check" + ", 2 check, 1 check" * 2 + ", 2 bet 22, 1 raise 29",
        "2: fold, call 7",
    ),
    "all-in may be the only raise": (
        [1200] * 2, {"blinds": (50, 100)}, "1 raise 300, 2 raise 900",
        "1: fold, call 600, raise 1200",
    ),
    "a short big blind does not lower the price": (
        [100, 100, 1], {}, "", "1: fold, call 2, raise 4-100",
    ),
    "the least raise over a straddle is to twice it": (
        [100] * 4, {"straddle_cents": 4}, "", "1: fold, call 4, raise 8-100",
    ),
    "the straddle acts last": (
        [100] * 4, {"straddle_cents": 4}, "1 call, 2 call, 3 call", "4: fold, check, raise 8-100",
    ),
    "after a straddle the least bet is still a big blind": (
        [100] * 3, {"straddle_cents": 4}, "2 call, 3 call, 1 check", "2: fold, check, bet 2-96",
    ),
    "an ante counts towards no call": (
        [100] * 3, {"ante_cents": 1}, "", "1: fold, call 2, raise 4-99",
    ),
    "pot-limit opens for at most 7": ([100] * 3, POT, "", "1: fold, call 2, raise 4-7"),
    "a pot raise counts the call": ([100] * 3, POT, "1 raise 7", "2: fold, call 6, raise 12-23"),
    "pot-limit counts short blinds as full": ([100, 100, 1], POT, "", "1: fold, call 2, raise 4-7"),
    "a pot bet is the pot": ([100] * 3, POT, LIMPED, "2: fold, check, bet 2-6"),
    "fixed-limit has small bets on the flop": ([100] * 3, FIXED, LIMPED, "2: fold, check, bet 10"),
    "and big bets from the turn": (
        [100] * 3, FIXED, f"{LIMPED}, 2 check, 3 check, 1 check", "2: fold, check, bet 20",
    ),
    "the blind and three raises cap the round": (
        [100] * 3, FIXED, "1 raise 20, 2 raise 30, 3 raise 40", "1: fold, call 20",
    ),
    "a bet and three raises cap the round": (
        [100] * 3, FIXED, f"{LIMPED}, 2 bet 10, 3 raise 20, 1 raise 30, 2 raise 40",
        "3: fold, call 20",
    ),
    "the cap is a setting": (
        [100] * 3, FIXED | {"max_raises": 1}, "1 raise 20", "2: fold, call 15",
    ),
    "half a bet counts as a bet": (
        [100, 100, 15], FIXED, f"{LIMPED}, 2 check, 3 bet 5, 1 call", "2: fold, call 5, raise 15",
    ),
    "less than half may be completed": (
        [100, 100, 14], FIXED, f"{LIMPED}, 2 check, 3 bet 4", "1: fold, call 4, raise 10",
    ),
    "but not by a player who checked": (
        [100, 100, 14], FIXED, f"{LIMPED}, 2 check, 3 bet 4, 1 call", "2: fold, call 4",
    ),
}  # fmt: skip


def room_after(stacks, settings, moves):
    driver = HoldemDriver(stacks, **settings)
    if moves:
        driver.play(moves)
    return driver


@pytest.mark.parametrize("case", MENUS)
def test_the_menu_follows_the_rules_and_everything_on_it_works(case):
    *given, expected = MENUS[case]
    driver = room_after(*given)
    assert f"{driver.turn}: {driver.menu}" == expected
    sitting = driver.ids[driver.turn]
    for option in driver.table.hand.options(sitting):
        for cents in (option.min_cents, option.max_cents):
            event = room_after(*given).act(sitting, option.kind, amount_cents=cents)
            assert event.player_acted.kind == option.kind
        assert event.player_acted.all_in == option.all_in


@pytest.mark.parametrize(
    ("stacks", "settings", "moves", "move", "reason"),
    [
        ([100] * 3, {}, "", "2 call", "NOT_YOUR_TURN"),
        ([100] * 3, {}, "1 fold", "1 call", "NOT_YOUR_TURN"),
        ([100] * 3, {}, "", "1 check", "CHECK_FACING_BET"),
        ([100] * 3, {}, LIMPED, "2 call", "NOTHING_TO_CALL"),
        ([100] * 3, {}, "", "1 bet 6", "BET_ALREADY_MADE"),
        ([100] * 3, {}, LIMPED, "2 raise 6", "NOTHING_TO_RAISE"),
        ([100] * 3, {}, "", "1 raise 3", "BET_TOO_SMALL"),
        ([100] * 3, {}, "", "1 raise 101", "BET_OVER_STACK"),
        ([100] * 3, {}, "", "1 raise 0", "BAD_AMOUNT"),
        ([100] * 3, {}, "", "1 raise -6", "BAD_AMOUNT"),
        ([100] * 3, {}, "", f"1 raise {2**63 - 1}", "BAD_AMOUNT"),
        ([100] * 3, {}, "", "1 withdraw", "ACTION_NOT_ALLOWED"),
        ([100] * 3, {}, "", "1 unspecified", "ACTION_NOT_ALLOWED"),
        ([100, 10, 100], {}, "1 raise 20", "2 raise 10", "NO_CHIPS_TO_RAISE"),
        ([50, 13, 50], {}, "1 raise 10, 2 raise 13, 3 call", "1 raise 30", "BETTING_NOT_REOPENED"),
        ([100] * 3, POT, "", "1 raise 8", "BET_OVER_LIMIT"),
        ([100] * 3, FIXED, "", "1 raise 25", "BET_OVER_LIMIT"),
        ([100] * 3, FIXED, "1 raise 20, 2 raise 30, 3 raise 40", "1 raise 50", "RAISES_CAPPED"),
        ([100] * 3, {"blinds": (5, 10), "chip_cents": 5}, "", "1 raise 22", "NOT_WHOLE_CHIPS"),
    ],
)  # fmt: skip
def test_a_refusal_names_the_rule_and_changes_nothing(stacks, settings, moves, move, reason):
    driver = room_after(stacks, settings, moves)
    with driver.refusal(reason):
        driver.play(move)


def test_a_raise_of_the_wrong_size_is_told_the_range():
    driver = HoldemDriver([100] * 3)
    with driver.refusal("BET_TOO_SMALL") as refused:
        driver.play("1 raise 3")
    assert refused.value.metadata == {"min_cents": "4", "max_cents": "100"}


def test_a_raiser_is_asked_when_the_big_blind_goes_all_in():
    driver = HoldemDriver([100, 100])
    driver.play("1 raise 6, 2 raise 100, 1 fold")
    assert driver.stacks == [94, 106]


def test_an_all_in_big_blind_is_never_asked():
    driver = HoldemDriver([100, 100, 1])
    driver.check_down()
    assert driver.ids[3] not in [event.sitting for event in driver.events if event.decision]
    assert driver.pots == [3, 2]


def test_a_player_who_covers_every_all_in_is_not_asked():
    driver = HoldemDriver([2, 100, 100])
    driver.play("1 call, 2 fold")
    assert driver.pots == [5]


def test_a_player_who_could_check_may_fold():
    driver = HoldemDriver([100, 100])
    driver.play("1 call, 2 fold")
    assert driver.stacks == [102, 98]


def test_a_raise_that_nobody_can_match_is_accepted_and_the_excess_returned():
    driver = HoldemDriver([30, 100])
    driver.play("1 raise 30, 2 raise 100")
    assert (driver.pots, driver.showdown.holdem.returned.amount_cents) == ([60], 70)
