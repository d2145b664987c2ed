import subprocess
import sys

import pytest
import typer
from typer.main import get_command
from typer.testing import CliRunner

from croupier.runtime.security.identity import Tokens
from croupier.v1.access_pb2 import ROLE_CASHIER
from croupier_cli.connect.target import Target, with_target
from croupier_cli.main import build_app
from croupier_ops.errors import UsageError
from tests.support.partial_floors import floor_with

EVERY_COMMAND = get_command(build_app()).commands

app = typer.Typer()

floor = floor_with()


@app.command()
@with_target
async def where(target: Target, service: str) -> None:
    async with target.connect(service, ROLE_CASHIER) as connection:
        print(connection.address, connection.token)


def run(*arguments, **variables):
    return CliRunner().invoke(app, arguments, env=variables, catch_exceptions=False).stdout.split()


def test_the_owner_needs_only_the_folder(floor):
    address, token = run("wallet", "--data", str(floor.path))
    caller = Tokens(floor.keys.token_public_keys, lambda caller: False).verify(token)
    assert (address, caller.subject, caller.role) == (
        floor.address("wallet"),
        "owner",
        ROLE_CASHIER,
    )
    assert run("wallet", "--data", str(floor.path), "--token", "mine") == [address, "mine"]


def test_an_empty_token_does_not_act_as_the_owner(floor):
    with pytest.raises(UsageError, match="failed sign-in"):
        run("wallet", "--data", str(floor.path), CROUPIER_TOKEN="")
    with pytest.raises(UsageError, match="failed sign-in"):
        run("wallet", "--data", str(floor.path), "--token", "")
    assert run("wallet", "--wallet", "localhost:1", "--token", "mine", CROUPIER_TOKEN="") == [
        "localhost:1",
        "mine",
    ]


def test_another_floor_needs_its_address_and_a_token():
    assert run("wallet", "--wallet", "localhost:1", CROUPIER_TOKEN="mine") == [
        "localhost:1",
        "mine",
    ]
    with pytest.raises(UsageError, match="needs a token"):
        run("wallet", "--wallet", "localhost:1")
    with pytest.raises(UsageError, match="give --dealer"):
        run("dealer", "--wallet", "localhost:1", "--token", "mine")


def test_a_stopped_floor_is_said_to_be_so(new_floor):
    with pytest.raises(UsageError, match="not running"):
        run("wallet", "--data", str(new_floor(start=False).path))


def test_finding_the_commands_imports_nothing_heavy():
    script = "import sys, croupier_cli.main as main; main.build_app(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"grpc", "numpy", "psycopg", "pydantic", "google.protobuf", "cryptography"}


def test_an_audit_of_the_database_imports_nothing_that_it_may_not_need():
    script = (
        "import sys, croupier_cli.connect.journal, croupier_auditor.offline.verify_database;"
        " print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"grpc", "jwt", "numpy", "prometheus_client", "pydantic", "rich"}


@pytest.mark.parametrize("name", EVERY_COMMAND)
def test_a_command_that_is_loaded_alone_is_the_same(name):
    assert len(build_app(name).registered_groups) == 1
    assert outline(get_command(build_app(name)).commands[name]) == outline(EVERY_COMMAND[name])


def outline(command):
    inner = {name: outline(each) for name, each in getattr(command, "commands", {}).items()}
    return command.help, [param.name for param in command.params], inner
