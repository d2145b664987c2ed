"""A command that is stopped while it writes a file leaves the whole file, or nothing."""

import os
import resource
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager

import pytest

from croupier_cli.output_files import written_whole

COMMAND = """
import os, sys
from pathlib import Path
from croupier_cli.interruption import interruptible
from croupier_cli.output_files import written_whole

def wait(at):
    if at == sys.argv[1]:
        print("waiting", flush=True)
        sys.stdin.read()

if sys.argv[2] == "named":
    vars(os).pop("O_TMPFILE", None)
with interruptible("Nothing was written"):
    with written_whole(Path("file")) as out:
        out.write(b"secret" * 10_000)
        wait("writing")
    wait("reporting")
    print("Wrote it")
"""
STOPS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@contextmanager
def command(folder, wait_at, draft, before):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    arguments = [sys.executable, "-c", COMMAND, wait_at, draft]
    with subprocess.Popen(arguments, cwd=folder, text=True, preexec_fn=before, **pipes) as process:
        yield process


def signalled(folder, number, wait_at, draft="unnamed", inherited=signal.SIG_DFL):
    def before():
        for each in STOPS:
            signal.signal(each, inherited)

    with command(folder, wait_at, draft, before) as process:
        assert process.stdout.readline() == "waiting\n"
        process.send_signal(number)
        said = "".join(process.communicate())
    return process.returncode, said, [file.name for file in folder.iterdir()]


@pytest.mark.parametrize("draft", ["unnamed", "named"])
@pytest.mark.parametrize("number", STOPS)
def test_a_signal_leaves_no_draft_and_says_so(tmp_path, number, draft):
    said = "croupier: Interrupted. Nothing was written.\n"
    assert signalled(tmp_path, number, "writing", draft) == (128 + number, said, [])


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has unnamed files")
def test_kill_9_leaves_no_draft(tmp_path):
    assert signalled(tmp_path, signal.SIGKILL, "writing") == (-signal.SIGKILL, "", [])


@pytest.mark.parametrize("number", STOPS)
def test_once_the_file_is_there_the_command_reports_it(tmp_path, number):
    assert signalled(tmp_path, number, "reporting") == (0, "Wrote it\n", ["file"])


def test_under_nohup_a_hang_up_stops_nothing(tmp_path):
    outcome = signalled(tmp_path, signal.SIGHUP, "writing", inherited=signal.SIG_IGN)
    assert outcome == (0, "Wrote it\n", ["file"])


@pytest.mark.parametrize("draft", ["unnamed", "named"])
def test_a_disk_that_fills_leaves_the_old_file_and_no_draft(tmp_path, draft):
    def before():
        resource.setrlimit(resource.RLIMIT_FSIZE, (59_999, 59_999))

    (tmp_path / "file").write_text("old")
    with command(tmp_path, "never", draft, before) as process:
        assert "File too large" in process.communicate()[1]
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"file": "old"}


@pytest.mark.parametrize("draft", ["unnamed", "named"])
def test_a_file_that_appears_meanwhile_is_replaced_only_if_it_may_be(tmp_path, monkeypatch, draft):
    if draft == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    file = tmp_path / "file"
    with pytest.raises(FileExistsError), written_whole(file, replace=False):
        file.write_text("theirs")
    assert file.read_text() == "theirs"
    with written_whole(file) as out:
        out.write(b"ours")
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == ("ours", 0o600)
    assert list(tmp_path.iterdir()) == [file]
