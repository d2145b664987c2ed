"""The manual's way back from a database that Postgres's own tools recovered to an earlier time."""

import shutil

from croupier_cli.connect.journal import verify_floor
from croupier_ops.local.data_folder import DataFolder
from tests.support.backups import UNLOCKED
from tests.support.commands import croupier
from tests.support.partial_floors import running_only


def test_a_backup_of_it_with_the_latest_checkpoints_restores_and_signs_the_loss(
    backed_up, stopped, tmp_path
):
    with running_only(floor := DataFolder(stopped), "wallet", "auditor"):
        croupier("cage", "deposit", backed_up.winner, "50", data=stopped)
    shutil.rmtree(floor.postgres.folder)
    shutil.copytree(backed_up.floor.postgres.folder, floor.postgres.folder)
    croupier("backup", tmp_path / "recovered", data=stopped)
    said = croupier("restore", tmp_path / "recovered", data=tmp_path / "new", **UNLOCKED).stdout
    assert "Lost, as the signed record now says" in said
    with running_only(floor := DataFolder(tmp_path / "new"), "wallet", "auditor"):
        pass
    verdict = verify_floor(floor)
    assert (verdict.findings, verdict.owed_to_players_cents) == ([], 0)
