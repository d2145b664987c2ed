"""How long and how often to measure, and taking turns so that noise falls on every side."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

import uvloop

Size = TypeVar("Size")

# One side of a comparison: a function that is given the round's number, and measures once.
Side = Callable[[int], float]

# One loop for the whole run, because gRPC reports on a cancelled stream after its caller has gone.
on_loop = asyncio.Runner(loop_factory=uvloop.new_event_loop).run


class InvalidRun(Exception):
    """The work was not done as claimed, so its figure would mean nothing."""


@dataclass(frozen=True)
class RunLength:
    repeats: int = 3
    quick: bool = False

    def size(self, usual: Size, quick: Size) -> Size:
        return quick if self.quick else usual


def interleave(length: RunLength, *sides: Side, warm: bool = True) -> list[list[float]]:
    """Measures the sides in turn, reversing their order each round. Round 0 only warms up."""
    figures: list[list[float]] = [[] for _ in sides]
    for number in range(0 if warm else 1, length.repeats + 1):
        for side, own in list(zip(sides, figures, strict=True))[:: 1 if number % 2 else -1]:
            figure = side(number)
            if number:
                own.append(figure)
    return figures


def seconds_for(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def seconds_to_exhaust(results: Iterable[object]) -> float:
    return seconds_for(lambda: deque(results, maxlen=0))


async def keep_calling(
    callers: Sequence[Callable[[], Awaitable[object]]], seconds: float
) -> tuple[int, float]:
    """All callers call again and again. Gives the calls, and the time until the last answer."""
    began = time.perf_counter()

    async def again_and_again(call: Callable[[], Awaitable[object]]) -> int:
        calls = 0
        while not calls or time.perf_counter() - began < seconds:
            await call()
            calls += 1
        return calls

    calls = sum(await asyncio.gather(*map(again_and_again, callers)))
    return calls, time.perf_counter() - began


async def median_ms(call: Callable[[], Awaitable[object]], calls: int) -> float:
    seconds = []
    for _ in range(calls):
        began = time.perf_counter()
        await call()
        seconds.append(time.perf_counter() - began)
    return 1_000 * median(seconds)
