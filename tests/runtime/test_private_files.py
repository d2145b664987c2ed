import errno
import fcntl
import os
import sys

import pytest

from croupier.runtime.errors import SetupError
from croupier.runtime.security.private_files import check_writable, write_private

F_FULLFSYNC = 51


def failing(number):
    def fail(*arguments):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    return lambda call: monkeypatch.setattr(fcntl, "fcntl", call)


def test_on_a_mac_a_file_and_its_name_are_flushed_from_the_drives_cache(mac, tmp_path):
    calls = []
    mac(lambda descriptor, command: calls.append((os.fstat(descriptor).st_ino, command)))
    write_private(tmp_path / "key", "secret")
    assert calls == [(path.stat().st_ino, F_FULLFSYNC) for path in (tmp_path / "key", tmp_path)]


def test_on_a_mac_a_network_share_can_be_written_but_a_failing_drive_cannot(mac, tmp_path):
    mac(failing(errno.ENOTSUP))
    write_private(tmp_path / "key", "secret")
    mac(failing(errno.EIO))
    with pytest.raises(OSError, match="Input/output"):
        write_private(tmp_path / "key", "other")
    assert (tmp_path / "key").read_text() == "secret"


def test_a_full_disk_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    write_private(tmp_path / "key", "secret")
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(OSError, match="No space"):
        write_private(tmp_path / "key", "other")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"key": "secret"}


def test_a_folder_that_cannot_be_written_in_is_named(tmp_path, monkeypatch):
    check_writable(tmp_path / "not/yet/made")
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match=r"cannot write in .*/file\."):
        check_writable(tmp_path / "file/checkpoints")
    # Root may write anywhere, so a mode would not do.
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
    with pytest.raises(SetupError, match=r"cannot write in .*\. Give that user the folder$"):
        check_writable(tmp_path)
