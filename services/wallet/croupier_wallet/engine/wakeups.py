"""Telling the clerk when to read the tables' logs. A call that needs their news does not wait."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from croupier.bus import wake_on

# Hands gather for this long between two readings, which makes each far cheaper to settle.
_GATHER_S = 0.25
_POLL_S = 1.0
_BUSY_WAKEUPS, _POLLS_WHEN_BUSY = 4, 80


async def poll_or_listen(nats_url: str, wake: Callable[[], None]) -> NoReturn:
    while True:
        await _listen_until_busy(nats_url, wake)
        # On a busy floor there is always news, and hearing of each hand costs as much as paying it.
        for _ in range(_POLLS_WHEN_BUSY):
            wake()
            await asyncio.sleep(_GATHER_S)


async def _listen_until_busy(nats_url: str, wake: Callable[[], None]) -> None:
    news, busy_wakeups = asyncio.Event(), 0
    async with asyncio.TaskGroup() as tasks:
        listening = tasks.create_task(wake_on(nats_url, ["showdown", "chips"], news))
        while busy_wakeups < _BUSY_WAKEUPS:
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_S):
                    await news.wait()
            news.clear()
            wake()
            await asyncio.sleep(_GATHER_S)
            busy_wakeups = busy_wakeups + 1 if news.is_set() else 0
        listening.cancel()
