"""The cage's commands ask before cash moves, and say what they did."""

import json
import os
import pty
import subprocess

import pytest
from typer.testing import CliRunner

from croupier_cli.main import build_app
from croupier_ops.local.services import CROUPIER
from tests.support.waiting import PATIENCE_S


@pytest.fixture(scope="module")
def run(floor):
    app = build_app()

    def run(*arguments, typed=""):
        variables = {"CROUPIER_DATA": str(floor.path)}
        done = CliRunner().invoke(app, arguments, typed, variables, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        run.stderr = done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout.strip()

    return run


def open_account(run, name, born):
    return run("cage", "open", name, "--born", born, "--json", typed="2468")["card_number"]


def at_a_keyboard(floor, typed, *arguments):
    """Gives the exit status, and all that the terminal showed."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed.encode())
    done = subprocess.run(
        [*CROUPIER, *arguments],
        env=os.environ | {"CROUPIER_DATA": str(floor.path)},
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        timeout=PATIENCE_S,
        check=False,
    )
    os.write(terminal, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(keyboard, 4096)
    os.close(terminal)
    os.close(keyboard)
    return done.returncode, shown.decode()


def test_cash_moves_at_a_keyboard_only_once_the_amount_and_name_are_confirmed(floor, run):
    card = open_account(run, "Odile Avocet", "1971-03-04")

    status, shown = at_a_keyboard(floor, "\n", "cage", "deposit", card, "5000")
    assert "Take 5,000.00 from Odile Avocet?" in shown
    assert (status, "Nothing was done" in shown) == (2, True)
    assert at_a_keyboard(floor, "y\n", "cage", "deposit", card, "500")[0] == 0

    assert run("cage", "pay", card, ".50", "--json")["after_cents"] == 499_50
    assert run.stderr == ""


def test_receipts_fit_80_mm_and_tell_a_credit_from_a_debit(run):
    card = open_account(run, "Maximiliana Bartholomea Godwit-Featherstonehaugh", "1972-05-06")
    run("staff", "add", "pit-80", "--role", "supervisor", typed="a long enough phrase")
    signed = ("--reason", "A long reason. " * 9, "--approver", "pit-80")

    for option, line in (("--add", "Adjustment +50.00"), ("--take", "Adjustment -50.00")):
        receipt = run("cage", "adjust", card, option, "50.", *signed, typed="a long enough phrase")
        assert line in " ".join(receipt.split())
        assert max(map(len, receipt.splitlines())) <= 42


def test_large_cash_alerts_the_cashier_and_is_on_nothing_printed(run):
    card = open_account(run, "Hugo Dunlin", "1973-07-08")
    run("cage", "deposit", card, "9999.99")
    assert run.stderr == ""

    receipt = run("cage", "deposit", card, "0.01")

    assert "deposits by Hugo Dunlin in the last 24 hours come to 10,000.00 or more" in run.stderr
    printed = (receipt + run("cage", "statement", card)).lower()
    assert "flag" not in printed
    assert "large" not in printed


def test_a_limit_or_an_exclusion_says_what_it_changed(run):
    card = open_account(run, "Ines Whimbrel", "1974-09-10")
    for most, said in [
        ("none", "There was no such limit, so nothing changed"),
        ("3h", "binds from now"),
        ("180 min", "already in force, so nothing changed"),
        ("3h30", "takes effect in 24 hours"),
        ("none", "ends in 24 hours"),
        ("3 h", "is cancelled"),
    ]:
        assert said in run("cage", "limit", card, "time", most), most

    assert "is self-excluded until" in run("cage", "exclude", card, "--days", "30", "--yes")
    assert "Nothing changed" in run("cage", "exclude", card, "--days", "7", "--yes")
    assert "is self-excluded until" in run("cage", "exclude", card, "--days", "31", "--yes")
