"""The cage, staff and terminal commands on a running floor, and the pit's on a frozen table."""

import asyncio
import json

import psycopg
import pytest

from croupier.cards.card import parse_cards
from croupier.client.connection import Unanswered
from croupier.refusals import CallReason, Refused
from croupier_cli.connect.wallet import repeatable
from croupier_ops.errors import UsageError
from tests.cli.in_process import invoke
from tests.support.commands import croupier
from tests.wallet.harness import refused, seeded

PASSWORD = "a long enough phrase"


@pytest.fixture(scope="module")
def run(floor):
    """In this process, which saves the start of one for each command."""

    def run(*arguments, typed="", token=None):
        variables = {"CROUPIER_DATA": str(floor.path), "CROUPIER_TOKEN": token}
        done = invoke(arguments, typed, variables)
        run.stderr = done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout.strip()

    return run


@pytest.fixture
def cage(run):
    return lambda *arguments, **more: run("cage", *arguments, **more)


@pytest.fixture(scope="module")
def approver(run):
    run("staff", "add", "promoted", "--role", "cashier", typed=PASSWORD)
    assert "supervisor" in run("staff", "role", "promoted", "supervisor")
    return "--approver", "promoted"


def opened(cage, name, *more, typed="2468"):
    return cage("open", name, "--born", "1971-03-04", *more, "--json", typed=typed)["card_number"]


def _open(run, name):
    opened = run("cage", "open", name, "--born", "1980-02-29", "--json", typed="\ufeff2468\r\n")
    return opened["card_number"]


def test_a_cashier_signs_in_and_serves_a_player_from_opening_to_payout(run):
    run("staff", "add", "window-1", "--role", "Cashier", typed=PASSWORD)
    run("staff", "add", "pit-1", "--role", "supervisor", typed=PASSWORD)
    token, card = run("staff", "sign-in", "window-1", typed=PASSWORD), _open(run, "[red]Kestrel")

    receipt = run("cage", "deposit", card, "$12,500.50", "--request-id", "a", token=token)
    assert receipt == run("cage", "deposit", card, "12500,5", "--request-id", "a", token=token)
    assert all(words in receipt for words in ("12,500.50", "staff:window-1"))
    assert "FLAGGED" in run.stderr
    assert "FLAGGED" not in receipt
    adjust = ("cage", "adjust", card, "--take", "0.50", "--reason", "miscount")
    with pytest.raises(UsageError, match="--approver"):
        run(*adjust, token=token)
    assert "staff:pit-1" in run(*adjust, "--approver", "pit-1", typed=PASSWORD, token=token)
    assert run("cage", "pay", card, "500", "--json", token=token)["after_cents"] == 12_000_00

    assert "[red]Kestrel" in run("cage", "find", "kestrel", token=token)
    assert run("cage", "balance", card).split() == ["Available", "12,000.00", "Total", "12,000.00"]
    assert run("cage", "statement", card, "--lines", "2").endswith("--page 1")
    assert "Deposit" in run("cage", "statement", card, "--page", "1")
    assert run("cage", "books", "--json")["sum_cents"] == 0

    signed = ("--reason", "why", "--approver", "pit-1")
    deposit = run("cage", "deposit", card, "500", "--json", token=token)
    run("cage", "pay", card, "12200", token=token)
    run("cage", "reverse", str(deposit["number"]), *signed, typed=PASSWORD, token=token)
    credit = ("cage", "adjust", card, "--add", "5", *signed, "--json")
    with pytest.raises(Refused, match=r"have had 200\.00.*--on-top"):
        run(*credit, typed=PASSWORD, token=token)
    assert run(*credit, "--on-top", typed=PASSWORD, token=token)["after_cents"] == 5_00
    run("staff", "sign-out", token=token)
    with refused("TOKEN_REVOKED"):
        run("cage", "books", token=token)


@pytest.mark.parametrize("failure", [Unanswered("No answer"), Refused(CallReason.OVERLOADED)])
def test_an_adjustment_left_in_doubt_tells_its_request_id(run, monkeypatch, failure):
    async def fail(*arguments, **options):
        raise failure

    approver = type(failure).__name__
    run("staff", "add", approver, "--role", "supervisor", typed=PASSWORD)
    monkeypatch.setattr("croupier.client.cage.Cage.adjust", fail)
    monkeypatch.setattr("croupier.client.identity.Identity.sign_out", fail)

    adjust = ("cage", "adjust", "p-0", "--add", "5", "--reason", "miscount")
    with pytest.raises(UsageError, match="run it again with --request-id="):
        run(*adjust, "--approver", approver, typed=PASSWORD)


def test_an_interrupted_command_tells_its_request_id(capsys):
    with pytest.raises(asyncio.CancelledError), repeatable("mine"):
        raise asyncio.CancelledError

    assert "--request-id=mine" in capsys.readouterr().err


def test_staff_change_their_password_and_are_revoked(run):
    run("staff", "add", "window-2", "--role", "cashier", "--name", "Second", typed=PASSWORD)
    token = run("staff", "sign-in", "window-2", typed=PASSWORD)
    run("staff", "password", "window-2", typed=f"{PASSWORD}\nthe second phrase\n", token=token)
    assert run("staff", "sign-in", "window-2", typed="the second phrase", token=token)

    run("staff", "revoke", "Window-2", "--reason", "left")

    assert ["window-2", "Second", "cashier", "revoked"] in map(
        str.split, run("staff", "list").split("\n")
    )


def test_an_administrator_adds_and_resets_a_supervisor_only_with_an_approver(run):
    run("staff", "add", "boss", "--role", "administrator", typed=PASSWORD)
    run("staff", "add", "witness", "--role", "supervisor", typed=PASSWORD)
    boss = run("staff", "sign-in", "boss", typed=PASSWORD)
    add, reset = ("add", "twin", "--role", "supervisor"), ("password", "twin", "--reset")

    for command, password in ((add, "the first phrase"), (reset, "the second phrase")):
        with pytest.raises(UsageError, match=r"takes two people.*--approver"):
            run("staff", *command, typed=password, token=boss)
        typed = f"{password}\n{PASSWORD}\n"
        with refused("SECOND_PERSON_NEEDED"):
            run("staff", *command, "--approver", "boss", typed=typed, token=boss)
        run("staff", *command, "--approver", "witness", typed=typed, token=boss)
        assert run("staff", "sign-in", "twin", typed=password)


def test_a_name_cannot_disturb_a_listing(run, floor):
    name = "Wren \u202eevil\u2028line"
    with refused("BAD_FIELD"):
        _open(run, name)
    with refused("BAD_FIELD"):
        run("terminal", "add", name)
    card = _open(run, "Wren")
    with psycopg.connect(floor.postgres.dsn()) as stored:
        stored.execute("UPDATE croupier.people SET name = %s WHERE card_number = %s", (name, card))

    _, row = run("cage", "find", card).splitlines()

    assert r"Wren \u202eevil\u2028line" in row


def test_a_terminal_enrols_signs_a_player_in_and_is_revoked(run):
    added, card = run("terminal", "add", "By the door", "--json"), _open(run, "Heron")
    terminal = run("terminal", "enrol", added["code"])
    player = run(
        "terminal", "renew", token=run("terminal", "sign-in", card, typed="2468", token=terminal)
    )
    run("terminal", "change-pin", typed="2468\n1357\n", token=player)
    player = run("terminal", "sign-in", card, typed="1357", token=terminal)
    run("cage", "sign-out", card)
    with refused("TOKEN_REVOKED"):
        run("terminal", "renew", token=player)
    run("cage", "reset-pin", card, typed="8642")
    assert run("terminal", "sign-in", card, typed="8642", token=terminal)

    run("terminal", "revoke", added["terminal_id"])

    assert "revoked" in run("terminal", "list").partition(added["terminal_id"])[2].split("\n")[0]


def test_limits_exclusion_and_erasure(run):
    card = _open(run, "Plover")
    run("cage", "limit", card, "time", "90min", "--per", "week")
    run("cage", "limit", card, "deposit", "100")
    shown = run("cage", "limit", card, "deposit", "none")
    assert all(words in shown for words in ("1 h 30 min", "100.00", "no limit from"))
    with pytest.raises(UsageError, match="Nothing was done"):
        run("cage", "exclude", card, "--days", "30")
    run("cage", "exclude", card, "--days", "30", "--yes")
    assert "Self-excluded until" in run("cage", "limits", card)

    with refused("RETENTION_RUNNING"):
        run("cage", "erase", card, "--yes")
    assert run("cage", "policy", "--retention-days", "0", "--json")["minimum_age"] == 18
    run("cage", "erase", card, "--yes")
    run("cage", "policy", "--retention-days", "1826")
    assert run("cage", "find", "Plover") == "No player matches."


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


def test_a_correction_shows_the_accounts_that_it_now_nearly_matches(cage, run):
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


def test_a_terminal_is_fixed_renewed_and_freed(run):
    added = run("terminal", "add", "Seat three", "--json")
    token = run("terminal", "enrol", added["code"])

    run("terminal", "fix", added["terminal_id"], "holdem-1-2", "--seat", "3")

    assert "holdem-1-2, seat 3" in run("terminal", "list")
    assert run("terminal", "renew-token", "--json", token=token)["fixed_seat"] == 3
    run("terminal", "free", added["terminal_id"])
    assert not run("terminal", "renew-token", "--json", token=token).get("fixed_table")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("cage", "deposit", "9999 9999", "5"), "No player has the card"),
        (("cage", "deposit", "p-0", "1,250"), "thousands or decimals"),
        (("cage", "balance", "Somebody"), "No such player"),
        (("cage", "limit", "p-0", "time", "90"), "not a time"),
        (("cage", "adjust", "p-0", "--reason", "why"), "--add AMOUNT or --take"),
        (("staff", "sign-in", "anyone"), "The password is needed"),
        (("terminal", "revoke", "staff:pit-1"), "not a terminal's id"),
        (("pit", "release", "t", "--reason", "why", "--correct", "5"), "not a correction"),
    ],
)
def test_a_mistake_is_named(run, arguments, words):
    with pytest.raises((UsageError, Refused), match=words):
        run(*arguments)


async def test_the_pit_approves_a_held_win_and_corrects_a_frozen_table(harness):
    player, royal = await harness.player(100_00), parse_cards("As Ks Qs Js Ts")
    table = harness.table("prix", seeded("grand-prix-5"))
    sitting = await table.join(player, 100_00)
    for _ in range(2):
        table.grand_prix(sitting, royal, bet=5_00, net=10_000_00, held=5_000_00)
    table.leave(sitting, 99_999_00)
    table.grand_prix(sitting, royal, bet=5_00, net=0, held=7_00)
    await harness.flush()

    async def pit(*arguments):
        done = await asyncio.to_thread(
            croupier,
            *("pit", *arguments, "--wallet", harness.connection.address),
            CROUPIER_TOKEN=harness.connection.token,
            CROUPIER_APPROVER_TOKEN=harness.approver,
        )
        return done.stdout

    assert (await pit("held")).count("5,000.00") == 2
    frozen = await pit("frozen")
    assert "left with 99,999.00, and had 20,100.00" in frozen
    assert f"also holds 7.00 from hand 3 for sitting {sitting}" in frozen
    await pit("approve", "prix", 1, sitting)
    await pit("reject", "prix", 2, sitting, "--reason", "marked cards")
    await pit("release", "prix", "--reason", "miscount", "--correct", f"{sitting}=20,100.00")

    assert await harness.money(player) == (25_100_00, 0, 7_00)
