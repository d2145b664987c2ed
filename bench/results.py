"""What a run finds: comparisons with a peer, and sheets of other figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil
from statistics import median


@dataclass
class Comparison:
    work: str
    peer: str
    # One figure for each round, in the same order.
    ours: list[float]
    theirs: list[float]
    # The least ratio for a rate, and the most for a latency. None for a row that only informs.
    goal: float | None = None
    is_latency: bool = False
    # Other conditions of the goal that did not hold.
    shortfalls: list[str] = field(default_factory=list)

    @property
    def ratios(self) -> list[float]:
        return [ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    @property
    def ratio(self) -> float:
        return median(self.ratios)

    @property
    def met(self) -> bool | None:
        if self.goal is None:
            return None
        is_reached = self.ratio <= self.goal if self.is_latency else self.ratio >= self.goal
        return is_reached and not self.shortfalls


@dataclass
class Sheet:
    title: str
    columns: list[str]
    rows: list[list[str | float]]

    @classmethod
    def of_rounds(cls, title: str, rounds: Sequence[dict[str, float]]) -> "Sheet":
        columns = ["", *(f"round {number + 1}" for number in range(len(rounds)))]
        return cls(title, columns, [[name, *(r[name] for r in rounds)] for name in rounds[0]])


Results = Iterator[Comparison | Sheet]


def percentile(figures: Sequence[float], percent: float) -> float:
    """The nearest-rank percentile, so it is always a figure that was measured."""
    return sorted(figures)[ceil(len(figures) * percent / 100) - 1]
