import math
import random
from pathlib import Path

import pytest

from croupier.phh.amounts import ONE, format_units
from croupier.phh.files import read_hands
from croupier.phh.replay import Verdict, replay_hand
from tests.phh.histories import ALL_IN, BOARD, DEAL, hand

REAL_HANDS = Path(__file__).parents[3] / "shared" / "hands"
UNSEEN = ["d dh p1 ????", "d dh p2 ????", "d dh p3 ????"]
TIED = ["d dh p1 AsKh", "d dh p2 4s4h", "d dh p3 AhKd"]


def stacks(outcome):
    return " ".join(map(format_units, outcome.finishing_stacks))


@pytest.mark.skipif(not REAL_HANDS.is_dir(), reason="the real hands are not beside the checkout")
def test_every_real_hand_agrees_and_its_rake_makes_up_the_difference():
    count = 0
    for path in sorted(REAL_HANDS.glob("*.phhs")):
        chip = ONE // 2 if path.stem == "pluribus" else None
        for entry in read_hands(path):
            name, fields = entry.name, entry.fields
            outcome = replay_hand(fields, chip)
            assert outcome.verdict == "agrees", (path.name, name, outcome.reason)
            recorded = [round(stack * ONE) for stack in fields["finishing_stacks"]]
            assert sum(outcome.finishing_stacks) == sum(recorded) + fields["_rake"] * ONE
            assert chip is None or outcome.finishing_stacks == recorded
            count += 1
    assert count == 18_821


ENDINGS = {
    "comments and letter case": (
        {"actions": ["# go", *DEAL, "P3 CBR 6 # a steal", "", "p1  f", "p2 f"]}, "99 98 103",
    ),
    "decimals are exact": (
        {"blinds_or_straddles": [0.1, 0.2, 0], "min_bet": 0.2, "starting_stacks": [0.3, 1.1, 9]},
        "0.2 0.9 9.3",
    ),
    "an endless stack": ({"starting_stacks": [math.inf, 100, 100]}, "inf 98 103"),
    "heads-up the blinds and antes are reversed": (
        {
            "antes": [0, 3], "blinds_or_straddles": [1, 2], "starting_stacks": [100, 100],
            "actions": [*DEAL[:2], "p2 cbr 6", "p1 f"],
        },
        "95 105",
    ),
    "a straddle acts last": (
        {"blinds_or_straddles": [1, 2, 4], "actions": [*DEAL, "p1 f", "p2 f"]}, "99 98 103",
    ),
    "a post is live and acts in turn": (
        {"blinds_or_straddles": [1, 2, -2], "actions": [*DEAL, "p3 cc", "p1 f", "p2 f"]},
        "99 98 103",
    ),
    "known cards need not be shown": ({"actions": [*DEAL, *ALL_IN, *BOARD]}, "202 98 0"),
    "a mucked hand loses": (
        {"actions": [*DEAL, *ALL_IN, *BOARD, "p3 sm -", "p1 sm"]}, "0 98 202",
    ),
    "an unknown hand cannot beat a shown one": (
        {"actions": [*UNSEEN, *ALL_IN, "p1 sm ????", "p3 sm 4s5h", *BOARD]}, "0 98 202",
    ),
    "a short ante wins all the antes": (
        {"antes": [5] * 3, "starting_stacks": [2, 9, 9], "actions": [*DEAL, "p3 f", *BOARD]},
        "12 4 4",
    ),
    "unless they are layered": (
        {
            "antes": [5] * 3, "starting_stacks": [2, 9, 9], "actions": [*DEAL, "p3 f", *BOARD],
            "ante_trimming_status": True,
        },
        "6 10 4",
    ),
    "a check with only all-in opponents left": (
        {"starting_stacks": [9, 9, 2], "actions": [*DEAL, "p3 cc", "p1 f", "p2 cc", *BOARD]},
        "8 12 0",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", ENDINGS)
def test_a_hand_with_no_result_still_gets_its_stacks(case):
    changes, expected = ENDINGS[case]
    outcome = replay_hand(hand(finishing_stacks=None, **changes))
    assert (outcome.verdict, stacks(outcome)) == ("no_result", expected)


@pytest.mark.parametrize(
    ("recorded", "verdict"),
    [
        ([99, 98, 103], "agrees"),
        ([99, 98, 102], "agrees"),
        ([99, 98, 105], "differs"),
        ([99, 98, 104], "differs"),
        ([98, 98, 103], "differs"),
        ([100, 98, 102], "differs"),
        ([99, 98, 50], "differs"),
    ],
)
def test_only_a_winner_may_have_less_than_the_rules_give(recorded, verdict):
    outcome = replay_hand(hand(finishing_stacks=recorded))
    assert (outcome.verdict, stacks(outcome)) == (verdict, "99 98 103")


@pytest.mark.parametrize(
    ("recorded", "chip", "computed"),
    [
        ([101, 97, 102], None, "102 97 101"),
        ([101.5, 97, 101.5], None, "101.5 97 101.5"),
        ([102, 97, 101], ONE // 2, "101.5 97 101.5"),
    ],
)
def test_the_chip_decides_a_split_and_either_winner_may_have_the_odd_one(recorded, chip, computed):
    fields = hand(blinds_or_straddles=[1, 3, 0], actions=[*TIED, *ALL_IN, *BOARD])
    outcome = replay_hand(fields | {"finishing_stacks": recorded}, chip)
    assert (outcome.verdict, stacks(outcome)) == ("agrees", computed)


@pytest.mark.parametrize(
    ("actions", "reason"),
    [
        (["p1 f"], "action 4, 'p1 f': out of turn: it is p3's turn"),
        (["p3 cbr 3"], "(from 4 to 100) [BET_TOO_SMALL]"),
        (["p3 cbr 101"], "BET_OVER_STACK"),
        (["p3 cbr -4"], "is not an amount"),
        (["p3 cbr 1e999999999"], "is not an amount"),
        (["p3 cbr 4.000000001"], "more than 8 decimals"),
        (["p4 f"], "the hand has 3 players"),
        (["p3 pb"], "hold'em's actions are"),
        (["d db 2c3c4c"], "it is p3's turn"),
        (["p3 sm -"], "shown when the betting is over"),
        (["d dh p1 2c"], "dealt two cards"),
        (["p3 f", "p1 f", "p2 cc"], "the betting is over"),
        ([*ALL_IN, "d db As2c3c"], "REPEATED_CARD"),
        ([*ALL_IN, "d db 2c3c4x"], "BAD_CARD"),
        ([*ALL_IN, "d db 2c3c4c5c"], "the flop makes a board of 3"),
        ([*ALL_IN, *BOARD, "d db 5c"], "the betting is over"),
        ([*ALL_IN, "p1 sm 5c5d"], "p1 was dealt AsAh"),
    ],
)
def test_an_illegal_hand_names_the_action_and_the_rule(actions, reason):
    outcome = replay_hand(hand(actions=[*DEAL, *actions]))
    assert (outcome.verdict, outcome.finishing_stacks) == ("illegal", None)
    assert reason in outcome.reason
    assert actions[-1] in outcome.reason


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"variant": "FT", "small_bet": 2, "big_bet": 4}, "(to 4) [BET_OVER_LIMIT]"),
        ({"_pot_limit": True, "actions": [*DEAL, "p3 cbr 8"]}, "(from 4 to 7) [BET_OVER_LIMIT]"),
        ({"min_bet": None}, "min_bet: the field is missing"),
        ({"antes": [0, 0]}, "antes: has 2 amounts for 3 players"),
        ({"antes": [0, True, 0]}, "antes: True is not a number"),
        ({"starting_stacks": [100, math.nan, 100]}, "starting_stacks: nan is not a number"),
        ({"starting_stacks": [100, 0, 100]}, "every player needs chips"),
        ({"actions": "p1 f"}, "actions: must be a list"),
    ],
)
def test_limits_and_fields_are_checked(changes, reason):
    outcome = replay_hand(hand(**changes))
    assert outcome.verdict == "illegal"
    assert reason in outcome.reason


@pytest.mark.parametrize("ante", [False, [0], {"cents": 0}])
def test_what_only_looks_like_an_earlier_hands_amount_is_refused(ante):
    assert replay_hand(hand(antes=[0, 0, 0])).verdict == "agrees"
    assert "is not a number" in replay_hand(hand(antes=[0, ante, 0])).reason


def test_another_variant_or_a_showdown_of_unknown_hands_is_unsupported():
    assert replay_hand({"variant": "PO"}).verdict == "unsupported"
    assert replay_hand(hand(actions=[*UNSEEN, *ALL_IN, *BOARD])).verdict == "unsupported"


def test_a_hand_that_stops_early_says_what_comes_next():
    partial = hand(actions=[*DEAL, *ALL_IN], finishing_stacks=None)
    reason = "the actions stop early: the flop is still to be dealt"
    assert replay_hand(partial) == ("no_result", None, reason)
    assert replay_hand(partial | {"finishing_stacks": [0, 98, 202]}).verdict == "differs"


def test_any_jumble_of_fields_and_actions_gets_a_verdict_and_makes_no_chips():
    choose = random.Random(1)
    numbers = [0, 0, 1, 2, 2, -2, 5, 0.5, 100, 100, math.inf]
    junk = [None, [], {}, "x", True, 1e300, [[1]], [1] * 11, -1, "FT"]
    moves = [f"p{n} {verb}" for n in "123" for verb in ("f", "cc", "cbr 5", "sm", "sm ??As")]
    verdicts = set()
    for _ in range(5_000):
        actions = [*choose.choice([DEAL, UNSEEN]), *choose.choice([ALL_IN, []]), *BOARD]
        for _ in range(choose.randrange(3)):
            actions.insert(choose.randint(3, len(actions)), choose.choice(moves))
        changes = {"actions": actions, "ante_trimming_status": choose.random() < 0.5}
        for key in choose.sample(sorted(hand().keys() - {"actions"}), choose.randrange(3)):
            changes[key] = choose.choice([choose.choices(numbers, k=3)] * 30 + junk)
        fields = hand(**changes)
        outcome = replay_hand(fields)
        verdicts.add(outcome.verdict)
        if outcome.finishing_stacks and math.inf not in fields["starting_stacks"]:
            assert sum(outcome.finishing_stacks) == sum(fields["starting_stacks"]) * ONE
    assert verdicts >= set(Verdict) - {Verdict.AGREES}
