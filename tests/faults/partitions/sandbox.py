"""Runs a command in network, process, mount and IPC namespaces of its own.

The command has no link to the machine's network. When it ends, the kernel removes every process,
namespace, link and firewall rule that it made, so even kill -9 leaves none behind.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

_PROGRAMS = ("unshare", "nsenter", "setpriv", "ip", "nft", "vde_switch", "wirefilter")
_UNSHARE = ("unshare", "--net", "--pid", "--ipc", "--mount-proc", "--kill-child")
# These mounts are private. Named namespaces are kept in /run, and Postgres's memory in /dev/shm.
_MOUNT_AND_RUN = 'mount -t tmpfs tmpfs /run && mount -t tmpfs tmpfs /dev/shm && exec "$@"'
_STOP_S = 10


def why_unavailable():
    """What this machine lacks, or nothing."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return "network namespaces need root on Linux"
    if missing := [program for program in _PROGRAMS if not shutil.which(program)]:
        return f"{', '.join(missing)} not found: run scripts/install-network-tools"
    trial = subprocess.run([*_UNSHARE, "true"], capture_output=True, text=True)
    return f"namespaces are refused here: {trial.stderr.strip()}" if trial.returncode else ""


def run_sandboxed(command, limit_s):
    """Gives the command's exit status. It is process 1, so it must handle SIGINT to receive it."""
    dies_with_parent = ("setpriv", "--pdeathsig", "KILL")
    with subprocess.Popen(
        [*dies_with_parent, *_UNSHARE, "sh", "-c", _MOUNT_AND_RUN, "sh", *command],
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    ) as sandbox:
        try:
            return sandbox.wait(limit_s)
        finally:
            if sandbox.poll() is None:
                # unshare ignores this, and ends only once all the processes inside have gone.
                os.killpg(sandbox.pid, signal.SIGINT)
                with suppress(subprocess.TimeoutExpired):
                    sandbox.wait(_STOP_S)
                sandbox.kill()
