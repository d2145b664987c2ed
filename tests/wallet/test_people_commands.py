"""The commands for bans, search and upkeep, on a running floor."""

import pytest

from croupier_ops.errors import UsageError
from tests.wallet.harness import refused
from tests.wallet.test_commands import PASSWORD, run  # noqa: F401


@pytest.fixture
def cage(run):  # noqa: F811
    return lambda *arguments, **more: run("cage", *arguments, **more)


@pytest.fixture(scope="module")
def approver(run):  # noqa: F811
    run("staff", "add", "promoted", "--role", "cashier", typed=PASSWORD)
    assert "supervisor" in run("staff", "role", "promoted", "supervisor")
    return "--approver", "promoted"


def opened(cage, name, *more, typed="2468"):
    return cage("open", name, "--born", "1971-03-04", *more, "--json", typed=typed)["card_number"]


def test_a_banned_player_is_marked_and_a_namesake_needs_a_decision(cage, approver):
    card = opened(cage, "Robert Sanderling")
    cage("deposit", card, "50")

    said = cage("ban", f";{card}?", "--reason", "Collusion")
    cage("freeze-payouts", card, "--reason", "Inquiry", *approver, typed=PASSWORD)

    assert said == "Robert Sanderling is banned until it is lifted."
    assert "BANNED (Collusion); PAYOUTS FROZEN (Inquiry)" in cage("find", "sanderling")
    with refused("PAYOUTS_FROZEN"):
        cage("pay", card, "50")
    with pytest.raises(UsageError, match=r"is banned \(Robert Sanderling\).*--approver"):
        opened(cage, "Bob Sanderling")
    opened(cage, "Bob Sanderling", "--reason", "Twin", *approver, typed=f"2468\n{PASSWORD}\n")
    cage("lift-ban", card, "--reason", "Appeal")
    cage("release-payouts", card, "--reason", "Appeal", *approver, typed=PASSWORD)
    assert cage("pay", card, "50", "--json")["after_cents"] == 0


def test_a_second_ban_says_which_it_replaces(cage):
    card = opened(cage, "Olga Turnstone")
    cage("ban", card, "--reason", "Collusion")

    said = cage("ban", card, "--reason", "Abuse", "--days", "1")

    assert said.endswith("This replaces the ban until it is lifted.")


def test_a_correction_shows_the_accounts_that_it_now_nearly_matches(cage, run):  # noqa: F811
    opened(cage, "William Whimbrel")
    card = opened(cage, "Bill Wimbel")

    cage("correct", card, "--name", "Bill Whimbrel")

    warning = run.stderr.partition("This may be the same person")[2]
    assert ("William Whimbrel" in warning, "Bill" in warning) == (True, False)


def test_only_an_exact_match_names_a_player(cage):
    card = opened(cage, "Joann Dunlinson", "--document", "55501234")

    for text in ("Ann Dunlin", "Dunlinson", "55501234", "1971-03-04"):
        with pytest.raises(UsageError, match="croupier cage find"):
            cage("deposit", text, "5")
    assert cage("find", "joann dunlin").startswith("Near matches:")
    assert cage("nickname", "dunlinson, joann", "Wader") == "Joann Dunlinson plays as Wader."
    assert cage("correct", card, "--name", "Jo Dunlinson", "--json")["nickname"] == "Wader"
    new_card = cage("replace-card", card, "--json")["card_number"]
    with pytest.raises(UsageError, match="No player has the card"):
        cage("balance", card)
    assert new_card in [each["card_number"] for each in cage("list", "--json")["players"]]


def test_a_terminal_is_fixed_renewed_and_freed(run):  # noqa: F811
    added = run("terminal", "add", "Seat three", "--json")
    token = run("terminal", "enrol", added["code"])

    run("terminal", "fix", added["terminal_id"], "holdem-1-2", "--seat", "3")

    assert "holdem-1-2, seat 3" in run("terminal", "list")
    assert run("terminal", "renew-token", "--json", token=token)["fixed_seat"] == 3
    run("terminal", "free", added["terminal_id"])
    assert not run("terminal", "renew-token", "--json", token=token).get("fixed_table")
