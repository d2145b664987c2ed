"""Telling operators of entries that no writer vouched for, by the log and by a metric."""

import asyncio
from collections.abc import Collection, Mapping
from typing import NoReturn

import structlog
from prometheus_client import Counter, Gauge

from croupier.journal import LOGS, Forgery, Journal

log = structlog.get_logger()

FORGED = Gauge("croupier_forged_entries", "Entries that no writer vouched for, by log", ["log"])
FORGED_RECORDS = Counter(
    "croupier_forged_records", "Records beside the journal that were found changed", ["kind"]
)
# A counter that first appears at 1 shows no increase.
for _kind in ("snapshots", "books", "secrets"):
    FORGED_RECORDS.labels(_kind)

ADVICE = (
    "That log is read no further, and soon stops, until two people run `croupier audit set-aside`."
    " If keys were just rotated, give this service the new *-voucher.*.pub files instead"
)

_OTHER_LOG = "other"
_FOLLOW_S = 1.0


class ForgeryAlarm:
    """Logs each forgery once, and keeps the metric at what is there now."""

    def __init__(self) -> None:
        self._known: dict[str, Forgery] = {}

    async def follow(self, journal: Journal, logs: Collection[str]) -> NoReturn:
        """Reports whatever keeps the journal's `tail` of these logs from going on."""
        while True:
            self.report({name: it for name, it in journal.held_up.items() if name in logs})
            await asyncio.sleep(_FOLLOW_S)

    def report(self, forgeries: Mapping[str, Forgery]) -> None:
        for name, forgery in forgeries.items():
            if self._known.get(name) != forgery:
                log.error("forged entry", cause=str(forgery), advice=ADVICE)
        for name in self._known.keys() - forgeries.keys():
            log.info("the forged entry is gone", log=name[:50])
        for label in set(map(_label, [*self._known, *forgeries])):
            counts = (each.entries for name, each in forgeries.items() if _label(name) == label)
            FORGED.labels(label).set(sum(counts))
        self._known = dict(forgeries)


def _label(name: str) -> str:
    """A forger chooses the name of a log, and so could make labels without end."""
    return name if name in LOGS else _OTHER_LOG
