"""The gaming days that a report covers, as its queries need them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from croupier.gaming_days import Calendar
from croupier.journal import Journal

# The figures of each day and subject.
Tallies = Mapping[tuple[str, str], Counter[str]]

_TALLIES = """
    SELECT width_bucket(quarter_ms, %(starts)s::bigint[]) - 1, subject, figure, sum(amount)
    FROM croupier.audit_tallies
    WHERE sheet = %(sheet)s AND quarter_ms >= %(start)s AND quarter_ms < %(end)s
    GROUP BY 1, 2, 3 ORDER BY 1, 2
"""


class Days:
    def __init__(self, calendar: Calendar, dates: Sequence[date]) -> None:
        self.calendar, self.last = calendar, dates[-1]
        self.names = [day.isoformat() for day in dates]
        starts = [calendar.start_ms(day) for day in dates]
        self.start_ms, self.end_ms = starts[0], calendar.start_ms(self.last + timedelta(1))
        self.params = {"starts": starts, "start": self.start_ms, "end": self.end_ms}

    def name_of(self, time_ms: int) -> str:
        return self.calendar.day_of(time_ms).isoformat()


async def read_tallies(journal: Journal, days: Days, sheet: str) -> Tallies:
    tallies: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for day, subject, figure, sum_ in await journal.rows(_TALLIES, {"sheet": sheet, **days.params}):
        tallies[days.names[day], subject][figure] = int(sum_)
    return tallies
