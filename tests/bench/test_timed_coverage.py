"""A new command or page needs a timed step, or a reason in `coverage.ELSEWHERE`."""

import subprocess
import sys
from pathlib import Path

import pytest

from bench.timed import coverage
from bench.timed.steps import Step
from bench.timings import STEPS


def test_each_command_and_route_is_timed_or_has_a_reason_but_not_both():
    left_out = coverage.commands_left_out(STEPS) + coverage.routes_left_out(STEPS)
    assert set(left_out) == set(coverage.ELSEWHERE) - set(coverage.every_method())


def test_a_step_counts_only_for_its_own_command_or_route():
    steps = [Step("cage limits PLAYER"), Step("GET /floor/new-jackpot?game=holdem")]
    left_out = coverage.commands_left_out(steps) + coverage.routes_left_out(steps)
    assert {"cage limit", "POST /floor/new-jackpot", "GET /floor"} <= set(left_out)
    assert not {"cage limits", "GET /floor/new-jackpot"} & set(left_out)


@pytest.mark.long
def test_every_step_runs_and_each_grpc_method_is_called_or_has_a_reason():
    command = [sys.executable, "-m", "bench", "timings", "--quick", "--repeats=1"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "`CroupierService/ReportCard`" in done.stdout
    assert [line for line in done.stdout.splitlines() if "NO REASON" in line] == []
