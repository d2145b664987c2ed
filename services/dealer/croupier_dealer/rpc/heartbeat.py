"""Heartbeats: how a quiet stream shows that its dealer still works.

gRPC's own keep-alive is answered by another thread, even while the event loop hangs. A heartbeat
waits for the next commit as every update does, so it also stops when the database is stuck.
"""

import asyncio
import math
from collections.abc import Callable

from croupier_dealer.storage.group_commit import GroupCommit

_TICK_S = 1.0
_QUIET_TICKS = 3
# Streams tick together in this many groups. Each group costs one question to the database, and
# sending to one group does not hold play up for long.
_GROUPS = 20


class Heartbeat:
    def __init__(
        self, commits: GroupCommit, send: Callable[[None], None], on_tick: Callable[[], None]
    ) -> None:
        """`on_tick` is called every second, whether the stream is quiet or not."""
        self.quiet_ticks = 0  # the stream resets it with each message
        self._commits, self._send, self._on_tick = commits, send, on_tick
        self._loop = asyncio.get_running_loop()
        self._offset_s = math.floor(self._loop.time() / _TICK_S % 1 * _GROUPS) / _GROUPS * _TICK_S
        self._timer = self._loop.call_later(_TICK_S, self._tick)

    def stop(self) -> None:
        self._timer.cancel()

    def _tick(self) -> None:
        self._on_tick()
        self.quiet_ticks += 1
        if self.quiet_ticks == _QUIET_TICKS:
            self._commits.after_commit(self._send, None)
        # Keeps to its group's time, so that the groups stay apart after a stall.
        ticks = round((self._loop.time() - self._offset_s) / _TICK_S) + 1
        self._timer = self._loop.call_at(self._offset_s + ticks * _TICK_S, self._tick)
