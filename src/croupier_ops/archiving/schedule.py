"""When the archiver runs by itself, and how far it goes."""

import time
from collections.abc import Iterator

from croupier.durations import DAY_MS, HOUR_MS, MINUTE_MS
from croupier.runtime.wall_clock import now_ms

# The first run waits a little, so that it does not slow the floor's start.
_FIRST_WAIT_MS, _SHORTEST_SPAN_MS = MINUTE_MS, 5_000


def runs(keep_ms: int) -> Iterator[int]:
    """Waits for each run, and gives the time up to which it archives.

    That time moves a whole day at once, or by `keep_ms` if that is less, so files are not small.
    """
    span_ms = min(max(keep_ms, _SHORTEST_SPAN_MS), DAY_MS)
    time.sleep(min(span_ms, _FIRST_WAIT_MS) / 1000)
    while True:
        yield (now_ms() - keep_ms) // span_ms * span_ms
        time.sleep(min(span_ms, HOUR_MS // 4) / 1000)
