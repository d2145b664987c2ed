"""Telling a wallet that is down or behind from one that leaves a log unsettled.

Time alone proves nothing, since tables play on without the wallet. But a wallet that works reads
every log each second, so the minutes in which it wrote to the ledger count against it.

Times of two logs are never compared, since either clock may be wrong. That an entry came before
those minutes is known from the heads of all logs at one moment, such as a checkpoint's.
"""

from dataclasses import dataclass, field

from croupier.durations import MINUTE_MS
from croupier.journal.entry import Entry

WORKING_MINUTES = 10

# The last position of each log, at one moment.
Moment = dict[str, int]


@dataclass
class Minute:
    number: int
    # The position of the wallet's first entry in the minute, and a moment before that entry.
    position: int
    before: Moment


@dataclass
class WalletActivity:
    # The latest moment that is known to precede the next ledger entry.
    committed: Moment = field(default_factory=dict)
    # The latest minutes in which the wallet wrote.
    minutes: list[Minute] = field(default_factory=list)
    # The ledger position at which it last answered an event of each table log.
    answered: dict[str, int] = field(default_factory=dict)

    def note(self, position: int, steady_ms: int, answered_log: str | None) -> bool:
        """Records a ledger entry, and says whether it is the first of a new minute."""
        if answered_log:
            self.answered[answered_log] = position
        if self.minutes and self.minutes[-1].number == steady_ms // MINUTE_MS:
            return False
        self.minutes.append(Minute(steady_ms // MINUTE_MS, position, self.committed))
        del self.minutes[:-WORKING_MINUTES]
        return True

    def has_neglected(self, unsettled: Entry) -> bool:
        """Whether the wallet worked for `WORKING_MINUTES` without answering this entry's log."""
        if len(self.minutes) < WORKING_MINUTES:
            return False
        first, log = self.minutes[0], unsettled.log
        was_waiting = unsettled.position <= first.before.get(log, 0)
        return was_waiting and self.answered.get(log, 0) < first.position
