"""Latency from when an action was due until its answer, so a stall counts against all it delays."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from statistics import median

from bench.bare_server import COMMIT, bare_server, calling
from bench.results import Comparison, Results, Sheet, percentile
from bench.rounds import InvalidRun, RunLength, interleave, on_loop
from bench.temp_floor import ACTIONS, TempFloor, new_floor
from bench.terminals import SEATS, full_tables
from bench.usage import cpu_seconds, growth, peak_resident_megabytes
from croupier.runtime.process import tune_process

Act = Callable[[], Awaitable[object]]

_BASELINE = "an empty call plus a one-row commit"
_QUIET_PERIOD_S, _CROWDED_PERIOD_S = 0.01, 2.0
_WARMING_ACTIONS = 30
_TERMINALS_TO_A_CONNECTION = 10
_MOST_DEALER_MB = 1_000
_P99, _MEMORY = "p99, ms", "the dealer's peak resident memory, MB"
# The loop's timers are only good to a millisecond.
_TIMER_S = 0.001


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
    tables, seconds, count = length.size((1_000, 90, 200), (4, 4, 5))
    with new_floor() as temp_floor, bare_server(temp_floor.floor) as address:
        before = [on_loop(_commit_ms(address, count)) for _ in range(length.repeats)]
        figures = on_loop(_measure_crowded_floor(temp_floor, tables, seconds))
        temp_floor.wait_until_idle()
        after = [on_loop(_commit_ms(address, count)) for _ in range(length.repeats)]
    work = f"{SEATS * tables:,} terminals at {tables:,} tables for {seconds} s, p99 latency, ms"
    shortfalls = [f"the dealer took {figures[_MEMORY]:,.0f} MB"] * (
        figures[_MEMORY] >= _MOST_DEALER_MB
    )
    baselines = before + after
    ours = [figures[_P99]] * len(baselines)
    yield Comparison(
        work, _BASELINE, ours, baselines, goal=50, is_latency=True, shortfalls=shortfalls
    )
    yield Sheet.of_rounds(work, [figures])


def _quiet_table_ms(temp_floor: TempFloor, name: str, count: int, *, own_streams: bool) -> float:
    async def play() -> float:
        async with full_tables(
            temp_floor.floor, name, 1, connections=SEATS, own_streams=own_streams
        ) as [table]:
            return await _quiet_median_ms(table.act, count)

    first = temp_floor.positions()
    median_ms = on_loop(play())
    _check_stored(
        temp_floor.count(ACTIONS, first, temp_floor.positions()), _WARMING_ACTIONS + count
    )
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
            latencies_ms += await _on_schedule(commit, [time.perf_counter()], _sleep_until)
    return median(latencies_ms[_WARMING_ACTIONS:])


async def _quiet_median_ms(act: Act, count: int) -> float:
    for _ in range(_WARMING_ACTIONS):
        await act()
    began = time.perf_counter()
    schedule = [began + (number + 1) * _QUIET_PERIOD_S for number in range(count)]
    return median(await _on_schedule(act, schedule, _sleep_exactly_until))


async def _measure_crowded_floor(
    temp_floor: TempFloor, count: int, seconds: int
) -> dict[str, float]:
    connections = max(SEATS, count * SEATS // _TERMINALS_TO_A_CONNECTION)
    pids = temp_floor.pids | {"load generator": os.getpid()}
    async with full_tables(temp_floor.floor, "crowd", count, connections=connections) as tables:
        # Freeze the streams' objects, so that garbage collection here does not add to the latency.
        tune_process()
        first, cpu_before = temp_floor.positions(), cpu_seconds(pids)
        began, turns = (
            time.perf_counter() + _CROWDED_PERIOD_S,
            range(int(seconds / _CROWDED_PERIOD_S)),
        )
        by_table = await asyncio.gather(
            *(
                _on_schedule(
                    table.act,
                    [began + (turn + place / count) * _CROWDED_PERIOD_S for turn in turns],
                    _sleep_until,
                )
                for place, table in enumerate(tables)
            )
        )
        cpu_s, took_s = growth(cpu_before, cpu_seconds(pids)), time.perf_counter() - began
    latencies_ms = [latency_ms for table in by_table for latency_ms in table]
    _check_stored(temp_floor.count(ACTIONS, first, temp_floor.positions()), len(latencies_ms))
    return {
        "streams": count * SEATS,
        "connections": connections,
        "actions": len(latencies_ms),
        "median, ms": median(latencies_ms),
        "p90, ms": percentile(latencies_ms, 90),
        _P99: percentile(latencies_ms, 99),
        "slowest, ms": max(latencies_ms),
        _MEMORY: peak_resident_megabytes(pids["dealer"]),
        **{f"CPU, % of a core: {name}": 100 * used_s / took_s for name, used_s in cpu_s.items()},
    }


async def _on_schedule(
    act: Act, schedule: list[float], sleep_until: Callable[[float], Awaitable[None]]
) -> list[float]:
    latencies_ms = []
    for due in schedule:
        await sleep_until(due)
        await act()
        latencies_ms.append(1_000 * (time.perf_counter() - due))
    return latencies_ms


async def _sleep_until(due: float) -> None:
    while (left_s := due - time.perf_counter()) > 0:
        await asyncio.sleep(max(left_s, _TIMER_S))


async def _sleep_exactly_until(due: float) -> None:
    """Sleeps, and then spins until `due`. That blocks the loop, so use it for one table only."""
    await _sleep_until(due - 3 * _TIMER_S)
    while time.perf_counter() < due:
        pass


def _check_stored(stored: int, sent: int) -> None:
    if stored != sent:
        raise InvalidRun(f"{sent:,} actions were sent, and the journal has {stored:,}")
