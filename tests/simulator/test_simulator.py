import os
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from tests.simulator.mutations import MUTATIONS
from tests.simulator.world import JACKPOT_SEEDS, PHYSICAL_SEEDS, TOURNAMENT_SEEDS, Failure, simulate

_ROOT = Path(__file__).parents[2]
# Each breaks a guarantee that a quicker one breaks too.
_SLOW_MUTATIONS = {
    "dealer_answers_before_the_commit",
    "dealer_forgets_open_buy_ins",
    "dealer_rigs_a_draw",
    "dealer_takes_another_action_for_a_retry",
    "wallet_keeps_a_cent_of_each_prize",
}


def cases(values, long):
    return [pytest.param(each, marks=pytest.mark.long) if each in long else each for each in values]


@cache
def run_of(seed):
    """The report and the trace, which several tests share."""
    trace = []
    return simulate(seed, trace.append), trace


def assert_met(wanted, seeds, counts_of):
    met = Counter()
    for seed in seeds:
        met += counts_of(run_of(seed)[0])
        if wanted <= met.keys():
            return
    pytest.fail(f"no seed had {sorted(wanted - met.keys())}")


@pytest.mark.parametrize("seed", cases(range(1, 23), long=range(7, 23)))
def test_the_guarantees_hold_under_faults(seed):
    report, _ = run_of(seed)
    assert report.faults.total() and report.commands


def test_tournaments_meet_moves_hand_for_hand_failovers_and_payouts():
    wanted = {
        *("late entries", "rebuys", "moves to balance", "moves by a draw", "hand-for-hand rounds"),
        *("failovers in mid-event", "payouts", "played to the end"),
    }
    assert_met(wanted, TOURNAMENT_SEEDS[:20], lambda report: report.tournaments)


def test_jackpots_are_fed_won_rejected_changed_and_retired():
    wanted = {
        *("jackpot_fed", "jackpot_won", "jackpot_changed", "jackpot_retired"),
        *("win_approved", "win_rejected"),
    }
    # Wins are rare, so the search begins at a seed that has had all of these.
    assert_met(wanted, JACKPOT_SEEDS[4:70], lambda report: report.entries)


def test_physical_hands_are_settled_corrected_voided_and_kept_waiting():
    wanted = {"showdown", "ruling", "void", "alert", "croupier"}
    assert_met(wanted, PHYSICAL_SEEDS[:20], lambda report: report.entries)


def test_a_seed_gives_the_same_run_in_another_process_with_another_hash_order():
    replayed = subprocess.run(
        [sys.executable, "-m", "tests.simulator", "--seeds", "3", "--trace"],
        cwd=_ROOT,
        env=os.environ | {"PYTHONHASHSEED": "random"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout.splitlines()
    report, trace = run_of(3)
    assert replayed[: len(trace)] == trace
    assert replayed[-1].split() == ["fingerprint", report.fingerprint]


@pytest.mark.parametrize("name", cases(MUTATIONS, long=_SLOW_MUTATIONS))
def test_a_planted_fault_is_caught(name):
    """A fault may break several guarantees, so seeds are tried until it breaks its own."""
    mutation = MUTATIONS[name]
    with mutation.planted():
        for seed in mutation.seeds:
            try:
                simulate(seed, faults=mutation.faults)
            except Failure as failure:
                assert f"python -m tests.simulator --seeds {seed} --trace" in str(failure)
                if getattr(failure.__cause__, "guarantee", None) == mutation.breaks:
                    return
    pytest.fail("the model did not notice")
