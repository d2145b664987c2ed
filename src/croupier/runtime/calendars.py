"""The floor's calendar, from the ledger itself, so that it is right while the index is behind."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from google.protobuf.message import DecodeError

from croupier.gaming_days import Calendar
from croupier.journal import Journal
from croupier.refusals import Refused
from croupier.v1.calendar_pb2 import CalendarPeriod
from croupier.v1.ledger_pb2 import LedgerEvent

_POLL_S = 0.2
_PERIODS = (
    "SELECT * FROM croupier.journal WHERE log = 'ledger' AND kind = 'calendar_set'"
    " ORDER BY position"
)


async def read_calendar(journal: Journal) -> Calendar:
    periods = []
    for entry in await journal.entries(_PERIODS):
        # Skips an entry that cannot be decoded. The audit reports it.
        with suppress(DecodeError):
            periods.append(LedgerEvent.FromString(entry.body).calendar_set)
    return calendar_from(periods)


async def wait_for_zone(journal: Journal) -> str:
    """The floor's time zone. On a new floor this waits until the wallet has journalled it."""
    while not await journal.entries(_PERIODS):
        await asyncio.sleep(_POLL_S)
    return (await read_calendar(journal)).periods[-1].zone.key


def calendar_from(periods: Iterable[CalendarPeriod]) -> Calendar:
    """Passes over a period that makes no sense, so that no bad entry can stop an audit."""
    calendar = Calendar.from_messages([])
    for period in periods:
        with suppress(Refused):
            calendar = Calendar.from_messages([*calendar.messages(), period])
    return calendar
