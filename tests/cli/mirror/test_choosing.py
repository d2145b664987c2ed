"""An operator's slips in naming a mirror, and in restoring from one."""

import shutil

import pytest

from croupier_cli.render.mirror_text import MirrorNews, status_line
from croupier_ops.errors import UsageError
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.mirror import MirrorSetting, mirror_specs
from croupier_ops.mirror.choosing import check_place, start_mirroring, stop_mirroring
from tests.support.commands import croupier


def test_a_floor_with_no_backup_key_is_told_how_to_set_one(tmp_path):
    said = croupier("up", "--mirror", tmp_path / "mirror", data=tmp_path / "floor", status=2).stderr
    assert f"croupier keys backup --data {tmp_path / 'floor'}" in said
    assert "start again with the same options" in said
    assert not (tmp_path / "mirror").exists() and not MirrorSetting.read(tmp_path / "floor")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("floor", "neither may be inside the other"),
        ("floor/mirror", "neither may be inside the other"),
        ("link/mirror", "neither may be inside the other"),
        (".", "neither may be inside the other"),
        ("unmounted/mirror", "Is the mirror's disk mounted"),
        ("key", "is not a folder"),
        ("photos", "holds other files"),
        ("theirs", "the mirror of another floor"),
    ],
)
def test_a_wrong_folder_is_refused_and_not_remembered(keyed_floor, tmp_path, name, cause):
    (tmp_path / "link").symlink_to(keyed_floor.path)
    for folder, file in (("photos", "1.jpg"), ("theirs", "croupier-mirror.json")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / file).write_text('{"floor": "another"}')
    with pytest.raises(UsageError, match=cause):
        check_place(keyed_floor.path, tmp_path / name)
        start_mirroring(keyed_floor, tmp_path / name)
    assert MirrorSetting.read(keyed_floor.path) is None


def test_a_start_script_makes_no_empty_floor_in_place_of_a_lost_one(keyed_floor, tmp_path):
    start_mirroring(keyed_floor, tmp_path / "mirror")
    shutil.rmtree(keyed_floor.path)
    said = croupier("up", "--mirror", tmp_path / "mirror", data=keyed_floor.path, status=2).stderr
    assert "Bring that floor back" in said and not keyed_floor.path.exists()


def test_a_start_script_neither_fails_nor_writes_while_the_disk_is_unmounted(keyed_floor, tmp_path):
    start_mirroring(keyed_floor, mirror := tmp_path / "mirror")
    setting = MirrorSetting.read(keyed_floor.path)
    setting.mount = mirror
    setting.save(keyed_floor.path)
    (mirror / "croupier-mirror.json").unlink()
    start_mirroring(keyed_floor, mirror)
    assert not any(mirror.iterdir()) and MirrorSetting.read(keyed_floor.path) == setting


def test_a_copy_of_a_data_folder_must_say_whether_the_mirror_is_its_own(keyed_floor, tmp_path):
    start_mirroring(keyed_floor, tmp_path / "mirror")
    copy = DataFolder(shutil.copytree(keyed_floor.path, tmp_path / "copy"))
    with pytest.raises(UsageError, match="If this is a copy, give --no-mirror"):
        mirror_specs(copy)
    start_mirroring(copy, tmp_path / "mirror")
    assert len(mirror_specs(copy)) == 1
    stop_mirroring(copy)
    assert mirror_specs(copy) == []


def test_a_restore_names_what_is_wrong_with_its_source(tmp_path):
    (tmp_path / "file").touch()
    for arguments, cause in (
        ([tmp_path], "holds no copy of a floor"),
        ([tmp_path / "file", "--at", "15m"], "--at is for a mirror"),
    ):
        assert cause in croupier("restore", *arguments, data=tmp_path / "new", status=2).stderr
    assert not (tmp_path / "new").exists()


def state(age_seconds, trouble=None):
    ready = age_seconds is not None and age_seconds < 10 and not trouble
    place = {"folder": "/m", "same_disk": False}
    return place | {"age_seconds": age_seconds, "trouble": trouble, "ready": ready}


def test_up_speaks_only_when_the_mirrors_state_changes():
    news = MirrorNews()
    course = (
        state(None),
        state(1),
        state(2, "full"),
        state(30, "full"),
        state(31),
        state(1),
        state(1),
    )
    behind = "Play goes on, but THE MIRROR IS BEHIND: full"
    assert list(map(news.about, course)) == [
        "",
        "",
        behind,
        "",
        "",
        "The mirror is up to date.",
        "",
    ]
    assert "its disk is slow" in news.about(state(12))


def test_status_gives_the_age_and_the_trouble():
    assert status_line(state(600, "full"), True).split(None, 2) == [
        "mirror",
        "behind",
        "/m: copied 10 min ago; full",
    ]
