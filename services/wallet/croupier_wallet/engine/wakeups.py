"""Wakes the command loop to settle the tables' logs.

This only paces background settlement. A call that needs the latest hands settles them itself.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from croupier.bus import wake_on

# The pause between two wake-ups. Hands are far cheaper to settle many at a time.
_GATHER_S = 0.25
_POLL_S = 1.0
_BUSY_WAKEUPS, _POLLS_WHEN_BUSY = 4, 80


async def poll_or_listen(nats_url: str, wake: Callable[[], None]) -> NoReturn:
    """Wakes the loop on NATS messages while the floor is quiet, and on a timer while it is busy."""
    while True:
        await _listen_until_busy(nats_url, wake)
        # Poll for a while. A busy floor always has hands to settle, and receiving a message for
        # each costs as much as settling it.
        for _ in range(_POLLS_WHEN_BUSY):
            wake()
            await asyncio.sleep(_GATHER_S)


async def _listen_until_busy(nats_url: str, wake: Callable[[], None]) -> None:
    news, busy_wakeups = asyncio.Event(), 0
    async with asyncio.TaskGroup() as tasks:
        listening = tasks.create_task(wake_on(nats_url, ["showdown", "chips", "purse"], news))
        while busy_wakeups < _BUSY_WAKEUPS:
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_S):
                    await news.wait()
            news.clear()
            wake()
            await asyncio.sleep(_GATHER_S)
            busy_wakeups = busy_wakeups + 1 if news.is_set() else 0
        listening.cancel()
