"""Partitions between network namespaces. Each test runs the command of `make partitions`."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.faults.partitions.sandbox import why_unavailable

pytestmark = [pytest.mark.long, pytest.mark.timeout(3600)]


@pytest.fixture(autouse=True)
def namespaces():
    if lack := why_unavailable():
        pytest.skip(lack)


@contextmanager
def partitions(folder, *arguments):
    with subprocess.Popen(
        [sys.executable, "-m", "tests.faults.partitions", "--seed=1", *arguments],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"TMPDIR": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as run:
        try:
            yield run
        finally:
            run.terminate()


def test_no_cut_or_delay_loses_anything(tmp_path):
    with partitions(tmp_path) as run:
        output, _ = run.communicate()
    assert run.returncode == 0, output


def test_ctrl_c_leaves_no_process_and_no_file(tmp_path):
    with partitions(tmp_path, "--only", "no_fault", "--rounds=10") as run:
        assert any("longest wait" in line for line in run.stdout)
        assert len(processes_that_name(tmp_path)) > 10
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    assert not processes_that_name(tmp_path)
    assert not list(tmp_path.iterdir())


def processes_that_name(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            text = (process / "environ").read_bytes() + (process / "cmdline").read_bytes()
            if bytes(folder) in text:
                found.append(process.name)
    return found
