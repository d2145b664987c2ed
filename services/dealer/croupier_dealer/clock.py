"""A table's time, which never runs backwards and never stands still."""

from collections.abc import Callable


class Clock:
    """It is the machine's. If that is set back, it goes at half speed until the two meet again."""

    __slots__ = ("_machine_ms", "_read_machine_ms", "_time_ms")

    def __init__(self, read_machine_ms: Callable[[], int], time_ms: int) -> None:
        self._read_machine_ms, self._machine_ms = read_machine_ms, read_machine_ms()
        self._time_ms: float = time_ms

    def now_ms(self) -> int:
        before_ms, machine_ms = self._machine_ms, self._read_machine_ms()
        self._machine_ms = machine_ms
        if machine_ms >= self._time_ms:
            self._time_ms = machine_ms
            return machine_ms
        self._time_ms += max(0, machine_ms - before_ms) / 2
        return int(self._time_ms)
