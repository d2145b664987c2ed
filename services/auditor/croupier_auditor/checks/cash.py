"""Cash that reaches the floor's threshold within a day, which the wallet must flag."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from croupier.journal import Entry
from croupier.runtime.identity import DAY_MS
from croupier.v1.ledger_pb2 import CashMoved
from croupier_auditor.checks.findings import Check, Report, finding

CASH_KINDS = ("cash_deposited", "cash_paid")

# The times and cents of the same player's earlier entries of this kind, after a moment.
CashBefore = Callable[[Entry, int], Iterable[tuple[int, int]]]


@dataclass(slots=True)
class _Day:
    """One player's cash in one direction, over 24 hours."""

    moves: deque[tuple[int, int]] = field(default_factory=deque)
    cents: int = 0

    def add(self, time_ms: int, cents: int) -> None:
        self.moves.append((time_ms, cents))
        self.cents += cents
        while self.moves[0][0] <= time_ms - DAY_MS:
            self.cents -= self.moves.popleft()[1]


class CashCheck:
    """The wallet's day is up to a minute longer, so a flag too many is no finding."""

    def __init__(self, report: Report, cash_before: CashBefore) -> None:
        self._report, self._cash_before = report, cash_before
        # By statement and kind, the longest idle first.
        self._days: OrderedDict[tuple[str, str], _Day] = OrderedDict()

    def check(self, entry: Entry, moved: CashMoved, threshold_cents: int) -> None:
        key, since_ms = (entry.stream, entry.kind), entry.time_ms - DAY_MS
        day = self._days[key] = self._days.get(key) or self._day_before(entry, since_ms)
        self._days.move_to_end(key)
        day.add(entry.time_ms, moved.amount_cents)
        if day.cents >= threshold_cents and not moved.flagged:
            expected = f"a flag, as {day.cents} in 24 hours reaches {threshold_cents}"
            self._report(finding(Check.CASH, entry, expected, "none"))
        while next(iter(self._days.values())).moves[-1][0] <= since_ms:
            self._days.popitem(last=False)

    def _day_before(self, entry: Entry, since_ms: int) -> _Day:
        day = _Day()
        for time_ms, cents in self._cash_before(entry, since_ms):
            day.add(time_ms, cents)
        return day
