import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.simulator.mutations import MUTATIONS
from tests.simulator.world import JACKPOT_SEEDS, PHYSICAL_SEEDS, TOURNAMENT_SEEDS, Failure, simulate

_ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("seed", range(1, 9))
def test_the_guarantees_hold_under_faults(seed):
    report = simulate(seed)
    assert report.faults.total() and report.commands


def test_tournaments_meet_moves_hand_for_hand_failovers_and_payouts():
    wanted = {
        *("late entries", "rebuys", "moves to balance", "moves by a draw", "hand-for-hand rounds"),
        *("failovers in mid-event", "payouts", "played to the end"),
    }
    met = Counter()
    for seed in TOURNAMENT_SEEDS[2:20]:
        met += simulate(seed).tournaments
        if wanted <= met.keys():
            return
    pytest.fail(f"no seed had {sorted(wanted - met.keys())}")


def test_jackpots_are_fed_won_rejected_changed_and_retired():
    wanted = {
        *("jackpot_fed", "jackpot_won", "jackpot_changed", "jackpot_retired"),
        *("win_approved", "win_rejected"),
    }
    met = Counter()
    for seed in JACKPOT_SEEDS[1:20]:
        met += simulate(seed).entries
        if wanted <= met.keys():
            return
    pytest.fail(f"no seed had {sorted(wanted - met.keys())}")


def test_physical_hands_are_settled_corrected_voided_and_kept_waiting():
    wanted, met = {"showdown", "ruling", "void", "alert", "croupier"}, Counter()
    for seed in PHYSICAL_SEEDS[1:20]:
        met += simulate(seed).entries
        if wanted <= met.keys():
            return
    pytest.fail(f"no seed had {sorted(wanted - met.keys())}")


def test_a_seed_gives_the_same_run_in_another_process_with_another_hash_order():
    replayed = subprocess.run(
        [sys.executable, "-m", "tests.simulator", "--seeds", "3", "--trace"],
        cwd=_ROOT,
        env=os.environ | {"PYTHONHASHSEED": "random"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout.splitlines()
    trace = []
    report = simulate(3, trace.append)
    assert replayed[: len(trace)] == trace
    assert replayed[-1].split() == ["fingerprint", report.fingerprint]


@pytest.mark.parametrize("name", MUTATIONS)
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
