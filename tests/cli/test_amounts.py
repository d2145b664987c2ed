"""Every command that takes an amount reads it as people type it, or says what is wrong."""

import json

import pytest

from croupier.refusals import Refused
from croupier_ops.errors import UsageError
from tests.cli.in_process import invoke
from tests.support.partial_floors import floor_with

floor = floor_with("wallet", "dealer", "auditor")


@pytest.fixture(scope="module")
def run(floor):
    def run(command, **words):
        arguments = [word.format(**words) for word in command.split()]
        return invoke(arguments, "2468\n", {"CROUPIER_DATA": str(floor.path)}).stdout

    return run


@pytest.fixture(scope="module")
def player(run):
    opened = run("cage open {name} --born 1990-01-01 --json", name="Typed Amounts")
    return json.loads(opened)["player_id"]


@pytest.mark.parametrize(
    ("typed", "read"), [("$1,250.00", "1,250.00"), ("1 250,00 €", "1,250.00"), ("12,50", "12.50")]
)
def test_an_amount_is_read_as_typed(run, player, typed, read):
    for command in (
        "deposit {player} {typed}",
        "pay {player} {typed}",
        "limit {player} loss {typed}",
    ):
        assert read in run(f"cage {command}", player=player, typed=typed).split()


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("1,250", "thousands or decimals"), ("-5", "'-5' is not an amount"), ("1e9", "not an amount")],
)
@pytest.mark.parametrize(
    "command",
    [
        "cage deposit {player} {typed}",
        "cage pay {player} {typed}",
        "cage limit {player} loss {typed}",
        "cage adjust {player} --reason test --add {typed}",
        "cage adjust {player} --reason test --take {typed}",
        "cage policy --cash-threshold {typed}",
        "pit release holdem-1-2 --reason test --correct 1={typed}",
        "pit settings holdem-1-2 max_buy_in={typed}",
        "audit hands --min-size {typed}",
        "play --buy-in {typed}",
        "odds --bet {typed} --cap 25000",
        "odds --bet 5 --cap {typed}",
    ],
)
def test_a_doubtful_amount_is_refused_with_the_cause(run, player, command, typed, cause):
    with pytest.raises((Refused, UsageError), match=cause):
        run(command, player=player, typed=typed)
