"""A table's time: the machine's wall clock, checked against its monotonic clock.

When the wall clock is set forward or back, the table goes on from its old time until it has
journalled the step. So no deadline comes early or late, and every later event has the new time.
"""

from collections.abc import Callable

# A smaller change is left alone, since it may be only a pause between the two readings.
_LEAST_STEP_MS = 500


class Clock:
    __slots__ = ("_monotonic_s", "_offset_ms", "_wall_ms", "adopted_ms")

    def __init__(
        self, wall_ms: Callable[[], int], monotonic_s: Callable[[], float], last_event_ms: int
    ) -> None:
        self._wall_ms, self._monotonic_s = wall_ms, monotonic_s
        # Start no earlier than the last event, in case the wall clock was set back since then.
        self.adopted_ms = max(wall_ms(), last_event_ms)
        self._offset_ms = self.adopted_ms - round(monotonic_s() * 1000)

    def now_ms(self) -> int:
        wall_ms, own_ms = self._wall_ms(), round(self._monotonic_s() * 1000) + self._offset_ms
        return wall_ms if abs(wall_ms - own_ms) < _LEAST_STEP_MS else own_ms

    def take_step(self) -> int:
        """Adopts the wall clock's time. Gives how far that was set, or 0 if it was not."""
        self.adopted_ms = wall_ms = self._wall_ms()
        step_ms = wall_ms - round(self._monotonic_s() * 1000) - self._offset_ms
        if -_LEAST_STEP_MS < step_ms < _LEAST_STEP_MS:
            return 0
        self._offset_ms += step_ms
        return step_ms
