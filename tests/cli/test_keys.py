import os

import pytest

from croupier.runtime.security.identity import Tokens
from croupier.v1.access_pb2 import ROLE_CASHIER
from tests.support.commands import croupier
from tests.support.partial_floors import running_only


def test_the_owners_token_is_good_after_a_rotation(new_floor):
    floor = new_floor(start=False)
    token = croupier("keys", "token", "Cashier", data=floor.path).stdout.strip()
    assert "generation 2" in croupier("keys", "rotate", "--keys", floor.keys.folder).stdout
    caller = Tokens(floor.keys.token_public_keys, lambda caller: False).verify(token)
    assert (caller.subject, caller.role) == ("owner", ROLE_CASHIER)


def test_a_folder_with_no_keys_is_not_rotated(tmp_path):
    assert "has no token" in croupier("keys", "rotate", "--keys", tmp_path, status=2).stderr
    assert not any(tmp_path.iterdir())


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can enter another user's floor")
def test_root_writes_no_file_that_another_users_floor_could_not_read(new_floor, tmp_path):
    floor = new_floor(start=False)
    os.chown(floor.path / "floor.json", 65534, -1)
    files = set(floor.path.rglob("*"))
    for command in (
        ["keys", "rotate"],
        ["keys", "backup"],
        ["certificates", "floor.example"],
        ["backup", tmp_path / "floor.backup"],
        ["up", "--mirror", tmp_path / "mirror"],
    ):
        said = croupier(*command, data=floor.path, status=2, CROUPIER_BACKUP_PASSPHRASE="x" * 20)
        assert "another user's" in said.stderr, command
    assert set(floor.path.rglob("*")) == files


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can enter another user's floor")
def test_root_leaves_no_note_of_a_look_that_another_users_auditor_could_not_read(
    new_floor, tmp_path
):
    floor, out = new_floor(start=False), tmp_path / "hands.phhs"
    command = "audit", "export", "--format=phh", "--reason=A dispute", "--out", out
    with running_only(floor):
        os.chown(floor.path / "floor.json", 65534, -1)
        assert "another user's" in croupier(*command, data=floor.path, status=2).stderr
    assert not out.exists() and not list(floor.checkpoints.glob("look-*"))
