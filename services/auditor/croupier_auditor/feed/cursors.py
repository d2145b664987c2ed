"""Checks that a reader's cursor belongs to the journal as it now is."""

from collections.abc import Iterable
from enum import auto

from croupier.client.feed import Cursor
from croupier.journal import LOGS, Entry
from croupier.refusals import CallReason, Reason, Refused, Status


class FeedReason(Reason):
    HISTORY_CHANGED = (
        auto(),
        Status.FAILED_PRECONDITION,
        "The cursor is of history that a restore lost, or of another floor",
    )


def places_in(cursor: Cursor) -> list[tuple[str, int]]:
    """The log and position of each entry that the cursor names."""
    for log, mark in cursor.items():
        if log not in LOGS:
            raise Refused(CallReason.BAD_FIELD, f"the journal has no log {log[:40]!r}")
        if mark.position < 0:
            raise Refused(CallReason.BAD_FIELD, f"the position in {log} is below 0")
    return [(log, mark.position) for log, mark in cursor.items() if mark.position]


def check_cursor(cursor: Cursor, found: Iterable[Entry]) -> None:
    """`found` is what the journal holds at the cursor's places."""
    times_ms = {(entry.log, entry.position): entry.time_ms for entry in found}
    for log, position in sorted(places_in(cursor)):
        if times_ms.get((log, position)) != cursor[log].time_ms:
            detail = f"{log} has no entry {position} of that time"
            raise Refused(FeedReason.HISTORY_CHANGED, detail, log=log)
