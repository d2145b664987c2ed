"""Where the marks of a chart go. The templates draw them as SVG."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from croupier.durations import MINUTE_MS
from croupier.v1.reports_pb2 import PayTableReturn
from croupier_console.data.throughput import STEP_MS

WIDTH, HEIGHT = 600, 120
_SPANS_MINUTES = (1, 2, 5, 10, 15)


class Curve(NamedTuple):
    latest: float
    top: float
    minutes: int
    line: str
    area: str


def curve(values: Sequence[float]) -> Curve:
    """Lays out one value for each `STEP_MS`, with the last at the right edge."""
    span_ms = len(values) * STEP_MS
    minutes = next((m for m in _SPANS_MINUTES if m * MINUTE_MS >= span_ms), _SPANS_MINUTES[-1])
    top, gap = round_up(max(values, default=0)), WIDTH * STEP_MS / (minutes * MINUTE_MS)
    left = WIDTH - gap * (len(values) - 1)
    line = " ".join(
        f"{left + gap * place:.1f},{HEIGHT * (1 - value / top):.1f}"
        for place, value in enumerate(values)
    )
    area = f"{left:.1f},{HEIGHT} {line} {WIDTH},{HEIGHT}"
    return Curve(values[-1] if values else 0, top, minutes, line, area)


def round_up(value: float) -> float:
    """Rounds up to a figure that reads well on an axis, and so does its half: 37 gives 40."""
    value = max(value, 2)
    power = float(10 ** math.floor(math.log10(value)))
    return next(power * step for step in (1, 2, 4, 6, 8, 10) if power * step >= value)


class ReturnAxis(NamedTuple):
    """An axis of returns to the player, from `low` to `high`. A return of 1 breaks even."""

    low: float
    high: float

    @classmethod
    def around(cls, returns: Sequence[PayTableReturn]) -> "ReturnAxis":
        """An axis centred on 1 that shows every actual return.

        Confidence bands widen it only as far as 0 to 2. The band of a few hands is so wide that it
        would squeeze the returns into one spot.
        """
        bands = [min(abs(edge - 1), 1) for r in returns for edge in (r.band_low, r.band_high)]
        reach = round_up(100 * max([0, *bands, *(abs(r.actual_return - 1) for r in returns)])) / 100
        return cls(1 - reach, 1 + reach)

    @property
    def ticks(self) -> list[float]:
        return [self.low + (self.high - self.low) * quarter / 4 for quarter in range(5)]

    def percent_along(self, value: float) -> float:
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)
