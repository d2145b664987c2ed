"""What each release stored opens in this one. Never mend a failure in the stored files."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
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
from croupier_ops.local.supervisor import database as database_of
from croupier_ops.local.supervisor import running
from croupier_ops.mirror.choosing import start_mirroring, stop_mirroring
from tests.released.next_morning import balances, next_morning
from tests.released.records import records
from tests.support.backups import PASSPHRASE, UNLOCKED
from tests.support.commands import croupier, croupier_json
from tests.support.floor_harness import harness_on
from tests.support.partial_floors import PLAY, running_only

RELEASES = ["0.1.0", "0.2.0"]
# For what is hardest with the oldest schema.
oldest_first = pytest.mark.parametrize(
    "release",
    [RELEASES[0], *(pytest.param(each, marks=pytest.mark.long) for each in RELEASES[1:])],
    indirect=True,
)

# Yesterday's rows no longer fit the table, and must be there for it to see.
FURTHER_MIGRATION = """
    ALTER TABLE croupier.people ADD COLUMN initial text;
    UPDATE croupier.people SET initial = left(name, 1);
    CREATE TABLE croupier.further ();
"""


@pytest.fixture(params=RELEASES)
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


def unzip(file, folder):
    with ZipFile(file) as stored:
        for name in stored.namelist():
            make_private_folder((folder / name).parent)
            write_private(folder / name, stored.read(name))
    return folder


def unpack(release, folder):
    return DataFolder(unzip(release / "floor.zip", folder))


def load_database(floor):
    """With the schema of its day, and none of today's migrations."""
    floor.change_config(first_port=ports.free_block())
    server = floor.postgres
    with ExitStack() as cleanup, start_group(floor.logs) as processes:
        processes.start(cleanup.enter_context(server.process_spec(processes)))
        create_database(server.dsn(database="postgres"), DATABASE)
        with psycopg.connect(server.dsn()) as connection:
            dump = (floor.path / "database.sql").read_text()
            for role in {*schema.SERVICES, *re.findall(r" TO croupier_(\w+);", dump)}:
                connection.execute(f"CREATE ROLE croupier_{role}")
            connection.execute(dump.encode())


def owed(balances, records):
    """Players' balances, the jackpots, and what they paid into a tournament that has no winner."""
    cents = sum(balances.values())
    if records:
        for pool in records["jackpots"].values():
            cents += pool["meter_cents"] + pool["reserve_cents"] + pool["overflow_cents"]
        for standings in records["tournaments"].values():
            if not any(each["place"] for each in standings.values()):
                cents += sum(each["spent_cents"] for each in standings.values())
    return cents


def owed_at_night(known):
    return owed(known["night"]["balances"], known["night"].get("records"))


def check_morning(floor, known):
    night = known["night"]
    with running(floor):
        morning = asyncio.run(next_morning(floor, night))
        assert morning == known["morning"]
        assert morning.get("opening_records") == night.get("records")
        assert morning.get("archived_hand") == night.get("archived_hand", {}).get("outcome")
        verdict = verify_floor(floor)
    assert verdict.findings == []
    assert verdict.owed_to_players_cents == owed(
        morning["closing_balances"], morning.get("closing_records")
    )


@pytest.mark.parametrize("release", RELEASES[1:], indirect=True)
def test_a_stored_floor_plays_on_with_the_same_cards_and_money(release, known, tmp_path):
    load_database(floor := unpack(release, tmp_path))
    check_morning(floor, known)


@pytest.mark.parametrize("release", RELEASES[:1], indirect=True)
def test_a_floor_stored_before_mirrors_plays_on_and_is_mirrored(release, known, tmp_path):
    def people(floor):
        with database_of(floor) as dsn, psycopg.connect(dsn) as connection:
            return connection.execute("SELECT * FROM croupier.people ORDER BY id").fetchall()

    load_database(floor := unpack(release, tmp_path / "floor"))
    croupier("keys", "backup", data=floor.path, **UNLOCKED)
    start_mirroring(floor, tmp_path / "mirror")
    check_morning(floor, known)
    before = people(floor)
    shutil.rmtree(floor.path)
    croupier("restore", tmp_path / "mirror", data=floor.path, **UNLOCKED)
    verdict = verify_floor(floor := DataFolder(floor.path))
    assert verdict.findings == []
    assert verdict.owed_to_players_cents == sum(known["morning"]["closing_balances"].values())
    assert people(floor) == before


def test_a_stored_export_verifies(release, known, tmp_path):
    keys = unpack(release, tmp_path).keys.folder
    verdict = croupier_json("audit", "verify", release / "export", "--keys", keys)
    assert verdict["owed_to_players_cents"] == owed_at_night(known)


def test_a_stored_export_is_read_with_no_server(release, known, tmp_path):
    key = unpack(release, tmp_path).keys.folder / "checkpoint.1.pub"
    export, balances = ("--data", release / "export", "--keys", key), known["night"]["balances"]
    [life] = croupier_json("report", "day", "--all-time", "--total", *export)["days"]
    assert life["owed_to_players_cents"] == owed_at_night(known)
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


def check_restore(source, night, folder):
    said = croupier_json("restore", source, data=folder, **UNLOCKED)
    assert sorted(said["voided_at"]) == night.get("tables_in_play", ["holdem", "prix"])

    async def check_books(floor):
        async with harness_on(floor) as harness:
            assert await balances(harness, night["cards"]) == night["balances"]
            if "records" in night:
                # A restore signs everyone out, which empties the lists.
                assert await records(harness, night) == night["records"] | {"waiting_lists": {}}

    stop_mirroring(floor := DataFolder(folder))
    with running_only(floor, *PLAY, "auditor"):
        asyncio.run(check_books(floor))
        croupier("audit", "verify", "--full", data=folder)


@oldest_first
def test_a_stored_backup_restores_with_every_balance(backup_file, known, tmp_path):
    check_restore(backup_file, known["night"], tmp_path)


@pytest.mark.parametrize("release", RELEASES[1:], indirect=True)
def test_a_stored_mirror_restores_with_every_balance(release, known, tmp_path):
    mirror = unzip(release / "mirror.zip", tmp_path / "mirror")
    check_restore(mirror, known["night"], tmp_path / "floor")


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_a_restore_after_the_clock_was_set_prints_only_its_json(backup_file, known, tmp_path):
    """On the boot that stored the floor, the years since are a step of the clock."""
    script = (
        "from croupier_wallet.engine import clocks; clocks.boot_id = lambda: 'years-ago';"
        " from croupier_cli.main import main; main()"
    )
    restore = "restore", backup_file, "--data", tmp_path, "--json"
    done = subprocess.run([sys.executable, "-P", "-c", script, *restore], capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (0, False), done.stderr
    said = json.loads(done.stdout)
    assert said["damaged_tables"] == []
    assert sorted(said["voided_at"]) == known["night"]["tables_in_play"]
    verdict = croupier_json("audit", "verify", "--full", data=tmp_path)
    assert verdict["owed_to_players_cents"] == owed_at_night(known)


@oldest_first
def test_a_stored_floor_is_read_by_a_restore_before_it_is_migrated(release, backup_file, tmp_path):
    floor = unpack(release, tmp_path / "floor")
    load_database(floor)
    said = croupier_json("restore", backup_file, data=floor.path)
    assert (said["old_database_trouble"], said["carried_over"]["survived"]) == (None, True)
    croupier("audit", "verify", data=floor.path)


@oldest_first
def test_a_stored_floor_is_backed_up_before_it_is_migrated(release, known, tmp_path):
    floor, file = unpack(release, tmp_path / "floor"), tmp_path / "backup"
    load_database(floor)
    croupier("backup", file, data=floor.path, **UNLOCKED)
    croupier("restore", file, data=tmp_path / "new", **UNLOCKED)
    verdict = verify_floor(DataFolder(tmp_path / "new"))
    assert verdict.findings == []
    assert verdict.owed_to_players_cents == owed_at_night(known)


@oldest_first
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
        files = "--keys", tmp_path / "keys", "--checkpoints", tmp_path / "checkpoints"
        archive = "--archive", tmp_path / "archive"
        croupier("audit", "verify", "--postgres", database.dsn(), *files, *archive)
