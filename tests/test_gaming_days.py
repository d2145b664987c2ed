from datetime import UTC, date, datetime, timedelta
from itertools import pairwise, product

import pytest

from croupier.gaming_days import Calendar
from croupier.v1.calendar_pb2 import CalendarPeriod

HOUR_MS = 3_600_000
NOON_MS = int(datetime(2026, 3, 6, 12, tzinfo=UTC).timestamp()) * 1000
SETTINGS = [
    ("UTC", "06:00"),
    ("America/Montreal", "06:00"),
    ("Pacific/Kiritimati", "00:00"),
    ("Pacific/Pago_Pago", "23:45"),
]


def changed(calendar, zone, cut_off, now_ms=NOON_MS):
    change = calendar.change(zone, cut_off, now_ms)
    return Calendar.from_messages([*calendar.messages(), *([change] if change else [])])


@pytest.mark.parametrize(("old", "new", "newest"), list(product(SETTINGS, repeat=3)))
def test_a_change_alters_no_day_that_has_begun_and_leaves_no_gap_or_overlap(old, new, newest):
    calendar = Calendar.of(*old)
    for setting, now_ms in (new, NOON_MS), (newest, NOON_MS + 24 * HOUR_MS):
        before, calendar = calendar, changed(calendar, *setting, now_ms)
        today = before.day_of(now_ms)
        days = [today + timedelta(n) for n in range(-3, 7)]
        starts = list(map(calendar.start_ms, days))
        assert starts[:5] == list(map(before.start_ms, days[:5]))
        assert starts == sorted(starts)
        assert starts[-1] == Calendar.of(*setting).start_ms(days[-1])
        for day, (start, end) in zip(days, pairwise(starts), strict=False):
            assert start == end or calendar.day_of(start) == calendar.day_of(end - 1) == day


def test_the_same_or_no_settings_change_nothing():
    calendar = Calendar.of("America/Montreal", "04:00")
    assert calendar.change("", "", NOON_MS) is None
    assert calendar.change("America/Montreal", "4:00", NOON_MS) is None
    assert calendar.change("", "05:00", NOON_MS) == CalendarPeriod(
        time_zone="America/Montreal", cut_off="05:00", first_day="2026-03-07"
    )


def test_a_change_made_under_a_fast_clock_applies_from_the_true_next_day():
    early = changed(Calendar.of("UTC", "06:00"), "Asia/Tokyo", "", NOON_MS + 9_000 * HOUR_MS)
    firsts = [period.first_day for period in changed(early, "", "").periods]
    assert firsts == [date.min, date(2026, 3, 7)]


def test_times_are_shown_and_read_in_the_zone_that_the_floor_had_then():
    calendar = changed(Calendar.of("America/Montreal", "06:00"), "Europe/Bratislava", "")
    for time_ms, shown in (NOON_MS, "06 07:00 EST"), (NOON_MS + 48 * HOUR_MS, "08 13:00 CET"):
        local = calendar.local(time_ms)
        assert f"{local:%d %H:%M %Z}" == shown
        assert calendar.time_ms(local.replace(tzinfo=None)) == calendar.time_ms(local) == time_ms
