"""The report and audit commands on a real floor, where the wallet has the names."""

import csv
import io
import json

import pytest

from croupier_ops.errors import UsageError
from tests.cli.in_process import invoke

PASSWORD = "a long enough phrase"


@pytest.fixture(scope="module")
def run(floor):
    def run(*arguments, typed=""):
        done = invoke(arguments, typed, {"CROUPIER_DATA": str(floor.path)})
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    run("staff", "add", "reports-pit", "--role", "supervisor", typed=PASSWORD)
    return run


def open_account(run, name, *more):
    return run("cage", "open", name, "--born", "1971-05-06", "--json", *more, typed="2468\n")


def report(run, *arguments):
    """Over two days, in case the gaming day changes during the test."""
    return run("report", *arguments, "--from", run.first_day, "--to", today(run))


def today(run):
    return run("report", "vault", "--json")["first_day"]


@pytest.fixture(autouse=True)
def first_day(run):
    run.first_day = today(run)


def test_large_cash_names_the_person_until_a_reversal_takes_it_away(run):
    player = open_account(run, "Zoë Großkopf")
    receipts = [
        run("cage", "deposit", player["card_number"], amount, "--json")["number"]
        for amount in ("6000", "3999.99", "0.01")
    ]

    def own(sheet):
        found = report(run, "large", "--json")[sheet]
        return [row for row in found if row["player_id"] == player["player_id"]]

    row = own("large_cash")[-1]
    assert (row["player_name"], row["rolling_cents"]) == ("Zoë Großkopf", 1_000_000)
    assert [part["receipt_number"] for part in row["parts"]] == receipts
    assert f"Zoë Großkopf ({player['player_id']}) deposited" in report(run, "large-cash")
    sheet = report(run, "large", "--format=csv").removeprefix("\ufeff")
    totals = [(row["player_name"], row["total"]) for row in csv.DictReader(io.StringIO(sheet))]
    assert ("Zoë Großkopf", "10000.00") in totals

    reverse = "cage", "reverse", str(receipts[0]), "--reason", "It was 600"
    run(*reverse, "--approver", "reports-pit", typed=PASSWORD)
    assert own("large_cash") == own("large_transactions") == []
    assert {row["difference_cents"] for row in report(run, "drawers", "--json")["cash"]} == {0}


def test_a_ban_and_a_near_match_are_events_of_their_own_found_by_name_or_card(run):
    player = open_account(run, "Quillon Vetch")
    run("cage", "ban", player["card_number"], "--reason", "Collusion")
    for given in "quillon vetch", player["card_number"], player["player_id"]:
        [event] = report(run, "events", "--player", given, "--json")["significant_events"]
        assert (event["kind"], event["player_name"]) == ("player_banned", "Quillon Vetch")
        assert event["detail"] == "until lifted, reason: Collusion"
    assert run("audit", "hands", "--player", "Quillon Vetch").strip() == "No hand matches."
    with pytest.raises(UsageError, match="exactly"):
        run("audit", "hands", "--player", "Quillon")

    open_account(run, "Perpetua Vetch", "--reason", "His twin")
    [event] = report(run, "events", "--player", "Perpetua Vetch", "--json")["significant_events"]
    assert "reason: His twin" in event["detail"]
    assert event["detail"].endswith(f"cleared ids: {player['player_id']}")
