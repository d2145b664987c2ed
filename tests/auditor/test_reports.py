import csv
import io
from collections import Counter
from datetime import date, timedelta

import pytest

from croupier.client.report_csv import to_csv
from croupier.gaming_days import Calendar
from croupier.plain_json import as_json
from croupier.refusals import Refused
from croupier.v1.reports_pb2 import DayFigures, Report, SignificantEvent
from croupier_auditor.games.grand_prix import MICRO
from croupier_auditor.queries.reports import pay_table_return
from croupier_cli.parse_time import parse_moment
from croupier_ops.errors import UsageError

HOUR_MS = 3_600_000
MONTREAL = Calendar.of("America/Montreal", "06:00")


@pytest.mark.parametrize(
    ("zone", "cut_off", "day", "hours"),
    [
        ("America/Montreal", "06:00", date(2026, 3, 7), 23),
        ("America/Montreal", "06:00", date(2026, 10, 31), 25),
        ("America/Montreal", "02:30", date(2026, 3, 8), 23),
        ("Europe/Bratislava", "02:30", date(2026, 10, 25), 25),
        ("Australia/Lord_Howe", "6:00", date(2026, 10, 3), 23.5),
        ("Asia/Kathmandu", "00:00", date(2026, 6, 1), 24),
    ],
)
def test_a_gaming_day_follows_the_local_clock(zone, cut_off, day, hours):
    calendar = Calendar.of(zone, cut_off)
    start_ms, end_ms = calendar.start_ms(day), calendar.start_ms(day + timedelta(1))
    assert end_ms - start_ms == hours * HOUR_MS
    assert {calendar.day_of(ms) for ms in (*range(start_ms, end_ms, 900_000), end_ms - 1)} == {day}
    assert calendar.day_of(start_ms - 1) == day - timedelta(1)


@pytest.mark.parametrize(
    ("zone", "cut_off", "first", "last"),
    [
        ("Mars/Olympus", "06:00", "", ""),
        ("../../etc/passwd", "06:00", "", ""),
        ("America", "06:00", "", ""),
        ("UTC", "06:10", "", ""),
        ("UTC", "06:00", "2026-02-30", ""),
        ("UTC", "06:00", "2026-02-02", "2026-02-01"),
        ("UTC", "06:00", "2020-01-01", "2126-01-01"),
        ("UTC", "06:00", "9999-12-31", ""),
    ],
)
def test_a_bad_zone_cut_off_or_day_is_refused(zone, cut_off, first, last):
    with pytest.raises(Refused):
        Calendar.of(zone, cut_off).days(first, last, 1_800_000_000_000)


@pytest.mark.parametrize(
    ("bets", "net", "outside"),
    [
        (10**6, -35_000, False),
        (10**6, 0, True),
        (10**6, -60_000, True),
        (100, 3_000, False),
        (100, 6_000, True),
    ],
)
def test_a_return_is_outside_its_band_only_beyond_chance_and_one_top_prize(bets, net, outside):
    figures = Counter(
        bets=bets,
        base=bets,
        net=net,
        theory=-0.035 * bets * MICRO,
        variance=26.7 * bets,
        top_prizes=3_000 * bets,
    )
    assert pay_table_return("2026-01-01", "standard", figures).outside_band == outside


def test_csv_keeps_peoples_text_from_running_and_figures_as_figures():
    texts = ["=1+1", " @SUM(A1)", "-2", "+2", 'a "quoted", two-line\nreason']
    report = Report(
        time_zone="America/Montreal",
        days=[DayFigures(win_cents=-123_456)],
        significant_events=[
            SignificantEvent(detail=text, time_ms=1_772_884_800_000) for text in texts
        ],
    )
    rows = list(csv.DictReader(io.StringIO(to_csv(report, "significant_events"))))
    assert [row["detail"] for row in rows] == [f"'{text}" for text in texts[:4]] + texts[4:]
    assert rows[0]["time"] == "2026-03-07 07:00:00-05:00"
    assert next(csv.DictReader(io.StringIO(to_csv(report, "days"))))["win"] == "-1234.56"
    assert as_json(report)["days"][0]["win_cents"] == -123_456


@pytest.mark.parametrize(
    "typed", ["2026-03-07T12:00Z", " 2026-03-07 07:00:00-05:00", "1772884800000"]
)
def test_a_moment_is_read_as_people_type_it(typed):
    assert parse_moment(typed, MONTREAL) == 1_772_884_800_000


def test_a_moment_may_be_some_time_ago_but_not_nonsense():
    assert (
        parse_moment("2h", MONTREAL)
        < parse_moment("15 m ago", MONTREAL)
        < parse_moment("0s", MONTREAL)
    )
    with pytest.raises(UsageError, match="such as"):
        parse_moment("teatime", MONTREAL)


def test_a_time_with_no_offset_is_the_floors():
    assert parse_moment("2026-03-07 07:00", MONTREAL) == 1_772_884_800_000


def test_old_text_cannot_reorder_a_spreadsheets_line():
    report = Report(significant_events=[SignificantEvent(detail="a\u202eb\u2028c")])
    assert "a\ufffdb\ufffdc" in to_csv(report, "significant_events")
