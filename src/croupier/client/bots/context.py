"""What all the bots of a pool share."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from dataclasses import dataclass
from random import Random
from typing import Any

from croupier.client.bots.counts import Counts

TRY_AGAIN_S = 2.0


@dataclass(frozen=True, slots=True)
class BotContext:
    think_s: float
    unary: bool  # act through unary calls, and not on the terminal's stream
    random: Random
    counts: Counts
    # Tops up the play money of the bot with this key, to cover this many cents.
    fund: Callable[[str, int], Awaitable[object]]
    # Runs work in a task, which the pool watches for faults and cancels at its end.
    start: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]


async def run_all(jobs: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Runs the jobs at once. The first failure cancels the rest, and is raised unwrapped."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
