"""Telling a dealer that is late to read a ban from one that cites an old control position at will.

One late hand proves nothing, nor does its time: a dealer may wake from a stall, a wallet may stall
before it commits the ban, and their clocks may differ. But a dealer that works reads the control
log each second. So what counts is the minutes in which the wallet is still settling hands that go
against the ban, and that began after a moment at which the ban was committed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from croupier.journal.entry import CONTROL_LOG, Entry
from croupier.v1.audit_log_pb2 import Finding
from croupier.v1.journal_pb2 import Citation
from croupier_auditor.checks.control import Bans
from croupier_auditor.checks.findings import Check, finding
from croupier_auditor.checks.observer import TableEntry
from croupier_auditor.checks.settlement_lag import WORKING_MINUTES, WalletActivity


@dataclass
class Delay:
    """How long one table log has gone on dealing against one ban."""

    # Hands after this position of the table log began after the ban was committed.
    after_position: int
    minutes: list[int] = field(default_factory=list)


class IgnoredBans:
    def __init__(self) -> None:
        # By table log and control position, since one dealer writes a log.
        self.delays: dict[str, Delay] = {}
        # Hands that began with a ban unread, by their showdown's log and position. Each is kept
        # until the wallet settles it.
        self.unsettled: dict[tuple[str, int], tuple[TableEntry, Sequence[Bans]]] = {}

    def add(self, start: TableEntry, showdown: Entry, bans: Sequence[Bans]) -> None:
        seen = start.fact.event.hand_started.control_position
        if unread := [each for each in bans if each.in_order[-1].position > seen]:
            self.unsettled[showdown.log, showdown.position] = start, unread

    def answered(self, cause: Citation, time_ms: int, activity: WalletActivity) -> Finding | None:
        """Counts a settled hand against the ban that it broke, and gives a finding at the limit.

        `time_ms` is the settlement's time, since the wallet's clock also set each ban's end.
        """
        hand = self.unsettled.pop((cause.log, cause.position), None) if self.unsettled else None
        if hand is None:
            return None
        (start, unread), known = hand, activity.committed.get(CONTROL_LOG, 0)
        event = start.fact.event
        seen = event.hand_started.control_position
        breaches = (breach for bans in unread for breach in bans.in_force(seen, known, time_ms))
        if (breach := min(breaches, default=None)) is None:
            return None
        key = f"{cause.log}/{breach.ban.position}"
        delay = self.delays.setdefault(key, Delay(activity.committed.get(cause.log, 0)))
        if start.entry.position <= delay.after_position:
            return None
        minute = activity.minutes[-1].number
        if len(delay.minutes) < WORKING_MINUTES and minute not in delay.minutes:
            delay.minutes.append(minute)
        if len(delay.minutes) < WORKING_MINUTES:
            return None
        actual = (
            f"{breach}. It cites position {seen},"
            f" and such hands were settled in {WORKING_MINUTES} different minutes"
        )
        return finding(Check.CONTROL, start.entry, "no such hand", actual, event.hand)
