"""Collecting garbage by the clock, so that no collection holds up every table.

Python collects when the number of objects has grown. Live pages replace their objects without
adding any, so by then all that they hold is new, and one collection has to scan all of it.
"""

import asyncio
import gc
from typing import NoReturn

_STEP_S = 0.25
# A full collection finds only the little that closed pages leave, and scans every open one.
_FULL_EVERY_S = 600


async def collect_steadily() -> NoReturn:
    while True:
        for _ in range(round(_FULL_EVERY_S / _STEP_S)):
            await asyncio.sleep(_STEP_S)
            gc.collect(generation=1)
        gc.collect()
