"""The gaming days that a report covers, as its queries need them."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from croupier.durations import DAY_MS
from croupier.gaming_days import MAX_DAYS, Calendar
from croupier.journal import Journal
from croupier.refusals import CallReason, Refused
from croupier_auditor.index.batch import LEVELS, TABLES, TOURNAMENTS

# The figures of each day and subject.
Tallies = Mapping[tuple[str, str], Counter[str]]

# About 500,000 rows of a sheet, which is as much as one answer can carry.
_MOST_FIGURES = 2_000_000
# A floor's life is sought this far on each side of the present. Only a wrong clock dates past that.
_LIFE_MS = (MAX_DAYS // 2 - 2) * DAY_MS
# In the first year in which a report may begin, whatever the zone.
_EARLIEST_MS = 368 * DAY_MS

_TALLIES = """
    SELECT width_bucket(quarter_ms, %(starts)s::bigint[]) - 1, subject, figure, sum(amount)
    FROM croupier.audit_tallies
    WHERE sheet = %(sheet)s AND quarter_ms >= %(start)s AND quarter_ms < %(end)s
    GROUP BY 1, 2, 3 ORDER BY 1, 2 LIMIT %(most)s + 1
"""
_WITHIN_LIFE = """
    FROM croupier.audit_tallies WHERE sheet = %(sheet)s AND quarter_ms BETWEEN %(start)s AND %(end)s
"""
_LIFE = f"SELECT (SELECT min(quarter_ms) {_WITHIN_LIFE}), (SELECT max(quarter_ms) {_WITHIN_LIFE})"


class Days:
    """A period in the spans that a sheet has rows for: each day, or with `total` the whole."""

    def __init__(self, calendar: Calendar, dates: Sequence[date], *, total: bool = False) -> None:
        self.calendar, self.first, self.last = calendar, dates[0], dates[-1]
        self._dates = dates
        if total and len(dates) > 1:
            self.names, dates = [f"{self.first}/{self.last}"], dates[:1]
        else:
            self.names = [day.isoformat() for day in dates]
        self.starts_ms = [calendar.start_ms(day) for day in dates]
        self.start_ms, self.end_ms = self.starts_ms[0], calendar.start_ms(self.last + timedelta(1))
        self.params = {"starts": self.starts_ms, "start": self.start_ms, "end": self.end_ms}

    def by_day(self) -> "Days":
        return self if len(self.names) == len(self._dates) else Days(self.calendar, self._dates)

    def name_of(self, time_ms: int) -> str:
        """The gaming day of any moment."""
        return self.calendar.day_of(time_ms).isoformat()

    def span_of(self, time_ms: int) -> str:
        """Which of `names` a moment within the period counts towards."""
        return self.names[bisect_right(self.starts_ms, time_ms) - 1]


async def read_tallies(journal: Journal, days: Days, sheet: str) -> Tallies:
    rows = await journal.rows(_TALLIES, {"sheet": sheet, "most": _MOST_FIGURES, **days.params})
    if len(rows) > _MOST_FIGURES:
        detail = "that period has too many rows by day, so ask for its total or for fewer days"
        raise Refused(CallReason.BAD_FIELD, detail)
    tallies: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for day, subject, figure, sum_ in rows:
        tallies[days.names[day], subject][figure] = int(sum_)
    return tallies


async def read_life(journal: Journal, calendar: Calendar, now_ms: int) -> tuple[date, date]:
    """The first and the last day on which money moved or a hand ended, and at least today."""
    moments_ms = [now_ms]
    span = {"start": max(now_ms - _LIFE_MS, _EARLIEST_MS), "end": now_ms + _LIFE_MS}
    for sheet in LEVELS, TABLES, TOURNAMENTS:
        [ends_ms] = await journal.rows(_LIFE, {"sheet": sheet, **span})
        moments_ms += filter(None, ends_ms)
    return calendar.day_of(min(moments_ms)), calendar.day_of(max(moments_ms))
