"""The time zone and cut-off that the wallet is started with, and what it journals of them."""

from typing import Self
from zoneinfo import ZoneInfoNotFoundError

import structlog
from pydantic_settings import BaseSettings, SettingsConfigDict
from tzlocal import get_localzone_name

from croupier.gaming_days import DEFAULT_CUT_OFF, Period
from croupier.refusals import Refused
from croupier.runtime.errors import SetupError
from croupier.v1.calendar_pb2 import CalendarPeriod
from croupier_wallet.books.records import LedgerState

log = structlog.get_logger()


class DaySettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CROUPIER_", env_ignore_empty=True)

    time_zone: str = ""
    day_cut_off: str = ""

    @classmethod
    def read(cls) -> Self:
        settings = cls()
        try:
            settings._period("UTC")
        except Refused as refused:
            raise SetupError(f"CROUPIER_TIME_ZONE or CROUPIER_DAY_CUT_OFF: {refused}") from None
        return settings

    def period_due(self, floor: LedgerState, now_ms: int) -> CalendarPeriod | None:
        """The calendar period to journal at a start, if any. Call it before opening a new floor."""
        if not floor.periods:
            # A floor that opened without a calendar is 0.1.0's, whose default was UTC.
            return self._period("UTC" if floor.opened or self.time_zone else machine_zone())
        if self.time_zone or self.day_cut_off:
            # If the clock was set back, use the later time, so the change spares days that are
            # over.
            now_ms += floor.timeline.behind_ms(now_ms)
            return floor.calendar.change(self.time_zone, self.day_cut_off, now_ms)
        return None

    def _period(self, default_zone: str) -> CalendarPeriod:
        zone, cut_off = self.time_zone or default_zone, self.day_cut_off or DEFAULT_CUT_OFF
        return Period.of(zone, cut_off).message()


def machine_zone() -> str:
    try:
        return Period.of(get_localzone_name() or "", DEFAULT_CUT_OFF).zone.key
    except (ZoneInfoNotFoundError, Refused):
        log.warning("the machine names no time zone, so the floor's is UTC: set CROUPIER_TIME_ZONE")
        return "UTC"
