"""Going through all of a service's tables or streams without holding play up."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

Item = TypeVar("Item")

_SLICE = 200
# Long enough for the many turns of the event loop that one action takes.
_PAUSE_S = 0.002


async def in_slices(items: Iterable[Item]) -> AsyncIterator[list[Item]]:
    """Gives the items as they were at the start, with a pause between slices.

    So an item may have left its collection by the time that it is given.
    """
    listed = list(items)
    for start in range(0, len(listed), _SLICE):
        if start:
            await asyncio.sleep(_PAUSE_S)
        yield listed[start : start + _SLICE]
