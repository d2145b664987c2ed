"""Keeping a stop from being lost in a failure that comes at the same moment."""

import asyncio
from collections.abc import Awaitable


async def preserve_cancellation(work: Awaitable[None]) -> None:
    """Awaits work that is tried again when it fails. Once cancelled, it ends as cancelled.

    A task group that is cancelled while one of its tasks fails raises only the failure, so the loop
    around it would go on for ever. `gather` remembers the cancellation.
    """
    (failure,) = await asyncio.gather(work, return_exceptions=True)
    if failure is not None:
        raise failure
