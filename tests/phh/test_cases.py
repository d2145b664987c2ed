"""Hands that stop early, record winnings, are run twice or have no betting before the flop."""

from pathlib import Path

import pytest

from croupier.phh.amounts import format_units
from croupier.phh.files import read_hands
from croupier.phh.replay import replay_hand
from tests.phh.histories import ALL_IN, BOARD, DEAL, hand

CASES = Path(__file__).parents[3] / "shared" / "cases"
UNSEEN = ["d dh p1 ????", "d dh p2 ????", "d dh p3 ????"]
TIED = ["d dh p1 AsKh", "d dh p2 4s4h", "d dh p3 AhKd"]
CALLED = ["p3 cbr 6", "p1 cc", "p2 f"]
QUEENS_WIN = ["d db Qc5d8h", "d db 4c", "d db Td"]


def stacks(outcome):
    return " ".join(map(format_units, outcome.finishing_stacks))


@pytest.mark.skipif(not CASES.is_dir(), reason="the shared cases are not beside the checkout")
@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("unfinished", "agrees"),
        ("winnings", "differs"),
        ("run-twice", "agrees"),
        ("bomb-pot", "agrees"),
    ],
)
def test_the_shared_cases(name, verdict):
    (entry,) = read_hands(CASES / f"{name}.phh")
    assert replay_hand(entry.fields).verdict == verdict


@pytest.mark.parametrize(
    ("actions", "recorded", "verdict"),
    [
        ([], [99, 98, 120], "agrees"),
        ([*DEAL, "p3 cbr 6"], [99, 98, 114], "agrees"),
        ([*DEAL, "p3 cbr 6"], [99, 98, 118], "differs"),
        ([*DEAL, *CALLED, BOARD[0]], [94, 98, 114], "agrees"),
        ([*DEAL, *CALLED, BOARD[0]], [94, 98, 128], "differs"),
        ([*DEAL, "p3 cbr 120", "p1 cc", "p2 f"], [0, 98, 0], "agrees"),
        ([*DEAL, "p3 cbr 120", "p1 cc", "p2 f"], [0, 98, 20], "agrees"),
        ([*UNSEEN, *ALL_IN, *BOARD], [0, 98, 20], "agrees"),
        ([*UNSEEN, *ALL_IN, *BOARD], [202, 98, 20], "unsupported"),
        ([*DEAL, *ALL_IN, *BOARD, QUEENS_WIN[0]], [0, 98, 20], "agrees"),
    ],
)
def test_a_hand_that_stops_early_has_the_stacks_of_that_moment(actions, recorded, verdict):
    fields = hand(starting_stacks=[100, 100, 120], actions=actions, finishing_stacks=recorded)
    assert replay_hand(fields).verdict == verdict


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"winnings": [0, 0, 5]}, "agrees"),
        ({"winnings": [0, 0, 4.75]}, "agrees"),
        ({"winnings": [0, 0, 9]}, "agrees"),
        ({"winnings": [0, 0, 0]}, "no_result"),
        ({"winnings": [0, 0, 10]}, "differs"),
        ({"winnings": [1, 0, 4]}, "differs"),
        ({"winnings": [0, 0, 0], "finishing_stacks": [99, 98, 103]}, "agrees"),
        ({"winnings": [5, 0, 0], "finishing_stacks": [99, 98, 103]}, "differs"),
        ({"winnings": [0, 0, 5], "finishing_stacks": [104, 98, 98]}, "differs"),
        ({"winnings": [0, 0, 5], "actions": [*DEAL, "p3 cbr 6"]}, "differs"),
        ({"winnings": [0, 0, 0], "actions": [*DEAL, "p3 cbr 6"]}, "no_result"),
        ({"winnings": [101, 0, 101], "actions": [*TIED, *ALL_IN, *BOARD]}, "agrees"),
        ({"winnings": [102, 0, 102], "actions": [*TIED, *ALL_IN, *BOARD]}, "differs"),
        ({"winnings": [202, 0, 0], "actions": [*TIED, *ALL_IN, *BOARD]}, "differs"),
        ({"winnings": [0, 0, -5]}, "illegal"),
        ({"winnings": [0, 5]}, "illegal"),
    ],
)
def test_winnings_are_a_result(changes, verdict):
    assert replay_hand(hand(**{"finishing_stacks": None} | changes)).verdict == verdict


FLOP_ALL_IN = [*DEAL, *CALLED, BOARD[0], "p1 cbr 94", "p3 cc", *BOARD[1:]]
BOMB_POT = [*DEAL, BOARD[0], "p1 cbr 10", "p2 f", "p3 f"]
NO_BLINDS = {"antes": [5, 5, 5], "blinds_or_straddles": [0, 0, 0]}
ENDINGS = {
    "twice from the start": ({"actions": [*DEAL, *ALL_IN, *BOARD, *QUEENS_WIN]}, "101 98 101"),
    "twice from the flop": ({"actions": [*FLOP_ALL_IN, "d db Qc", "d db 4c"]}, "101 98 101"),
    "three times, and the first run has the odd chip": (
        {"actions": [*FLOP_ALL_IN, "d db Qc", "d db 4c", "d db 5c", "d db 6d"]}, "135 98 67",
    ),
    "each pot is halved": (
        {
            "starting_stacks": [100, 100, 20],
            "actions": [*DEAL, "p3 cbr 20", "p1 cbr 100", "p2 cc", *BOARD, *QUEENS_WIN],
        },
        "190 0 30",
    ),
    "a bomb pot": (NO_BLINDS | {"actions": BOMB_POT}, "110 95 95"),
    "a bomb pot written as blinds": (
        {"blinds_or_straddles": [5, 5, 5], "actions": BOMB_POT}, "110 95 95",
    ),
    "a bomb pot whose checks are written": (
        NO_BLINDS | {"actions": [*DEAL, "p1 cc", "p2 cc", "p3 cc", *BOMB_POT[3:]]}, "110 95 95",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", ENDINGS)
def test_runs_and_bomb_pots_are_played_to_their_stacks(case):
    changes, expected = ENDINGS[case]
    outcome = replay_hand(hand(finishing_stacks=None, **changes))
    assert (outcome.verdict, stacks(outcome)) == ("no_result", expected)


CHECKED_DOWN = [action for cards in BOARD for action in (cards, "p1 cc", "p3 cc")]


@pytest.mark.parametrize(
    ("changes", "verdict", "reason"),
    [
        ({"actions": [*DEAL, *CALLED, *CHECKED_DOWN, "d db 4c"]}, "illegal", "betting is over"),
        ({"actions": [*FLOP_ALL_IN, "d db 3s"]}, "illegal", "REPEATED_CARD"),
        ({"actions": [*FLOP_ALL_IN, "d db 4c5c6c"]}, "illegal", "a board of 4"),
        ({"actions": [*FLOP_ALL_IN, "d db 4c"]}, "differs", "the river is still to be dealt"),
        (NO_BLINDS | {"actions": [*DEAL, "p1 cc", BOARD[0]]}, "illegal", "p2's turn"),
        (NO_BLINDS | {"actions": [*DEAL, *BOARD]}, "illegal", "p1's turn"),
        (NO_BLINDS | {"actions": [*DEAL, BOARD[0], QUEENS_WIN[0]]}, "unsupported", "two boards"),
    ],
)
def test_other_extra_cards_are_not_taken_for_a_run_or_a_bomb_pot(changes, verdict, reason):
    outcome = replay_hand(hand(**changes))
    assert outcome.verdict == verdict
    assert reason in outcome.reason
