"""Latency from when an action was due until its answer, so a stall counts against all it delays."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from statistics import median

from bench.bare_server import COMMIT, bare_server, calling
from bench.browser_tables import BrowserTable, browser_tables
from bench.pacing import (
    Act,
    check_stored,
    on_schedule,
    play_crowd,
    sleep_exactly_until,
    sleep_until,
)
from bench.results import Comparison, Results, Sheet, percentile
from bench.rounds import RunLength, interleave, on_loop
from bench.temp_floor import ACTIONS, TempFloor, new_floor
from bench.terminals import SEATS, PlayedTable, full_tables
from bench.usage import cpu_seconds, growth, peak_resident_megabytes
from croupier.runtime.process import tune_process
from croupier_ops.local.data_folder import DataFolder

Crowd = AbstractAsyncContextManager[Sequence[PlayedTable | BrowserTable]]

_BASELINE = "an empty call plus a one-row commit"
_QUIET_PERIOD_S = 0.01
_WARMING_ACTIONS, _CROWD_WARMING_S = 30, 10
_MOST_DEALER_MB = 1_000
_P99, _MEMORY = "p99, ms", "the dealer's peak resident memory, MB"


def quiet_floor(length: RunLength) -> Results:
    count = length.size(200, 5)
    with new_floor() as temp_floor, bare_server(temp_floor.floor) as address:
        one_stream, paced, own_streams, unpaced = interleave(
            length,
            lambda number: _quiet_table_ms(
                temp_floor, f"shared-{number}", count, own_streams=False
            ),
            lambda _: on_loop(_commit_ms(address, count)),
            lambda number: _quiet_table_ms(temp_floor, f"own-{number}", count, own_streams=True),
            lambda _: on_loop(_back_to_back_commit_ms(address, count)),
            warm=False,
        )
    work = "Median action latency on a quiet floor, ms"
    yield Comparison(work, _BASELINE, one_stream, paced, goal=3, is_latency=True)
    yield Comparison(work, f"{_BASELINE}, back to back", one_stream, unpaced, is_latency=True)
    yield Comparison(
        f"{work}, each seat on its own stream", _BASELINE, own_streams, paced, is_latency=True
    )


def crowded_floor(length: RunLength) -> Results:
    tables, seconds = length.size((1_000, 90), (4, 4))
    work = f"{SEATS * tables:,} terminals at {tables:,} tables for {seconds} s, p99 latency, ms"
    yield from _crowded(
        length, lambda floor: full_tables(floor, "crowd", tables), seconds, work, 50
    )


def crowded_console(length: RunLength) -> Results:
    tables, seconds = length.size((500, 40), (4, 4))
    work = f"{SEATS * tables:,} browsers for {seconds} s, p99 from a tap to all six screens, ms"
    yield from _crowded(length, lambda floor: browser_tables(floor, tables), seconds, work, 100)


def _crowded(
    length: RunLength, seat: Callable[[DataFolder], Crowd], seconds: int, work: str, goal: float
) -> Results:
    count = length.size(200, 5)
    with new_floor() as temp_floor, bare_server(temp_floor.floor) as address:
        before = [on_loop(_commit_ms(address, count)) for _ in range(length.repeats)]
        figures = on_loop(_measure_crowd(temp_floor, seat(temp_floor.floor), seconds))
        temp_floor.wait_until_idle()
        after = [on_loop(_commit_ms(address, count)) for _ in range(length.repeats)]
    shortfalls = [f"the dealer took {figures[_MEMORY]:,.0f} MB"] * (
        figures[_MEMORY] >= _MOST_DEALER_MB
    )
    baselines = before + after
    ours = [figures[_P99]] * len(baselines)
    yield Comparison(work, _BASELINE, ours, baselines, goal, is_latency=True, shortfalls=shortfalls)
    yield Sheet.of_rounds(work, [figures])


def _quiet_table_ms(temp_floor: TempFloor, name: str, count: int, *, own_streams: bool) -> float:
    async def play() -> float:
        async with full_tables(temp_floor.floor, name, 1, own_streams=own_streams) as [table]:
            return await _quiet_median_ms(table.act, count)

    first = temp_floor.positions()
    median_ms = on_loop(play())
    check_stored(temp_floor.count(ACTIONS, first, temp_floor.positions()), _WARMING_ACTIONS + count)
    temp_floor.wait_until_idle()
    return median_ms


async def _commit_ms(address: str, count: int) -> float:
    async with calling(address, COMMIT) as commit:
        return await _quiet_median_ms(commit, count)


async def _back_to_back_commit_ms(address: str, count: int) -> float:
    """The median with no pause between commits. It is lower, since no process falls asleep."""
    latencies_ms = []
    async with calling(address, COMMIT) as commit:
        for _ in range(_WARMING_ACTIONS + count):
            latencies_ms += await on_schedule(commit, [time.perf_counter()], sleep_until)
    return median(latencies_ms[_WARMING_ACTIONS:])


async def _quiet_median_ms(act: Act, count: int) -> float:
    for _ in range(_WARMING_ACTIONS):
        await act()
    began = time.perf_counter()
    schedule = [began + (number + 1) * _QUIET_PERIOD_S for number in range(count)]
    return median(await on_schedule(act, schedule, sleep_exactly_until))


async def _measure_crowd(temp_floor: TempFloor, crowd: Crowd, seconds: int) -> dict[str, float]:
    pids = temp_floor.pids | {"load generator": os.getpid()}
    async with crowd as tables:
        # Freeze the streams' objects, so that garbage collection here does not add to the latency.
        tune_process()
        acts = [table.act for table in tables]
        # Not timed: the floor is still catching up with seating everyone at once.
        await play_crowd(acts, min(seconds, _CROWD_WARMING_S))
        first, cpu_before, began = temp_floor.positions(), cpu_seconds(pids), time.perf_counter()
        latencies_ms = await play_crowd(acts, seconds)
        cpu_s, took_s = growth(cpu_before, cpu_seconds(pids)), time.perf_counter() - began
    check_stored(temp_floor.count(ACTIONS, first, temp_floor.positions()), len(latencies_ms))
    return {
        "actions": len(latencies_ms),
        "median, ms": median(latencies_ms),
        "p90, ms": percentile(latencies_ms, 90),
        _P99: percentile(latencies_ms, 99),
        "slowest, ms": max(latencies_ms),
        _MEMORY: peak_resident_megabytes(pids["dealer"]),
        "the console's, MB": peak_resident_megabytes(pids["console"]),
        **{f"CPU, % of a core: {name}": 100 * used_s / took_s for name, used_s in cpu_s.items()},
    }
