"""A cache that makes each value on first use, and drops it once it has gone unused."""

import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class IdleCache(Generic[Value]):
    def __init__(self, make: Callable[[str], Value], unused_s: float) -> None:
        self._make, self._unused_s = make, unused_s
        # With when each was last asked for, the longest unused first.
        self._values = OrderedDict[str, tuple[Value, float]]()

    def __getitem__(self, key: str) -> Value:
        values, now = self._values, time.monotonic()
        while values and now - next(iter(values.values()))[1] > self._unused_s:
            values.popitem(last=False)
        value = values.pop(key)[0] if key in values else self._make(key)
        values[key] = value, now
        return value
