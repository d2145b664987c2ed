"""A mirror and the archive together."""

import shutil

import pytest

from croupier.journal.archive.records import MAGIC
from croupier_ops.archiving import sites
from croupier_ops.archiving.archiver import archive_until
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.supervisor import running
from croupier_ops.mirror.choosing import start_mirroring, stop_mirroring
from croupier_ops.mirror.layout import generations
from tests.support.commands import croupier, croupier_json
from tests.support.partial_floors import running_only


def test_nothing_leaves_the_database_until_the_mirror_has_its_file(tmp_path, monkeypatch):
    floor, mirror = DataFolder.create(tmp_path / "floor", demo=True), tmp_path / "mirror"
    croupier("keys", "backup", "--out", tmp_path / "key", data=floor.path)
    start_mirroring(floor, mirror)
    with running_only(floor, "wallet", "auditor"), sites.local_site(floor) as site:
        # As when its disk is unmounted.
        away = mirror.rename(tmp_path / "away")
        with monkeypatch.context() as patch:
            patch.setattr(sites, "_MIRROR_PATIENCE_S", 0.0)
            refused = archive_until(site, None)
        assert "has not reached the mirror" in refused.failure
        assert (refused.files, refused.deleted_rows) == ([], 0)
        away.rename(mirror)
        done = archive_until(site, None)
        assert done.deleted_rows and not done.failure
        [file] = floor.archive.iterdir()
        [copy] = mirror.glob(f"archive/*/{file.name}")
        assert copy.stat().st_size and MAGIC not in copy.read_bytes()
    shutil.rmtree(tmp_path)


@pytest.mark.long
def test_archived_hands_come_back_from_the_mirror_alone(tmp_path):
    data, mirror, key = tmp_path / "floor", tmp_path / "mirror", tmp_path / "key"
    floor = DataFolder.create(data, demo=True)
    croupier("keys", "backup", "--out", key, data=data)
    start_mirroring(floor, mirror)

    def restored(name, *at):
        said = croupier_json("restore", mirror, "--key", key, *at, data=tmp_path / name)
        return said, sorted(file.name for file in (tmp_path / name).glob("archive/*"))

    def verified(folder):
        verdict = croupier_json("audit", "verify", "--full", data=folder)
        return verdict["hands"], verdict["owed_to_players_cents"]

    with running(floor):
        croupier("bots", "--think=0.01", "--seconds=2", data=data)
        croupier("archive", "--keep", "0s", data=data)
        croupier("bots", "--think=0.01", "--seconds=1", data=data)
    # Brings a second base, which lists the first file. The second file comes after that base.
    [first] = generations(mirror)
    shutil.copytree(first.path, tmp_path / "first")
    (first.path / "progress.json").unlink()
    croupier_json("archive", "--keep", "0s", data=data)
    shutil.copytree(tmp_path / "first", first.path, dirs_exist_ok=True)
    files, whole = sorted(file.name for file in floor.archive.iterdir()), verified(data)
    assert len(files) == 2 and whole[0] > 0
    shutil.rmtree(data)

    assert restored("end")[1] == files[:1]
    assert verified(tmp_path / "end")[1] == whole[1]
    stop_mirroring(end := DataFolder(tmp_path / "end"))
    with running(end):
        croupier("archive", "--keep", "0s", data=tmp_path / "end")
    assert verified(tmp_path / "end")[0] >= whole[0]
    said, _ = restored("earlier", "--at", first.base_ms + 1)
    assert said["old_database_trouble"] is None and said["carried_over"]["counts"]["new accounts"]

    next(mirror.glob(f"archive/*/{files[0]}")).unlink()
    assert restored("short")[0]["lost_files"] == [f"archive/{files[0]}"]
    said, names = restored("mended", "--old-data", tmp_path / "end")
    assert (said["lost_files"], names) == ([], files[:1])
    shutil.rmtree(tmp_path)
