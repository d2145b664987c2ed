"""Tests wait on a condition, never on a sleep."""

import asyncio
import inspect
import time

PATIENCE_S = 60
_PAUSE_S, _LONGEST_PAUSE_S = 0.02, 0.2


async def eventually(condition, patience_s=PATIENCE_S):
    """Gives the first true value of `condition()`, which may be async."""
    give_up_at = time.monotonic() + patience_s
    while True:
        value = condition()
        if value := (await value if inspect.isawaitable(value) else value):
            return value
        assert time.monotonic() < give_up_at, f"{_source(condition)} never came true"
        await asyncio.sleep(_PAUSE_S)


def wait_until(condition, patience_s=PATIENCE_S):
    """As `eventually`, for a test with no event loop. The longer it waits, the less it asks."""
    started = time.monotonic()
    while not (value := condition()):
        waited_s = time.monotonic() - started
        assert waited_s < patience_s, f"{_source(condition)} never came true"
        time.sleep(min(_PAUSE_S + waited_s / 10, _LONGEST_PAUSE_S))
    return value


def _source(condition):
    return getattr(condition, "__qualname__", repr(condition))
