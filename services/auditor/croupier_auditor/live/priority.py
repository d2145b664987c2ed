"""Makes a worker process take only the CPU that play leaves."""

import os
import sys

_LOWEST_PRIORITY = 19


def lower_priority(pid: int = 0) -> None:
    """Lowers that process, or this one. It cannot be raised again."""
    os.setpriority(os.PRIO_PROCESS, pid, _LOWEST_PRIORITY)
    if sys.platform == "linux":
        # A core that runs only this then counts as idle, so a waking service is put there.
        os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))
