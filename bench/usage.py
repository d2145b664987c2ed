"""The CPU time and the memory of a floor's processes, from Linux's /proc."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

_WITH_WORKERS = {"postgres", "auditor"}


def cpu_seconds(pids: Mapping[str, int]) -> dict[str, float]:
    return _totals(pids, _cpu_seconds)


def private_megabytes(pids: Mapping[str, int]) -> dict[str, float]:
    """Each process's own memory. Files and shared buffers are left out: they grow with no leak."""
    return _totals(pids, lambda pid: _megabytes(pid, "RssAnon"))


def peak_resident_megabytes(pid: int) -> float:
    return _megabytes(pid, "VmHWM")


def growth(before: Mapping[str, float], after: Mapping[str, float]) -> dict[str, float]:
    """How much each figure has grown, with the total under "all"."""
    grown = {name: after[name] - before[name] for name in after}
    return grown | {"all": sum(grown.values())}


def _totals(pids: Mapping[str, int], figure_of: Callable[[int], float]) -> dict[str, float]:
    totals = {name: figure_of(pid) for name, pid in pids.items()}
    for name in _WITH_WORKERS & pids.keys():
        pid = pids[name]
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            # If it has just ended, its CPU time has passed to its parent.
            with suppress(OSError):
                totals[name] += figure_of(int(child))
    return totals


def _cpu_seconds(pid: int) -> float:
    """A process's CPU time, with that of its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def _megabytes(pid: int, field: str) -> float:
    found = re.search(rf"{field}:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0
