"""Whole `audit export` commands on a running floor of Hold'em, beside release 0.1.0.

Each floor's own bots play the same number of hands. The release had no Parquet, so that is compared
with its JSON Lines. CPU time is the command's, its workers' and the database's.
"""

import resource
import shutil
import subprocess
import time
from functools import partial

from bench.release import RELEASE, both_floors
from bench.results import Comparison, Results
from bench.rounds import InvalidRun, RunLength, interleave
from bench.temp_floor import HANDS, TempFloor
from bench.usage import cpu_seconds
from croupier.client.stakes import Game


def events(length: RunLength) -> Results:
    return _compare(length, "jsonl", {"jsonl": 3, "parquet": 5})


def hands(length: RunLength) -> Results:
    return _compare(length, "phh", {"phh": 3})


def _compare(length: RunLength, old: str, goals: dict[str, int]) -> Results:
    """Each of our formats that has a goal, beside one of the release's."""
    with both_floors() as (ours, theirs):
        for floor in ours, theirs:
            floor.play_hands(Game.HOLDEM, *length.size((100, 40_000), (1, 5)))
        sides = [*((ours, new) for new in goals), (theirs, old)]
        by_cpu: dict[tuple[TempFloor, str], list[float]] = {side: [] for side in sides}

        def measure(floor: TempFloor, format: str, number: int) -> float:
            hands = floor.count(HANDS, {}, floor.positions())
            took_s, cpu_s = _export(floor, format, *(["--reason=Bench"] if floor is ours else []))
            by_cpu[floor, format] += [hands / cpu_s]
            return hands / took_s

        # The auditor has just read the whole journal, so it is in the cache.
        rates = interleave(length, *(partial(measure, *side) for side in sides), warm=False)
    by_clock = dict(zip(sides, rates, strict=True))
    for new, goal in goals.items():
        peer = f"commit {RELEASE}" + ("" if new == old else f", as {old}")
        for figures, unit, due in (by_clock, "second", goal), (by_cpu, "CPU second", None):
            work = f"Export as {new}, hands a {unit}"
            yield Comparison(work, peer, figures[ours, new], figures[theirs, old], due)


def _export(floor: TempFloor, format: str, *more: str) -> tuple[float, float]:
    """How long it took, and the CPU time that it used."""
    out = floor.floor.path.parent / "export"
    options = [f"--data={floor.floor.path}", f"--format={format}", f"--out={out}", *more]
    before, began = _cpu_seconds(floor), time.perf_counter()
    done = subprocess.run([*floor.command, "audit", "export", *options], capture_output=True)
    took_s, cpu_s = time.perf_counter() - began, _cpu_seconds(floor) - before
    if done.returncode:
        raise InvalidRun(f"The export as {format} failed:\n{done.stderr.decode()}")
    if out.is_dir():
        shutil.rmtree(out)
    else:
        out.unlink()
    return took_s, cpu_s


def _cpu_seconds(floor: TempFloor) -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    database = cpu_seconds({"postgres": floor.pids["postgres"]})["postgres"]
    return children.ru_utime + children.ru_stime + database
