"""The floor's calendar: its time zone, and the cut-off between one gaming day and the next.

A gaming day runs from one local cut-off to the next, so it has 23 or 25 hours twice a year.
A change of zone or cut-off starts a new period. The period's first day begins when the day before
it ends by the old period, and ends by the new one. So a change alters no earlier day, and every
moment belongs to exactly one day.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from croupier.refusals import CallReason, Refused
from croupier.v1.calendar_pb2 import CalendarPeriod

# A century.
MAX_DAYS = 36_600
DEFAULT_CUT_OFF = "06:00"

_CUT_OFF = re.compile(r"([01]?\d|2[0-3]):(00|15|30|45)", re.ASCII)
_DAY = timedelta(1)


class Period(NamedTuple):
    zone: ZoneInfo
    cut_off: time
    first_day: date = date.min

    @classmethod
    def of(cls, time_zone: str, cut_off: str, first_day: str = "") -> Self:
        try:
            zone = ZoneInfo(time_zone.strip())
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise _bad(time_zone, "a time zone such as America/Montreal") from None
        if not (clock := _CUT_OFF.fullmatch(cut_off.strip())):
            raise _bad(cut_off, "a cut-off on a quarter of an hour, such as 06:00")
        first = _day(first_day) if first_day else date.min
        return cls(zone, time(int(clock[1]), int(clock[2])), first)

    def message(self) -> CalendarPeriod:
        return CalendarPeriod(
            time_zone=self.zone.key,
            cut_off=f"{self.cut_off:%H:%M}",
            first_day="" if self.first_day == date.min else self.first_day.isoformat(),
        )

    def cut_off_ms(self, day: date) -> int:
        """A cut-off that comes twice is the first. One that is skipped falls by the old clock."""
        return int(datetime.combine(day, self.cut_off, self.zone).timestamp()) * 1000


@dataclass(frozen=True)
class Calendar:
    # In the order of their first days.
    periods: tuple[Period, ...]

    @classmethod
    def of(cls, time_zone: str, cut_off: str) -> Self:
        """A calendar that never changes."""
        return cls((Period.of(time_zone, cut_off),))

    @classmethod
    def from_messages(cls, journalled: Iterable[CalendarPeriod]) -> Self:
        """Takes periods in the order of the journal. With none, days begin at 06:00 UTC.

        A period replaces those that were to begin on its first day or later.
        """
        periods = [Period.of("UTC", DEFAULT_CUT_OFF)]
        for message in journalled:
            new = Period.of(message.time_zone, message.cut_off, message.first_day)
            periods = [*(old for old in periods if old.first_day < new.first_day), new]
        return cls(tuple(periods))

    def messages(self) -> list[CalendarPeriod]:
        return [period.message() for period in self.periods]

    def change(self, time_zone: str, cut_off: str, now_ms: int) -> CalendarPeriod | None:
        """The period that makes these apply from the next gaming day, or None if they already do.

        An empty zone or cut-off stays as it was last set.
        """
        latest, tomorrow = self.periods[-1], self.day_of(now_ms) + _DAY
        new = Period.of(time_zone or latest.zone.key, cut_off or latest.message().cut_off)
        if (new.zone, new.cut_off) == (
            latest.zone,
            latest.cut_off,
        ) and latest.first_day <= tomorrow:
            return None
        return new._replace(first_day=tomorrow).message()

    def replacing(self, time_zone: str, cut_off: str) -> Self:
        """With this zone or cut-off on every day, past ones too. An empty one stays as it is."""
        return self.from_messages(
            CalendarPeriod(
                time_zone=time_zone or period.time_zone,
                cut_off=cut_off or period.cut_off,
                first_day=period.first_day,
            )
            for period in self.messages()
        )

    def period_on(self, day: date) -> Period:
        return next(period for period in reversed(self.periods) if period.first_day <= day)

    def start_ms(self, day: date) -> int:
        first, *changes = self.periods
        period, earliest_ms = first, None
        for change in changes:
            if change.first_day >= day:
                break
            begins_ms = period.cut_off_ms(change.first_day)
            period, earliest_ms = change, max(begins_ms, earliest_ms or begins_ms)
        # A change of more than 24 hours, as across the date line, leaves a day with no time in it.
        start_ms = period.cut_off_ms(day)
        return max(start_ms, earliest_ms or start_ms)

    def day_of(self, time_ms: int) -> date:
        day = datetime.fromtimestamp(time_ms // 1000, self.periods[-1].zone).date()
        while time_ms < self.start_ms(day):
            day -= _DAY
        while time_ms >= self.start_ms(day + _DAY):
            day += _DAY
        return day

    def local(self, time_ms: int) -> datetime:
        """The moment to the second, in the zone that the floor had then."""
        zone = self.period_on(self.day_of(time_ms)).zone
        return datetime.fromtimestamp(time_ms // 1000, zone)

    def time_ms(self, moment: datetime) -> int:
        """A moment that names no zone is read in the zone that the floor had then."""
        if moment.tzinfo is not None:
            return round(moment.timestamp() * 1000)
        readings = [self.time_ms(moment.replace(tzinfo=period.zone)) for period in self.periods]
        shown = moment.replace(microsecond=0)
        true = (ms for ms in readings if self.local(ms).replace(tzinfo=None) == shown)
        return next(true, self.time_ms(moment.replace(tzinfo=self.period_on(moment.date()).zone)))

    def days(self, first: str, last: str, now_ms: int) -> list[date]:
        first_day = _day(first) if first else self.day_of(now_ms)
        count = (_day(last) - first_day).days + 1 if last else 1
        if not 0 < count <= MAX_DAYS:
            detail = f"the last day is the first, or up to {MAX_DAYS - 1} days later"
            raise Refused(CallReason.BAD_FIELD, detail, problem="days", most=str(MAX_DAYS - 1))
        return [first_day + timedelta(days) for days in range(count)]


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        raise _bad(text, "a day such as 2027-03-14") from None
    if not 1970 < day.year < 9999:
        raise _bad(text, "a day on which a floor can have run")
    return day


def _bad(text: str, wanted: str) -> Refused:
    return Refused(CallReason.BAD_FIELD, f"{text[:50]!r} is not {wanted}")
