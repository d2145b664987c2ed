"""Keeping a stop from being lost in a failure or a result that comes at the same moment."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

_Result = TypeVar("_Result")


async def preserve_cancellation(work: Awaitable[None]) -> None:
    """Awaits work that is tried again when it fails. Once cancelled, it ends as cancelled.

    A task group that is cancelled while one of its tasks fails raises only the failure, so the loop
    around it would go on for ever. `gather` remembers the cancellation.
    """
    (failure,) = await asyncio.gather(work, return_exceptions=True)
    if failure is not None:
        raise failure


async def within(work: Awaitable[_Result], seconds: float | None) -> _Result:
    """Awaits the work, or raises `TimeoutError` after that long.

    Python 3.11's `asyncio.wait_for` drops a cancellation that comes just as the work ends.
    """
    async with asyncio.timeout(seconds):
        return await work
