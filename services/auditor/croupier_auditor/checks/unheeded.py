"""Telling a dealer that is late to read a ban from one that cites an old control position at will.

One late hand proves nothing, nor does its time: a dealer may wake from a stall, a wallet may stall
before it commits the ban, and their clocks may differ. But a dealer that works reads the control
log each second. So what counts is the minutes in which the wallet, with the ban behind it, is still
settling hands that go against it.
"""

from typing import NamedTuple

from croupier.journal import Entry
from croupier.v1.audit_log_pb2 import Finding
from croupier.v1.journal_pb2 import Citation
from croupier_auditor.checks.control import Breach
from croupier_auditor.checks.findings import Check, finding
from croupier_auditor.checks.pace import MINUTE_MS, WORKING_MINUTES
from croupier_auditor.checks.witness import Recorded


class _LateHand(NamedTuple):
    start: Recorded
    breach: Breach


class UnheededBans:
    def __init__(self) -> None:
        # By table log and control position, since one dealer writes a log.
        self.minutes: dict[str, list[int]] = {}
        # By the log and the position of the showdown, until the wallet answers it.
        self._hands: dict[tuple[str, int], _LateHand] = {}

    def add(self, start: Recorded, showdown: Entry, breach: Breach) -> None:
        self._hands[showdown.log, showdown.position] = _LateHand(start, breach)

    def answered(self, cause: Citation, time_ms: int) -> Finding | None:
        late = self._hands.pop((cause.log, cause.position), None) if self._hands else None
        if late is None or time_ms < late.breach.ban.time_ms:
            return None
        minutes = self.minutes.setdefault(f"{cause.log}/{late.breach.ban.position}", [])
        if len(minutes) < WORKING_MINUTES and time_ms // MINUTE_MS not in minutes:
            minutes.append(time_ms // MINUTE_MS)
        if len(minutes) < WORKING_MINUTES:
            return None
        event = late.start.fact.event
        actual = (
            f"{late.breach}. It cites position {event.hand_started.control_position},"
            f" and such hands were settled in {WORKING_MINUTES} different minutes"
        )
        return finding(Check.CONTROL, late.start.entry, "no such hand", actual, event.hand)
