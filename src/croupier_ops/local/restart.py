"""Restarts a running floor's services one at a time.

Each is asked to stop, and the floor's supervisor starts it again as it does any that ends. So the
floor stays whole if this command is cut short.
"""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from croupier_ops.errors import UsageError
from croupier_ops.local import locks
from croupier_ops.local.certificates import check_certified
from croupier_ops.local.data_folder import DataFolder, check_owner
from croupier_ops.local.processes import STOP_S, failure_with_log
from croupier_ops.local.services import CROUPIER, is_serving, plain_environment, service_variables

_POLL_S = 0.1


def restart_services(
    floor: DataFolder, names: Sequence[str], patience_s: float, notify: Callable[[str], None]
) -> None:
    """Restarts the named services or processes, or else all. Stops at one that does not return."""
    floor.check_running()
    check_owner(floor.path)
    waiting = _chosen(floor, names)
    if not floor.pids().keys() >= set(waiting):
        raise UsageError("The floor is still starting. Wait until `croupier status` exits with 0")
    with locks.holding(floor.path / "restart.lock", 0, "Another restart is under way"):
        _check_setup(floor, waiting)
        # Those that are down go first, so that no sound one is stopped while another is down.
        waiting.sort(key=lambda name: is_serving(floor.address(name), floor.ca))
        while waiting:
            name, started = waiting.pop(0), time.monotonic()
            try:
                _await_ready(floor, name, _stop(floor, name), patience_s)
            except UsageError as error:
                rest = f"\nNot restarted: {', '.join(waiting)}." if waiting else ""
                raise UsageError(f"{error}{rest}") from None
            notify(f"  {name:<10} ready after {time.monotonic() - started:.1f} s")


def _chosen(floor: DataFolder, names: Sequence[str]) -> list[str]:
    processes = floor.processes()
    for name in names:
        if name not in processes:
            raise UsageError(
                f"{name!r} is not one of this floor's services: {', '.join(processes)}"
            )
    return [
        name for name, service in processes.items() if not names or {name, service} & set(names)
    ]


def _check_setup(floor: DataFolder, names: Sequence[str]) -> None:
    """Raises if a service would refuse to start, while all of them are still running."""
    check_certified(floor.tls, floor.config.listen)
    processes = floor.processes()
    for service in dict.fromkeys(processes[name] for name in names):
        checked = subprocess.run(
            [*CROUPIER, "serve", service, "--check"],
            env=plain_environment() | service_variables(floor, service),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if checked.returncode:
            cause = checked.stderr.removeprefix("croupier: ").strip()
            raise UsageError(f"Nothing was restarted, since the {service} would not start: {cause}")


def _stop(floor: DataFolder, name: str) -> int:
    """Ends the process, by force if it hangs, and gives the id of the one that replaces it."""
    old = _pid(floor, name)
    for signals in ((signal.SIGTERM, signal.SIGCONT), (signal.SIGKILL,)):
        with suppress(ProcessLookupError):
            for number in signals:
                os.kill(old, number)
        give_up_at = time.monotonic() + STOP_S
        while time.monotonic() < give_up_at:
            if (new := _pid(floor, name)) != old:
                return new
            time.sleep(_POLL_S)
    raise UsageError(f"{name} was stopped, and `croupier up` has not started it again")


def _await_ready(floor: DataFolder, name: str, pid: int, patience_s: float) -> None:
    give_up_at = time.monotonic() + patience_s
    while not is_serving(floor.address(name), floor.ca):
        if _pid(floor, name) != pid:
            trouble = "ended before it was ready"
        elif time.monotonic() > give_up_at:
            trouble = f"was not ready in {patience_s:.0f} s"
        else:
            time.sleep(_POLL_S)
            continue
        raise failure_with_log(
            f"{name} {trouble}, and `croupier up` keeps trying", floor.logs / f"{name}.log"
        )


def _pid(floor: DataFolder, name: str) -> int:
    if pid := floor.pids().get(name):
        return pid
    raise UsageError(f"The floor in {floor.path} has stopped")
