"""`croupier up` as a process, for tests that kill it or its parts."""

import subprocess
import sys
from contextlib import contextmanager

from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.services import CROUPIER
from croupier_ops.local.status import status_of
from tests.support.waiting import wait_until

# A `command` for a test of what `up` itself says.
WITHOUT_SERVICES = (
    *(sys.executable, "-P", "-c"),
    "from croupier_ops.local import supervisor; supervisor.SERVICES = ();"
    " from croupier_cli.main import main; main()",
)


@contextmanager
def up(data, *arguments, command=CROUPIER):
    """Gives the process once it has said that the floor is ready. `said` has its words."""
    command = [*command, "up", "--data", data, *arguments]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            said = ""
            while "The floor is ready" not in said:
                said += (line := process.stdout.readline())
                assert line, said
            process.said = said
            yield process
        finally:
            process.terminate()


def await_ready(data, replacing=()):
    """The status, once every part is ready and none is one of these processes."""

    def ready():
        parts = status_of(DataFolder(data))
        return (
            all(part["ready"] and part["pid"] not in replacing for part in parts.values()) and parts
        )

    return wait_until(ready, patience_s=120)


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")
