"""Telling a wallet that is down or behind from one that leaves a log unsettled.

Time alone proves nothing, since tables play on without the wallet. But a wallet that works reads
every log each second, so the minutes in which it wrote to the ledger count against it.
"""

from dataclasses import dataclass, field

from croupier.journal import Entry

WORKING_MINUTES = 10

MINUTE_MS = 60_000


@dataclass
class WalletPace:
    # The starts of the latest minutes in which it wrote.
    minutes_ms: list[int] = field(default_factory=list)
    # When it last answered an event of each table log.
    answered_ms: dict[str, int] = field(default_factory=dict)

    def note(self, time_ms: int, answered_log: str | None) -> None:
        if answered_log:
            self.answered_ms[answered_log] = time_ms
        if not self.minutes_ms or time_ms >= self.minutes_ms[-1] + MINUTE_MS:
            self.minutes_ms.append(time_ms - time_ms % MINUTE_MS)
            del self.minutes_ms[:-WORKING_MINUTES]

    def has_neglected(self, unsettled: Entry) -> bool:
        since_ms = max(unsettled.time_ms, self.answered_ms.get(unsettled.log, 0))
        return len(self.minutes_ms) == WORKING_MINUTES and since_ms < self.minutes_ms[0]
