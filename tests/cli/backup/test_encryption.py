"""Backups are encrypted, and only the operator's key or passphrase opens one."""

import io
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pyrage
import pytest
from pyrage.x25519 import Identity

from croupier_ops.backup import age
from croupier_ops.backup.archive import read_backup
from croupier_ops.backup.backup_key import PASSPHRASE_VARIABLE, BackupKey
from croupier_ops.errors import UsageError
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.programs import find_program
from croupier_ops.local.services import CROUPIER
from tests.support.backups import PASSPHRASE, UNLOCKED
from tests.support.commands import croupier, croupier_json

ROOT = Path(__file__).parents[3]


def refusal(*arguments, **options):
    return croupier(*arguments, status=2, **options).stderr


def test_with_no_key_there_is_no_backup_and_the_message_says_what_to_do(stopped, tmp_path):
    (stopped / "backup-key.json").unlink()
    said = refusal("backup", tmp_path / "file", data=stopped)
    assert f"croupier keys backup --data {stopped}" in said
    assert PASSPHRASE_VARIABLE in said
    short = {PASSPHRASE_VARIABLE: "short"}
    assert "at least 8" in refusal("backup", tmp_path / "file", data=stopped, **short)
    assert list(tmp_path.iterdir()) == [stopped]
    assert not (stopped / "backup-key.json").exists()


def test_an_unattended_backup_is_restored_elsewhere_with_only_the_passphrase(stopped, tmp_path):
    file, new = tmp_path / "file", tmp_path / "new"
    croupier("backup", file, data=stopped)
    assert file.read_bytes().startswith(b"age-encryption.org/v1\n")
    for path in filter(Path.is_file, stopped.rglob("*")):
        assert not re.search(b"AGE-SECRET-KEY|" + PASSPHRASE.encode(), path.read_bytes())
    key = BackupKey.read(stopped)
    shutil.rmtree(stopped)

    assert PASSPHRASE_VARIABLE in refusal("restore", file, data=new)
    assert "passphrase does not open" in refusal("restore", file, data=new, input="a guess\n")
    assert list(tmp_path.iterdir()) == [file]
    croupier("restore", file, data=new, input=f"{PASSPHRASE}\n")
    croupier("audit", "verify", data=new)
    assert BackupKey.read(new) == key


def test_a_passphrase_that_would_not_open_the_backup_is_refused_at_once(stopped, tmp_path):
    other = {PASSPHRASE_VARIABLE: "another passphrase"}
    assert "--replace" in refusal("backup", tmp_path / "file", data=stopped, **other)
    assert not (tmp_path / "file").exists()


def test_a_lost_key_is_replaced_and_a_restore_does_not_bring_it_back(backed_up, stopped, tmp_path):
    key, file = tmp_path / "key", tmp_path / "file"
    assert "--replace" in refusal("keys", "backup", "--out", key, data=stopped)
    change = "keys", "backup", "--replace", "--out"
    assert "outside its folder" in refusal(*change, stopped / "key", data=stopped)
    assert "still need the old key" in croupier(*change, key, data=stopped).stdout
    assert "exists" in refusal(*change, key, data=stopped)
    changed = BackupKey.read(stopped)
    croupier("backup", file, data=stopped)

    with read_backup(file, key) as backup:
        assert "people" in backup.about.tables
    assert "Give --key" in refusal("restore", file, data=stopped, **UNLOCKED)
    assert "key does not open" in refusal("restore", backed_up.file, "--key", key, data=stopped)
    assert "holds no private key" in refusal("restore", file, "--key", __file__, data=stopped)
    croupier("restore", backed_up.file, data=stopped, **UNLOCKED)
    assert BackupKey.read(stopped) == changed


def test_a_backup_goes_through_pipes_under_the_operators_own_key(stopped, tmp_path):
    key, new = Identity.generate(), tmp_path / "new"
    (tmp_path / "key").write_text(f"{key}\n")
    change = "keys", "backup", "--replace", "--public-key"
    assert str(key) not in refusal(*change, key, data=stopped)
    floor = croupier(*change, key.to_public(), data=stopped).stdout.partition("# floor: ")[2][:32]
    taken = subprocess.run(
        [*CROUPIER, "backup", "-", "--data", stopped], capture_output=True, check=True
    ).stdout
    plain = pyrage.decrypt(taken, [key])
    assert b"Wilma Winner" in ZipFile(io.BytesIO(plain)).read("tables/people")

    restore = [*CROUPIER, "restore", "-", "--data", new]
    said = subprocess.run([*restore, "--key", tmp_path / "key"], input=taken, capture_output=True)
    assert f"to compare with your records: {floor}" in said.stdout.decode(), said.stderr
    said = subprocess.run(restore, input=plain, capture_output=True)
    assert b"was not encrypted" in said.stdout, said.stderr


def test_a_file_that_was_cut_short_or_altered_is_refused(backed_up, tmp_path, monkeypatch):
    monkeypatch.setenv(PASSPHRASE_VARIABLE, PASSPHRASE)
    whole, bad = backed_up.file.read_bytes(), tmp_path / "bad"
    end = whole.index(b"\n--- ")
    for content in (
        whole[: end - 10],
        whole[: end + 49],
        whole[:-1],
        whole + b"more",
        whole[:-99] + bytes(9) + whole[-90:],
        whole.replace(b"\n--- ", b"\n-> added\n\n--- ", 1),
        whole.replace(b"locked-key ", b"locked-key !", 1),
    ):
        bad.write_bytes(content)
        with pytest.raises(UsageError, match="cut short or altered"), read_backup(bad):
            pass


def test_another_floor_encrypted_to_the_public_key_is_not_restored(backed_up, tmp_path):
    key, forged = BackupKey.read(backed_up.floor.path), tmp_path / "forged"
    with forged.open("wb") as out, age.encrypting(out, key.public_key, key.stanza) as plain:
        plain.write((ROOT / "tests/released/0.1.0/backup.zip").read_bytes())
    said = refusal("restore", forged, data=tmp_path / "new", **UNLOCKED)
    assert "not of the floor that its key was made for" in said
    assert {path.suffix for path in (tmp_path / "new").iterdir()} == {".lock"}


def test_the_age_program_opens_a_backup_as_the_manual_says(backed_up, tmp_path):
    try:
        programs = f"{find_program('age').parent}{os.pathsep}{os.environ['PATH']}"
    except UsageError:
        pytest.skip("The age program is not installed")
    script = re.search(r"```sh\n(grep .*?)```", (ROOT / "docs/backup.md").read_text(), re.DOTALL)[1]
    shutil.copy(backed_up.file, tmp_path / "floor.backup")
    # age reads a passphrase only from its terminal, which the shell gains by opening it.
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        ["bash", "-ec", f"exec 3<>{os.ttyname(terminal)}\n{script}"],
        cwd=tmp_path,
        env={"PATH": programs},
        start_new_session=True,
    ) as shell:
        shown = b""
        while b"passphrase" not in shown:
            shown += os.read(keyboard, 1_000)
        os.write(keyboard, f"{PASSPHRASE}\n".encode())
    os.close(keyboard)
    os.close(terminal)
    assert shell.returncode == 0
    assert b"Wilma Winner" in ZipFile(tmp_path / "floor.zip").read("tables/people")

    own_key = "--key", tmp_path / "key.age"
    assert croupier_json("restore", backed_up.file, *own_key, data=tmp_path / "new", **UNLOCKED)
    assert sorted(DataFolder(tmp_path / "new").keys.ids()) == sorted(backed_up.floor.keys.ids())
