"""The systemd unit, and what `croupier up` does for it. No test runs under systemd itself."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.ports import DEALERS
from croupier_ops.local.processes import STOP_S
from croupier_ops.local.services import CROUPIER
from croupier_ops.local.status import status_of

UNIT = Path(__file__).parents[2] / "deploy/systemd/croupier.service"

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


@pytest.fixture
def unit(tmp_path):
    """A copy that names the `croupier` under test."""
    copy = tmp_path / UNIT.name
    copy.write_text(UNIT.read_text().replace("/opt/croupier/venv", sys.prefix))
    return copy


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


@needs_systemd
def test_systemd_finds_no_fault_in_the_unit(unit):
    done = analyze("verify", unit)
    assert (done.returncode, UNIT.name in done.stdout + done.stderr) == (0, False), done.stderr


@needs_systemd
def test_systemd_rates_the_units_exposure_as_low(unit):
    done = analyze("security", "--offline=true", "--threshold=25", unit)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_stop_timeout_outlasts_the_slowest_stop_of_the_largest_floor(new_floor):
    floor = new_floor(start=False)
    floor.change_config(dealers=len(DEALERS))
    minutes = int(re.search(r"^TimeoutStopSec=(\d+)min$", UNIT.read_text(), re.MULTILINE)[1])
    assert minutes * 60 > STOP_S * len(status_of(floor))


def test_up_tells_systemd_once_the_whole_floor_is_ready_and_stops_cleanly(tmp_path):
    name = f"croupier-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind(f"\0{name}")
        notices.settimeout(240)
        variables = {"NOTIFY_SOCKET": f"@{name}", "CROUPIER_DATA": str(tmp_path)}
        with subprocess.Popen([*CROUPIER, "up"], env=os.environ | variables) as up:
            try:
                assert notices.recv(100) == b"READY=1"
                assert all(part["ready"] for part in status_of(DataFolder(tmp_path)).values())
            finally:
                up.terminate()
    assert up.returncode == 0
