"""A moment or a length of time, as people type it."""

import re
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.gaming_days import Calendar

_AGO = re.compile(r"(\d{1,4}) ?([smhd])(?: ago)?", re.ASCII | re.IGNORECASE)
_DURATION = re.compile(r"(\d{1,8}) ?([smhd])", re.ASCII | re.IGNORECASE)
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def parse_duration(text: str) -> int:
    """Milliseconds."""
    if not (typed := _DURATION.fullmatch(text.strip())):
        raise UsageError(f"{text[:50]!r} is not a length of time such as 30d, 12h, 15m or 0s")
    return timedelta(**{_UNITS[typed[2].lower()]: int(typed[1])}) // timedelta(milliseconds=1)


def parse_moment(text: str, calendar: "Calendar") -> int:
    """Unix milliseconds, or 0 for no text. A time without an offset is the floor's."""
    typed = text.strip()
    if not typed:
        return 0
    try:
        if ago := _AGO.fullmatch(typed):
            moment = datetime.now(UTC) - timedelta(**{_UNITS[ago[2].lower()]: int(ago[1])})
        elif re.fullmatch(r"\d{13}", typed, re.ASCII):
            return int(typed)
        else:
            moment = datetime.fromisoformat(typed.upper())
        return max(calendar.time_ms(moment), 1)
    except (ValueError, OverflowError):
        raise UsageError(
            f"{typed[:50]!r} is not a moment such as '2027-03-14 21:30', or 15m for that long ago"
        ) from None
