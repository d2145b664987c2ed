"""A bound on log lines that a caller can cause, so that nobody can fill the disk with them."""

import time
from collections.abc import Callable
from dataclasses import dataclass

LINES, PERIOD_S = 20, 10.0


@dataclass(slots=True)
class _Period:
    ends_at: float = 0.0
    lines: int = 0
    skipped: int = 0


class LogBudget:
    """Allows each topic `LINES` lines a period, so a flood of one does not hide another.

    Topics must come from a fixed set.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._periods: dict[str, _Period] = {}

    def take(self, topic: str) -> dict[str, int] | None:
        """None if the line must be skipped. Otherwise a field that counts those skipped, if any."""
        period = self._periods.get(topic) or self._periods.setdefault(topic, _Period())
        if (now := self._clock()) >= period.ends_at:
            period.ends_at, period.lines = now + PERIOD_S, 0
        if period.lines >= LINES:
            period.skipped += 1
            return None
        period.lines += 1
        skipped, period.skipped = period.skipped, 0
        return {"skipped": skipped} if skipped else {}
