import errno
import os
import shutil
import subprocess
import sys

import pytest

from croupier_ops.errors import UsageError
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


def test_no_line_of_a_service_is_lost_as_its_log_is_rotated(tmp_path):
    log, count, kept = tmp_path / "dealer.log", 20_000, ""
    script = (
        "from croupier.runtime.logs import LogOutput\n"
        "output = LogOutput(2)\n"
        f"for number in range({count}): output.write(f'{{number}}\\n')"
    )
    with (
        log.open("ab") as out,
        subprocess.Popen([sys.executable, "-c", script], stderr=out) as part,
    ):
        wait_until(lambda: log.stat().st_size)
        while part.poll() is None:
            log_files._rotate(log)
            kept += log.with_suffix(".old").read_text()
    assert (kept + log.read_text()).split() == list(map(str, range(count)))


def test_no_line_of_a_server_is_lost_as_its_log_is_rotated(tmp_path):
    log, count, kept = tmp_path / "server.log", 20_000, ""
    script = f"for n in $(seq {count}); do echo $n; done; echo end; exec sleep 600"
    with start_group(tmp_path) as processes:
        processes.start(ProcessSpec("server", ["sh", "-c", script], logs_through_pipe=True))
        while not kept.endswith("end\n"):
            log_files._rotate(log)
            kept += log.with_suffix(".old").read_text()
    assert kept.split() == [*map(str, range(1, count + 1)), "end"]


def test_a_server_that_cannot_start_is_quoted_to_its_last_line(tmp_path):
    command = ["sh", "-c", "echo the port is taken >&2; exit 1"]
    spec = ProcessSpec("server", command, is_ready=lambda: False, logs_through_pipe=True)
    with start_group(tmp_path) as processes, pytest.raises(UsageError, match="the port is taken"):
        processes.start(spec)
