"""Acting on a fixed schedule. Each action is timed from when it was due."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

from bench.rounds import InvalidRun

Act = Callable[[], Awaitable[object]]

CROWDED_PERIOD_S = 2.0
# The loop's timers are only good to a millisecond.
_TIMER_S = 0.001


async def play_crowd(acts: Sequence[Act], seconds: float) -> list[float]:
    """Has each table act once a period, evenly spread. Gives the latencies, in ms."""
    began, turns = time.perf_counter() + 0.1, range(int(seconds / CROWDED_PERIOD_S))
    by_table = await asyncio.gather(
        *(
            on_schedule(
                act,
                [began + (turn + place / len(acts)) * CROWDED_PERIOD_S for turn in turns],
                sleep_until,
            )
            for place, act in enumerate(acts)
        )
    )
    return [latency_ms for table in by_table for latency_ms in table]


async def on_schedule(
    act: Act, schedule: list[float], sleep_until: Callable[[float], Awaitable[None]]
) -> list[float]:
    latencies_ms = []
    for due in schedule:
        await sleep_until(due)
        await act()
        latencies_ms.append(1_000 * (time.perf_counter() - due))
    return latencies_ms


async def sleep_until(due: float) -> None:
    while (left_s := due - time.perf_counter()) > 0:
        await asyncio.sleep(max(left_s, _TIMER_S))


async def sleep_exactly_until(due: float) -> None:
    """Sleeps, and then spins until `due`. That blocks the loop, so use it for one table only."""
    await sleep_until(due - 3 * _TIMER_S)
    while time.perf_counter() < due:
        pass


def check_stored(stored: int, sent: int) -> None:
    if stored != sent:
        raise InvalidRun(f"{sent:,} actions were sent, and the journal has {stored:,}")
