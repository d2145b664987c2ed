"""A moment as text, for commands' output and for the signed record of a restore."""

from croupier.gaming_days import Calendar


def when(time_ms: int, calendar: Calendar) -> str:
    """The date and time in the floor's time zone, wherever the command runs."""
    return f"{calendar.local(time_ms):%Y-%m-%d %H:%M:%S %Z}"
