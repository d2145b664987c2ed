"""Signals, kills and full disks at chosen moments of `backup` and `restore`."""

import os
import signal
import subprocess
import sys

import pytest

from croupier_ops.backup.draft import new_draft
from croupier_ops.errors import UsageError
from croupier_ops.local.data_folder import DataFolder
from tests.support.backups import UNLOCKED
from tests.support.commands import croupier, croupier_json
from tests.support.waiting import wait_until

# The command, with a fault just before a call of one of its functions.
COMMAND = """
import importlib, os, resource, signal, sys
from croupier_cli.main import main

for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.SIG_DFL)
module = importlib.import_module("croupier_ops.backup.{module}")
real = module.{function}

def with_injected_fault(*arguments):
    if {when}:
        {fault}
    return real(*arguments)

module.{function} = with_injected_fault
main()
"""
FULL_DISK = "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


def sending(number):
    return f"os.kill(os.getpid(), {int(number)})"


def with_fault(fault, place, *arguments, when="True"):
    module, function = place.split(".")
    script = COMMAND.format(module=module, function=function, when=when, fault=fault)
    done = subprocess.run(
        [sys.executable, "-P", "-c", script, *arguments],
        env=os.environ | UNLOCKED,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done.returncode, done.stdout + done.stderr


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        (sending(signal.SIGTERM), (143, "croupier: Interrupted. No backup was taken.\n")),
        (sending(signal.SIGHUP), (129, "croupier: Interrupted. No backup was taken.\n")),
        (FULL_DISK, (2, "croupier: No backup was taken: File too large\n")),
    ],
)
def test_a_backup_that_is_cut_short_leaves_nothing(stopped, tmp_path, fault, outcome):
    command = "backup", tmp_path / "file", "--data", stopped
    assert with_fault(fault, "take.dump_tables", *command) == outcome
    assert list(tmp_path.iterdir()) == [stopped]


@pytest.mark.parametrize(
    ("fault", "place", "status", "said"),
    [
        (sending(signal.SIGTERM), "restore.load_tables", 143, "Nothing was restored"),
        (sending(signal.SIGINT), "restore.prepare_database", 130, "Nothing was restored"),
        (sending(signal.SIGKILL), "restore.load_tables", -signal.SIGKILL, ""),
        (FULL_DISK, "restore.carry_keys", 2, "Nothing was restored: File too large"),
    ],
)
def test_a_restore_that_is_cut_short_leaves_the_floor_and_no_draft(
    backed_up, stopped, fault, place, status, said
):
    before = names_in(stopped), (stopped / "postgres").stat().st_ino
    outcome = with_fault(fault, place, "restore", backed_up.file, "--data", stopped)
    assert outcome[0] == status
    assert said in outcome[1]
    wait_until(lambda: (names_in(stopped), (stopped / "postgres").stat().st_ino) == before)


def test_ctrl_c_during_the_swap_lets_the_restore_finish_and_report(backed_up, stopped):
    command = "restore", backed_up.file, "--data", stopped
    status, said = with_fault(sending(signal.SIGINT), "draft._move", *command)
    assert status == 0
    assert f"What was there is kept in {next(stopped.glob('before-restore-*'))}" in said
    assert not list(stopped.glob(".*"))


def test_a_swap_that_was_killed_halfway_is_finished_and_loses_nothing(backed_up, stopped):
    croupier("keys", "rotate", data=stopped)
    keys = sorted(DataFolder(stopped).keys.ids())
    command = "restore", backed_up.file, "--data", stopped
    # The old database has gone from its place, and the new one is about to come.
    when = "arguments[0] == 'postgres' and arguments[1].name.startswith('.')"
    with_fault(sending(signal.SIGKILL), "draft._move", *command, when=when)
    assert not (stopped / "postgres").exists()

    said = croupier_json("restore", backed_up.file, data=stopped, **UNLOCKED)
    assert said["carried_over"]["counts"]["exclusions"] == 1
    assert said["carried_over"]["lost_payouts_cents"] == 900_000
    assert sorted(DataFolder(stopped).keys.ids()) == keys
    assert not list(stopped.glob(".*"))
    croupier("audit", "verify", data=stopped)


def test_no_new_floor_is_made_where_a_power_cut_ended_a_restore(tmp_path):
    with new_draft(tmp_path), pytest.raises(UsageError, match="was cut short"):
        DataFolder.create(tmp_path)
