"""A forked process is, to a test, what a new interpreter would be."""

import asyncio
import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.parametrize(
    "start", ["forked", pytest.param("plain", marks=pytest.mark.plain_starts)]
)

PYTHON = (sys.executable, "-P", "-m")


def test_it_has_its_own_folder_variables_streams_and_status(start, tmp_path):
    script = (
        "import os, sys\n"
        "print(input(), os.environ['CROUPIER_WORD'], sys.argv[1:], os.getcwd())\n"
        "print(*sorted(os.listdir('/dev/fd')), file=sys.stderr)\n"
        "sys.exit(3)"
    )
    done = subprocess.run(
        [sys.executable, "-P", "-c", script, "last"],
        cwd=tmp_path,
        env=os.environ | {"CROUPIER_WORD": "second"},
        input="first\n",
        capture_output=True,
        text=True,
    )
    assert done.stdout == f"first second ['last'] {tmp_path}\n"
    assert (done.stderr, done.returncode) == ("0 1 2 3\n", 3)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
async def test_a_signal_ends_it(start, number):
    process = await asyncio.create_subprocess_exec(
        *PYTHON, "json.tool", stdin=subprocess.PIPE, limit=100
    )
    assert process.returncode is None and os.getpgid(process.pid) == os.getpgrp()
    process.send_signal(number)
    assert await process.wait() == -number


def test_it_starts_its_own_children_as_it_was_started(start):
    child = [*PYTHON, "platform"]
    script = f"import subprocess as s; print(type(s.Popen({child}, stdout=s.DEVNULL)).__name__)"
    said = subprocess.check_output([sys.executable, "-P", "-c", script], text=True)
    assert said.strip() == ("_Forked" if start == "forked" and sys.platform == "linux" else "Popen")
