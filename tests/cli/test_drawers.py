"""A shift by the commands that scripts use."""

import json
import re

from typer.testing import CliRunner

from croupier_cli.main import build_app
from tests.cli.test_cage_keyboard import at_a_keyboard
from tests.wallet.harness import refused

PASSWORD = "a long enough phrase"
SECOND = ("--approver", "pit-shift")


def test_a_shift_with_a_slip_and_a_handover(floor):
    app, variables = build_app(), {"CROUPIER_DATA": str(floor.path)}

    def run(*arguments, typed=PASSWORD):
        done = CliRunner().invoke(app, arguments, typed, variables, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.output

    run("staff", "add", "pit-shift", "--role", "supervisor")
    for username in ("early", "late"):
        run("staff", "add", username, "--role", "cashier")
    opened = run("cage", "open", "Ines Dunlin", "--born", "1970-01-02", "--json", typed="2468")
    card = opened["card_number"]
    run("cage", "deposit", card, "9000")
    run("cage", "vault", "from-bank", "100000", "--reason", "Opening cash", *SECOND)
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
