"""A restore keeps what the old database knows, wherever that survives."""

import os
import signal
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import psycopg
import pytest

from croupier_ops.local import ports
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.processes import start_group
from croupier_ops.local.supervisor import database
from tests.support.backups import UNLOCKED
from tests.support.commands import croupier, croupier_json
from tests.support.partial_floors import running_only

STORED = Path(__file__).parents[2] / "released/0.1.0/backup.zip"


def test_a_payout_is_not_paid_twice_and_bars_and_revocations_stand(backed_up, stopped):
    def refusal(*arguments, **variables):
        return croupier(*arguments, data=stopped, status=2, **variables).stderr

    said = croupier("restore", backed_up.file, data=stopped, **UNLOCKED).stdout
    for words in ("exclusions (1)", "revocations (1)", "9,000.00 paid out", "are shut"):
        assert words in said
    assert f"croupier reopen floor --data {stopped}" in said

    with running_only(DataFolder(stopped), "wallet", "auditor"):
        assert "[FLOOR_SHUT]" in refusal("cage", "pay", backed_up.winner, "9000")
        assert "9,000.00" in croupier("reopen", "status", data=stopped).stdout
        croupier("reopen", "enter", "--all", data=stopped)
        croupier("reopen", "floor", data=stopped)

        pay = "cage", "pay", backed_up.winner, "9000"
        assert "[TOKEN_REVOKED]" in refusal(*pay, CROUPIER_TOKEN=backed_up.cashier)
        assert "[INSUFFICIENT_FUNDS]" in refusal(*pay)
        assert "[PLAYER_EXCLUDED]" in refusal("cage", "deposit", backed_up.excluded, "50")
        receipt = croupier_json("cage", "deposit", backed_up.winner, "50", data=stopped)
        assert receipt["number"] > backed_up.paid["number"]
        croupier("audit", "verify", data=stopped)


def test_a_crashed_floor_in_another_folder_gives_its_database_and_keys(
    backed_up, stopped, tmp_path
):
    croupier("keys", "rotate", data=stopped)
    floor, new = DataFolder(stopped), tmp_path / "new"
    server = replace(floor.postgres, port=ports.free_block())
    with ExitStack() as cleanup, start_group(floor.logs) as processes:
        # With this signal Postgres stops as in a crash.
        spec = cleanup.enter_context(server.process_spec(processes))
        processes.start(replace(spec, stop_signal=signal.SIGQUIT))
    (stopped / "floor.json").unlink()

    said = croupier_json("restore", backed_up.file, "--old-data", stopped, data=new, **UNLOCKED)
    assert "automatic recovery" in (floor.logs / "postgres.log").read_text()
    assert said["carried_over"]["counts"]["exclusions"] == 1
    assert sorted(DataFolder(new).keys.ids()) == sorted(floor.keys.ids())
    croupier("audit", "verify", data=new)


def lose_the_control_file(folder):
    (folder / "postgres/data/global/pg_control").unlink()


def lose_a_table(folder):
    with database(DataFolder(folder)) as dsn, psycopg.connect(dsn) as connection:
        (file,) = connection.execute("SELECT pg_relation_filepath('croupier.people')").fetchone()
    (folder / "postgres/data" / file).unlink()


@pytest.mark.parametrize(
    ("damage", "why"), [(lose_the_control_file, "pg_control"), (lose_a_table, "could not open")]
)
def test_a_database_that_cannot_be_read_does_not_stop_the_restore(backed_up, stopped, damage, why):
    damage(stopped)
    said = croupier("restore", backed_up.file, data=stopped, **UNLOCKED).stdout
    for words in ("THE OLD DATABASE COULD NOT BE READ", why, "your own records", "are shut"):
        assert words in said
    croupier("audit", "verify", data=stopped)


def test_a_second_restore_warns_until_it_can_read_what_the_first_could_not(backed_up, stopped):
    control_file = "postgres/data/global/pg_control"
    control = (stopped / control_file).rename(stopped.parent / "pg_control")
    croupier("restore", backed_up.file, data=stopped, **UNLOCKED)
    [kept] = stopped.glob("before-restore-*")
    assert "a restore replaced" in croupier("up", data=kept, status=2).stderr

    said = croupier("restore", backed_up.file, data=stopped, **UNLOCKED).stdout
    assert "your own records" in said and str(kept) in said and "nothing was newer" not in said

    owner = (kept / control_file).parent.stat()
    os.chown(control.rename(kept / control_file), owner.st_uid, owner.st_gid)
    said = croupier("restore", backed_up.file, data=stopped, **UNLOCKED).stdout
    assert "revocations (1)" in said and "9,000.00 paid out" in said
    assert "your own records" not in said
    croupier("audit", "verify", data=stopped)


def test_an_old_database_that_is_not_there_or_not_this_floors_is_refused(stopped, tmp_path):
    def refusal(*options, data=tmp_path / "new"):
        return croupier("restore", STORED, *options, data=data, status=2).stderr

    assert "holds no database" in refusal("--old-data", tmp_path)
    assert "another floor" in refusal("--old-data", stopped)
    with database(DataFolder(stopped)) as dsn:
        assert "Cannot reach" in refusal("--old-postgres", f"{dsn}-misspelt")
        assert "no journal" in refusal("--old-postgres", dsn.rpartition("/")[0] + "/postgres")
        assert "another floor's" in refusal("--old-postgres", dsn)
        assert "database of its own" in refusal("--old-postgres", dsn, data=stopped)
    assert not (tmp_path / "new/floor.json").exists()
