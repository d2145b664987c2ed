"""What each release stored opens in this one. Never mend a failure in the stored files."""

import asyncio
import json
from contextlib import ExitStack
from pathlib import Path
from zipfile import ZipFile

import psycopg
import pytest

from croupier.journal import migrate, schema
from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier_cli.connect.journal import verify_floor
from croupier_ops.backup.archive import read_backup
from croupier_ops.backup.backup_key import PASSPHRASE_VARIABLE
from croupier_ops.backup.restore import RestoreRequest, restore_deployment
from croupier_ops.errors import UsageError
from croupier_ops.local import ports
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.database import create_database
from croupier_ops.local.postgres import DATABASE
from croupier_ops.local.processes import start_group
from croupier_ops.local.supervisor import running
from tests.released.next_morning import balances, next_morning
from tests.support.backups import PASSPHRASE, UNLOCKED
from tests.support.commands import croupier, croupier_json
from tests.support.floor_harness import harness_on

pytestmark = pytest.mark.parametrize("release", ["0.1.0"], indirect=True)

# Yesterday's rows no longer fit the table, and must be there for it to see.
FURTHER_MIGRATION = """
    ALTER TABLE croupier.people ADD COLUMN initial text;
    UPDATE croupier.people SET initial = left(name, 1);
    CREATE TABLE croupier.further ();
"""


@pytest.fixture
def release(request):
    return Path(__file__).parent / request.param


@pytest.fixture
def known(release):
    return json.loads((release / "known.json").read_text())


@pytest.fixture
def backup_file(release, monkeypatch):
    """Release 0.1.0's is not encrypted."""
    monkeypatch.setenv(PASSPHRASE_VARIABLE, PASSPHRASE)
    return next(release.glob("backup.*"))


def unpack(release, folder):
    with ZipFile(release / "floor.zip") as stored:
        for name in stored.namelist():
            make_private_folder((folder / name).parent)
            write_private(folder / name, stored.read(name))
    return DataFolder(folder)


def load_database(floor):
    """With the schema of its day, and none of today's migrations."""
    floor.change_config(first_port=ports.free_block())
    server = floor.postgres
    with ExitStack() as cleanup, start_group(floor.logs) as processes:
        processes.start(cleanup.enter_context(server.process_spec(processes)))
        create_database(server.dsn(database="postgres"), DATABASE)
        with psycopg.connect(server.dsn()) as connection:
            for service in schema.SERVICES:
                connection.execute(f"CREATE ROLE croupier_{service}")
            connection.execute((floor.path / "database.sql").read_bytes())


def test_a_stored_floor_plays_on_with_the_same_cards_and_money(release, known, tmp_path):
    floor = unpack(release, tmp_path)
    load_database(floor)
    with running(floor):
        assert asyncio.run(next_morning(floor, known["night"])) == known["morning"]
        verdict = verify_floor(floor)
    assert verdict.findings == []
    assert verdict.owed_to_players_cents == sum(known["morning"]["closing_balances"].values())


def test_a_stored_export_verifies(release, known, tmp_path):
    keys = unpack(release, tmp_path).keys.folder
    verdict = croupier_json("audit", "verify", release / "export", "--keys", keys)
    assert verdict["owed_to_players_cents"] == sum(known["night"]["balances"].values())


def test_a_stored_export_is_read_with_no_server(release, known, tmp_path):
    key = unpack(release, tmp_path).keys.folder / "checkpoint.1.pub"
    export, balances = ("--data", release / "export", "--keys", key), known["night"]["balances"]
    [life] = croupier_json("report", "day", "--all-time", "--total", *export)["days"]
    assert life["owed_to_players_cents"] == sum(balances.values())
    hands = croupier_json("audit", "hands", "--limit=100", *export)["hands"]
    assert len(hands) == life["hands"] + life["voids"] > 0
    for hand in {each["table_id"]: each for each in hands}.values():
        told = croupier_json("audit", "hand", hand["table_id"], hand["hand"], *export)
        assert told["summary"] == hand
    table_id, sitting, player_id = known["night"]["seats"][0]
    assert (
        croupier_json("audit", "table", table_id, *export)["player_ids"][str(sitting)] == player_id
    )
    assert (
        sum(croupier_json("audit", "balance", player_id, *export).values()) == balances[player_id]
    )


def test_a_stored_backup_restores_with_every_balance(backup_file, known, tmp_path):
    said = croupier_json("restore", backup_file, data=tmp_path)
    assert sorted(said["voided_at"]) == ["holdem", "prix"]

    async def restored_balances(floor):
        async with harness_on(floor) as harness:
            return await balances(harness, known["night"]["cards"])

    with running(DataFolder(tmp_path)) as floor:
        assert asyncio.run(restored_balances(floor)) == known["night"]["balances"]
        croupier("audit", "verify", data=tmp_path)


def test_a_stored_floor_is_read_by_a_restore_before_it_is_migrated(release, backup_file, tmp_path):
    floor = unpack(release, tmp_path / "floor")
    load_database(floor)
    said = croupier_json("restore", backup_file, data=floor.path)
    assert (said["old_database_trouble"], said["carried_over"]["survived"]) == (None, True)
    croupier("audit", "verify", data=floor.path)


def test_a_stored_floor_is_backed_up_before_it_is_migrated(release, known, tmp_path):
    floor, file = unpack(release, tmp_path / "floor"), tmp_path / "backup"
    load_database(floor)
    croupier("backup", file, data=floor.path, **UNLOCKED)
    croupier("restore", file, data=tmp_path / "new", **UNLOCKED)
    verdict = verify_floor(DataFolder(tmp_path / "new"))
    assert verdict.findings == []
    assert verdict.owed_to_players_cents == sum(known["night"]["balances"].values())


async def test_a_release_with_a_further_migration_migrates_a_stored_backup(
    backup_file, known, postgres, nats, tmp_path, monkeypatch
):
    today = schema.migrations()
    monkeypatch.setattr(schema, "migrations", lambda: today | {max(today) + 1: FURTHER_MIGRATION})

    async def restore(database):
        with read_backup(backup_file) as backup:
            order = RestoreRequest(backup, tmp_path, tmp_path / "checkpoints", "")
            await restore_deployment(order, database.dsn(), nats.url())

    with postgres.database() as database:
        await migrate(database.dsn())
        with pytest.raises(UsageError, match="already migrated past the backup"):
            await restore(database)
    with postgres.database(template="template0") as database:
        await restore(database)
        initials = database.run("SELECT initial FROM croupier.people WHERE card_number <> ''")
        assert initials == [("P",)] * len(known["night"]["cards"])
        records = "--keys", tmp_path / "keys", "--checkpoints", tmp_path / "checkpoints"
        croupier("audit", "verify", "--postgres", database.dsn(), *records)
