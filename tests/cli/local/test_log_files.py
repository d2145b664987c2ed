import errno
import os
import shutil
import sys

from croupier_ops.local import log_files
from croupier_ops.local.processes import ProcessSpec, start_group
from tests.support.waiting import wait_until


def test_a_log_is_rotated_again_and_again_while_its_part_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(log_files, "MAX_LOG_BYTES", 100)
    monkeypatch.setattr(log_files, "_LOOK_EVERY_S", 0.01)
    log, old = tmp_path / "echo.log", tmp_path / "echo.old"
    reading, writing = os.pipe()
    echo = f"import os\nwhile True: os.write(2, os.read({reading}, 999))"
    with open(reading), open(writing, "wb", buffering=0) as say, start_group(tmp_path) as processes:
        processes.start(ProcessSpec("echo", [sys.executable, "-c", echo], descriptors=[reading]))
        for text in (b"a" * 101, b"b" * 101):
            say.write(text)
            wait_until(lambda text=text: old.exists() and old.read_bytes() == text)
            wait_until(lambda: not log.read_bytes())
        say.write(b"short")
        assert wait_until(log.read_bytes) == b"short"


def test_a_full_disk_leaves_the_log_whole_and_no_half_of_a_copy(tmp_path, monkeypatch):
    def fill_up(source, target):
        target.write(source.read(50))
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(log_files, "MAX_LOG_BYTES", 100)
    monkeypatch.setattr(shutil, "copyfileobj", fill_up)
    (tmp_path / "dealer.log").write_text("a" * 101)
    with log_files.rotating(tmp_path):
        pass
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"dealer.log": "a" * 101}
