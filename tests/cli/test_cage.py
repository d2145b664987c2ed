"""The cage's commands ask before cash moves, say what they did, and see a shift through."""

import json
import os
import pty
import re
import subprocess

import pytest

from croupier_ops.errors import UsageError
from croupier_ops.local.services import CROUPIER
from tests.cli.in_process import invoke
from tests.support.commands import croupier
from tests.support.partial_floors import floor_with
from tests.support.waiting import PATIENCE_S
from tests.wallet.harness import refused

PASSWORD = "a long enough phrase"
SECOND = ("--approver", "pit-shift")

floor = floor_with("wallet")


@pytest.fixture(scope="module")
def run(floor):
    def run(*arguments, typed=""):
        variables = {"CROUPIER_DATA": str(floor.path)}
        done = invoke(arguments, typed, variables)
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


def test_an_argument_that_is_not_utf_8_is_a_clear_error(floor):
    done = croupier("cage", "balance", os.fsdecode(b"1\xff"), data=floor.path, status=2)
    assert "is not UTF-8 text" in done.stderr


def test_a_shift_with_a_slip_and_a_handover(floor):
    variables = {"CROUPIER_DATA": str(floor.path)}

    def run(*arguments, typed=PASSWORD):
        done = invoke(arguments, typed, variables)
        return json.loads(done.stdout) if "--json" in arguments else done.output

    run("staff", "add", "pit-shift", "--role", "supervisor")
    for username in ("early", "late"):
        run("staff", "add", username, "--role", "cashier")
    opened = run("cage", "open", "Ines Dunlin", "--born", "1970-01-02", "--json", typed="2468")
    card = opened["card_number"]
    run("cage", "deposit", card, "9000")
    run("cage", "vault", "from-bank", "100000", "--reason", "Opening cash", *SECOND)
    # A sign-in with a mistyped password leaves the variable empty.
    variables["CROUPIER_TOKEN"] = ""
    with pytest.raises(UsageError, match="failed sign-in"):
        run("cage", "deposit", card, "50")
    variables["CROUPIER_TOKEN"] = run("staff", "sign-in", "early", "--json")["token"]

    assert "no open drawer" in run("cage", "drawer", "show")
    run("cage", "drawer", "open", "--float", "20000")
    run("cage", "drawer", "fill", "5000", *SECOND)
    slip = str(run("cage", "deposit", card, "32000", "--json")["number"])
    reverse = ("cage", "reverse", slip, "--reason", "Typed 32000", *SECOND)
    status, shown = at_a_keyboard(floor, "\n", *reverse)
    assert (status, "Reverse the deposit of 32,000.00 by Ines Dunlin?" in shown) == (2, True)
    printed = run(*reverse, "--deposit", "3200")
    assert re.search(r"Deposit +3,200.00", printed)
    assert re.findall(r"Balance after +(\S+)", printed) == ["12,200.00"]
    with refused("ALREADY_REVERSED"):
        run(*reverse)
    run("cage", "pay", card, "7450")
    shown = run("cage", "drawer", "show")
    assert ("Reversal" in shown, "20,750" in shown) == (True, False)
    assert shown.count("Ines Dunlin") == 4
    close = ("cage", "drawer", "close", "--count", "20730", *SECOND)
    with refused("COUNT_DIFFERS"):
        run(*close)
    assert "20.00 short" in run(*close, "--reason", "Not found", "--hand-to", "late")

    del variables["CROUPIER_TOKEN"]
    drawers = {
        each["cashier_id"]: each for each in run("cage", "drawer", "list", "--json")["drawers"]
    }
    assert drawers["staff:late"]["expected_cents"] == 20_730_00
    assert drawers["staff:early"]["variance_cents"] == -20_00
    vault = run("cage", "vault", "show")
    assert "Opening cash" in vault

    opened = run("cage", "open", "Odo Whimbrel", "--born", "1971-02-03", "--json", typed="2468")
    card = opened["card_number"]
    for slip in [run("cage", act, card, "50", "--json")["number"] for act in ("deposit", "pay")]:
        printed = run("cage", "reverse", str(slip), "--reason", "Wrong card", *SECOND)
    assert re.findall(r"Balance after +(\S+)", printed) == ["50.00", "0.00"]
    assert "50.00 went back to house:errors" in printed
    assert re.search(r"Repaid to house +-50.00", run("cage", "statement", card))
