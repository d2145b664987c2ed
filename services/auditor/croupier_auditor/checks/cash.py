"""Cash that reaches the floor's threshold within a day, which the wallet must flag."""

from bisect import insort
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from croupier.durations import DAY_MS
from croupier.journal.entry import Entry
from croupier.ledger.receipts import receipt_number
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.findings import Check, Report, finding
from croupier_auditor.checks.ledger_state import LedgerProjection

# The same player's earlier entries of this kind, after a moment.
CashBefore = Callable[[Entry, int], Iterable[tuple[Entry, LedgerEvent]]]


@dataclass(slots=True)
class CashDay:
    """One player's cash in one direction, over 24 hours of steady time."""

    # The time, the cents and the receipt's number of each.
    moves: deque[tuple[int, int, int]] = field(default_factory=deque)
    cents: int = 0

    def add(self, time_ms: int, cents: int, number: int) -> None:
        # Lost cash is entered again under its first time, so it may not be the latest.
        if self.moves and time_ms < self.moves[-1][0]:
            insort(self.moves, (time_ms, cents, number))
        else:
            self.moves.append((time_ms, cents, number))
        self.cents += cents

    def undo(self, number: int) -> None:
        self.moves = deque(
            (ms, 0 if own == number else cents, own) for ms, cents, own in self.moves
        )
        self.cents = sum(cents for _, cents, _ in self.moves)

    def forget(self, until_ms: int) -> None:
        while self.moves and self.moves[0][0] <= until_ms:
            self.cents -= self.moves.popleft()[1]


class CashCheck:
    """Reports cash that should have been flagged.

    An extra flag is no finding, since the wallet's 24 hours can be up to a minute longer.
    """

    def __init__(
        self, report: Report, projection: LedgerProjection, cash_before: CashBefore
    ) -> None:
        self._report, self._projection, self._cash_before = report, projection, cash_before
        # Keyed by the player's statement and the kind of move. The least recently used comes first.
        self.days: OrderedDict[tuple[str, str], CashDay] = OrderedDict()

    def check(self, entry: Entry, event: LedgerEvent) -> None:
        key, since_ms = (entry.stream, entry.kind), self._projection.steady_ms(entry) - DAY_MS
        day = self.days[key] = self.days.get(key) or self._day_before(entry)
        self.days.move_to_end(key)
        day.forget(since_ms)
        day.add(*(move := self._move(entry, event)))
        moved, threshold_cents = getattr(event, entry.kind), self._projection.cash_threshold_cents
        if moved.replaces:
            day.undo(moved.replaces)
        # Lost cash from more than a day ago has nothing to do with today's.
        cents = day.cents if move[0] > since_ms else moved.amount_cents
        if cents >= threshold_cents and not moved.flagged:
            expected = f"a flag, as {cents} in 24 hours reaches {threshold_cents}"
            self._report(finding(Check.CASH, entry, expected, "none"))
        while self.days and next(iter(self.days.values())).moves[-1][0] <= since_ms:
            self.days.popitem(last=False)

    def note_reversal(self, entry: Entry, event: LedgerEvent) -> None:
        undone = event.receipt_reversed
        if day := self.days.get((entry.stream, undone.kind)):
            day.undo(undone.receipt_number)

    def _day_before(self, entry: Entry) -> CashDay:
        day = CashDay()
        for earlier in self._cash_before(entry, entry.time_ms - DAY_MS):
            if receipt_number(*earlier) not in self._projection.reversals.numbers:
                day.add(*self._move(*earlier))
        return day

    def _move(self, entry: Entry, event: LedgerEvent) -> tuple[int, int, int]:
        moved = getattr(event, entry.kind)
        ago_ms = entry.time_ms - event.original_ms if event.original_ms else 0
        steady_ms = self._projection.steady_ms(entry) - ago_ms
        return steady_ms, moved.amount_cents, receipt_number(entry, event)
