"""When an event starts and how often it is held, as people write them. Raises `ValueError`."""

import re
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from croupier.seeds.values import is_off, read_duration, read_text

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS_AHEAD = {"today": 0, "tonight": 0, "tomorrow": 1}
_REPEATS = {"daily": 1, "day": 1, "nightly": 1, "night": 1, "weekly": 7, "week": 7}
_EVERY = re.compile(r"(\d{1,3}) ?(day|week)s?", re.ASCII)
_ZONE = re.compile(r" \(?(UTC|[A-Za-z]+(?:/[\w+-]+){1,2})\)?$", re.ASCII | re.IGNORECASE)
_DAY_AND_TIME = re.compile(
    r"(?:(?P<every>every) )?(?:(?P<day>[a-z]+|\d{4}-\d\d-\d\d),? )??(?:at )?"
    r"(?P<hour>\d\d?)(?P<minute>[:.]\d\d| ?h ?(?:\d\d)?)? ?(?:(?P<half>[ap])\.?m\.?)?",
    re.ASCII,
)
_EXAMPLES = '"2027-03-14 20:00", "Sunday 8 pm", "every day 19:30" or "in 10 min"'


class Start(NamedTuple):
    # With its zone. One that was written with an offset is in the zone that it was read in.
    moment: datetime
    repeat_days: int = 0


def read_zone(value: object) -> ZoneInfo:
    text = read_text(value)
    try:
        return ZoneInfo("UTC" if text.upper() == "UTC" else text)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"needs a zone such as America/Montreal, not {text[:40]!r}") from None


def read_repeat(value: object) -> int:
    """The days from one event to the next, or 0."""
    text = read_text(value).lower().removeprefix("every ")
    if is_off(value) or text in ("never", "0"):
        return 0
    if every := _EVERY.fullmatch(text):
        return int(every[1]) * _REPEATS[every[2]]
    if text not in _REPEATS:
        raise ValueError(f'must be "daily", "weekly" or such as "every 3 days", not {text[:40]!r}')
    return _REPEATS[text]


def read_start(value: object, zone: ZoneInfo, now_ms: int) -> Start:
    """A weekday, or a time with no day, is the next such one. The text may end in its own zone."""
    text = value.isoformat() if isinstance(value, date | time) else read_text(value)
    if named := _ZONE.search(text):
        zone, text = read_zone(named[1]), text[: named.start()]
    now, typed = datetime.fromtimestamp(now_ms / 1000, zone), text.lower().removesuffix(",")
    if isinstance(value, time):
        typed = f"{value:%H:%M}"
    if typed.startswith("in "):
        return Start(datetime.fromtimestamp((now_ms + read_duration(typed[3:])) / 1000, zone))
    try:
        start = _day_and_time(typed, now) or _iso(typed, zone)
    except (ValueError, OverflowError):
        raise ValueError(f"must be a time such as {_EXAMPLES}, not {text[:40]!r}") from None
    if not 2000 <= start.moment.year < 2100:
        raise ValueError(f"must be in this century, not in {start.moment.year}")
    moment = start.moment
    if datetime.fromtimestamp(moment.timestamp(), zone).time() != moment.time():
        raise ValueError(f"is skipped on {moment.date()}, when the clocks in {zone} go forward")
    return start


def _iso(typed: str, zone: tzinfo) -> Start:
    if ":" not in typed:
        raise ValueError("it has no time of day")
    moment = datetime.fromisoformat(typed.upper())
    return Start(moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone))


def _day_and_time(typed: str, now: datetime) -> Start | None:
    parts = _DAY_AND_TIME.fullmatch(typed)
    # A bare "8" could be morning or evening.
    if not parts or not (parts["minute"] or parts["half"]):
        return None
    hour, day = int(parts["hour"]), parts["day"] or ""
    if parts["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (parts["half"] == "p")
    clock = time(hour, int(re.sub(r"\D", "", parts["minute"] or "") or 0), tzinfo=now.tzinfo)
    today, recurs = datetime.combine(now.date(), clock), bool(parts["every"])
    if day[:1].isdigit() and not recurs:
        return Start(datetime.combine(date.fromisoformat(day), clock))
    if day in _DAYS_AHEAD and not recurs:
        return Start(today + timedelta(_DAYS_AHEAD[day]))
    if not day or _REPEATS.get(day) == 1:
        return Start(today + timedelta(today <= now), int(recurs or bool(day)))
    for number, weekday in enumerate(_WEEKDAYS):
        if len(day) >= 3 and f"{weekday}s".startswith(day):
            moment = today + timedelta((number - now.weekday()) % 7)
            is_weekly = recurs or day == f"{weekday}s"
            return Start(moment + timedelta(7 * (moment <= now)), 7 * is_weekly)
    return None
