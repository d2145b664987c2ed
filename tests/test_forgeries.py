"""A superuser of a private floor's database adds to its history, and two people undo that."""

import asyncio
import json
import shutil
from datetime import date
from urllib.request import urlopen

import pytest

from croupier.client.cage import Cage
from croupier.client.identity import Identity
from croupier.journal import LEDGER_LOG, table_log
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_CASHIER, ROLE_SUPERVISOR
from croupier.v1.control_pb2 import ControlEvent
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checkpoints.format import heads_of
from croupier_cli.connect.journal import verify_floor
from croupier_ops.errors import UsageError
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.supervisor import database as database_of
from croupier_ops.local.supervisor import running
from tests.dealer.harness import holdem
from tests.support.backups import UNLOCKED
from tests.support.commands import croupier, croupier_json
from tests.support.floor_harness import harness_on
from tests.support.forging import chain_at_end, change, forge, forge_deposit
from tests.support.partial_floors import PLAY, running_only
from tests.support.servers import Database
from tests.support.waiting import eventually, wait_until

PASSWORD = "a supervisor's password"
SET_ASIDE = "audit", "set-aside", "--reason", "The database was broken into"


async def staff_and_a_player(floor):
    async with floor.connect("wallet", floor.token(ROLE_ADMINISTRATOR)) as connection:
        for name, role in ("sue", ROLE_SUPERVISOR), ("sam", ROLE_SUPERVISOR), ("cal", ROLE_CASHIER):
            await Identity(connection).add_staff(name, name, role, PASSWORD)
        account = await Cage(connection).open_account("Ann Lee", date(1980, 2, 29), "73194628")
        await Cage(connection).deposit(account.player_id, 100_00)
    return account.player_id


def as_superuser(floor, dsn=None):
    return Database("croupier", dsn or floor.postgres.dsn(), {})


def forged_metric(floor, service, log):
    metrics = urlopen(f"http://{floor.metrics_address(service)}/metrics").read().decode()
    return f'croupier_forged_entries{{log="{log}"}} 1.0' in metrics


def named(verdict):
    return [(each["check"], each["log"], int(each["position"])) for each in verdict["findings"]]


def set_aside(floor, *options, password=PASSWORD, status=0):
    lines = f"{password}\n" * 2
    return croupier(*SET_ASIDE, *options, data=floor.path, input=lines, status=status)


def acts_in_report(floor):
    report = croupier_json("report", "events", "--kind", "entries_set_aside", data=floor.path)
    return report["significant_events"]


@pytest.fixture(scope="module")
def casino(tmp_path_factory):
    """A running floor and its player. Each test leaves it clean."""
    floor = DataFolder.create(tmp_path_factory.mktemp("floor"), demo=True)
    with running_only(floor, *PLAY, "auditor"):
        yield floor, asyncio.run(staff_and_a_player(floor))
    shutil.rmtree(floor.postgres.folder)


async def test_a_forged_deposit_is_never_built_on_and_two_people_set_it_aside(casino, tmp_path):
    floor, player_id = casino
    database = as_superuser(floor)
    async with harness_on(floor) as harness:
        await harness.deal(holdem())
        forged = forge_deposit(database, player_id, 5_000_00)
        finding = [("voucher", LEDGER_LOG, forged.position)]

        # The hand goes on, and its settlement stops the wallet.
        await harness.finish_hand()
        for service in ("wallet", "auditor"):
            wait_until(lambda service=service: forged_metric(floor, service, LEDGER_LOG))
        assert (
            f"No writer vouched for entry {forged.position}"
            in (floor.logs / "wallet.log").read_text()
        )
        assert chain_at_end(database, LEDGER_LOG).position == forged.position
        assert named(croupier_json("audit", "verify", data=floor.path, status=1)) == finding
        assert named(croupier_json("audit", "status", data=floor.path, status=1)) == finding
        signed = heads_of(CheckpointFolder(floor.checkpoints).last())
        assert signed[LEDGER_LOG].position == forged.position - 1

        export, public = tmp_path / "export", tmp_path / "public"
        croupier("audit", "export", "--format=journal", "--out", export, data=floor.path)
        shutil.copytree(
            floor.keys.folder, public, ignore=shutil.ignore_patterns("*.key", "*.token")
        )
        assert (
            named(croupier_json("audit", "verify", export, "--keys", public, status=1)) == finding
        )

        done = json.loads(set_aside(floor, "--staff=sam", "--approver=sue", "--json").stdout)

        assert (await harness.wallet.balance(player_id)).available_cents == 100_00
    assert database.run("SELECT act, body FROM croupier.set_aside") == [(done["id"], forged.body)]
    [event] = acts_in_report(floor)
    assert (event["subject"], event["staff_id"]) == (LEDGER_LOG, "staff:sam")
    assert all(part in event["detail"] for part in ("staff:sue", SET_ASIDE[-1], "cash_deposited"))
    verdict = croupier_json("audit", "verify", data=floor.path)
    assert (verdict["vouched"], verdict["unsettled"]) == (True, 0)
    wait_until(lambda: not forged_metric(floor, "wallet", LEDGER_LOG))


async def test_a_forged_table_event_stops_only_the_tables_of_its_log(casino):
    floor, _ = casino
    assert table_log("hit") != table_log("spared")
    async with harness_on(floor) as harness:
        for table_id in ("hit", "spared"):
            await harness.deal(holdem(), (f"{table_id}-a", f"{table_id}-b"), table_id)
        seat, fields = await harness.next_action("hit")
        version = len(harness.events("hit")) + 1
        forge(as_superuser(floor), table_log("hit"), "bet", stream="hit", version=version)
        acting = asyncio.create_task(harness.call(seat.token, "Act", **fields))
        await eventually(lambda: forged_metric(floor, "dealer", table_log("hit")))
        acting.cancel()

        await harness.finish_hand("spared")
        listed = {each.table_id for each in (await harness.pit("ListTables")).tables}
        assert "spared" in listed
        assert "hit" not in listed

        set_aside(floor, "--approver=sue")
        await harness.finish_hand("hit")
    croupier("audit", "verify", data=floor.path)


def test_it_takes_two_people_with_their_own_passwords(casino):
    floor, _ = casino
    assert "nothing to set aside" in set_aside(floor, "--approver=sue", status=2).stderr
    forge(as_superuser(floor), "audit", "checkpoints_kept")
    refusals = {
        (): "A supervisor must approve",
        ("--staff=sue", "--approver=SUE"): "Nobody approves their own act",
        ("--approver=cal",): "The role of staff:cal does not allow this",
        ("--approver=nobody",): "or its password is wrong",
    }
    for options, said in refusals.items():
        assert said in set_aside(floor, *options, status=2).stderr
    assert "is wrong" in set_aside(floor, "--approver=sue", password="a guess", status=2).stderr
    set_aside(floor, "--approver=sue")
    croupier("audit", "verify", data=floor.path)


@pytest.mark.long
def test_a_stopped_floor_does_not_start_on_a_forgery_and_its_backup_restores_without_it(
    new_floor, tmp_path
):
    floor, backup = new_floor(start=False), tmp_path / "backup"
    with running(floor):
        player_id = asyncio.run(staff_and_a_player(floor))
    croupier("backup", tmp_path / "earlier", data=floor.path, **UNLOCKED)
    with database_of(floor) as dsn:
        forged = forge_deposit(as_superuser(floor, dsn), player_id, 5_000_00)
        lifted = ControlEvent(bar_lifted={"player_id": player_id}).SerializeToString()
        forge(as_superuser(floor, dsn), "control", "bar_lifted", lifted)
    with (
        pytest.raises(UsageError, match=r"No writer vouched for entry .* cannot start"),
        running(floor),
    ):
        pass

    croupier("backup", backup, data=floor.path, **UNLOCKED)
    restored = croupier_json("restore", backup, data=tmp_path / "new", **UNLOCKED)
    assert restored["forged_entries"] == 2
    with running(DataFolder(tmp_path / "new")) as new:
        assert {each["subject"] for each in wait_until(lambda: acts_in_report(new))} == {
            "ledger",
            "control",
        }
        verdict = verify_floor(new)
    assert verdict.clean

    old = "--old-data", floor.path
    said = croupier_json("restore", tmp_path / "earlier", *old, data=tmp_path / "other", **UNLOCKED)
    assert (said["carried_over"]["lost_receipts"], said["carried_over"]["damaged_entries"]) == (
        0,
        1,
    )

    set_aside(floor, "--approver=sue")
    assert verify_floor(floor).owed_to_players_cents == verdict.owed_to_players_cents

    with database_of(floor) as dsn:
        strip = "UPDATE croupier.journal SET voucher = '' WHERE log = 'ledger' AND position > %s"
        change(as_superuser(floor, dsn), strip, [forged.position - 3])
    assert "true history was changed" in set_aside(floor, "--approver=sue", status=2).stderr
