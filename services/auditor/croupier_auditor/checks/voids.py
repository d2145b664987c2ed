"""Checks that each void has a cause that the journal bears out.

Otherwise a dealer could call off every hand that the house is about to lose.
"""

from collections.abc import Sequence

from croupier.journal.entry import START
from croupier.roles import OWNER
from croupier.v1.audit_log_pb2 import Checkpoint
from croupier.v1.events_pb2 import (
    VOID_CAUSE_CANCELLED,
    VOID_CAUSE_FOULED_DECK,
    VOID_CAUSE_MISDEAL,
    VOID_CAUSE_NO_BETS,
    VOID_CAUSE_RESTORE,
    VOID_CAUSE_SUPERVISOR,
    TablePrivate,
)
from croupier_auditor.checkpoints.format import heads_of
from croupier_auditor.checks.observer import TableEntry


class Voids:
    def __init__(self, restores: Sequence[Checkpoint] = ()) -> None:
        """`restores` are the signed ones that are part of this history."""
        self.restores = restores
        # The position of the latest void that a restore made, by log.
        self.restored_until: dict[str, int] = {}

    def objection(self, void: TableEntry) -> tuple[str, str] | None:
        """What was expected and what was found, or None if the void is in order."""
        cause, order = void.fact.event.hand_voided.cause, void.fact.private or TablePrivate()
        if cause in (VOID_CAUSE_NO_BETS, VOID_CAUSE_CANCELLED, VOID_CAUSE_MISDEAL):
            # The replay of the hand, or of its tournament, checks these causes.
            return None
        if cause in (VOID_CAUSE_SUPERVISOR, VOID_CAUSE_FOULED_DECK):
            by_two = order.staff_id and order.approver_id not in ("", order.staff_id)
            return None if by_two else ("a void that two people ordered", "one without")
        if cause != VOID_CAUSE_RESTORE:
            return "a void with a known cause", f"cause {cause}"
        if not self._follows_a_restore(void.entry.log, void.entry.position):
            return "a void that a signed restore made", "one that follows no restore"
        self.restored_until[void.entry.log] = void.entry.position
        if order.staff_id != OWNER:
            return f"a restore's void by {OWNER}", f"one by {order.staff_id or 'nobody'}"
        return None

    def _follows_a_restore(self, log: str, position: int) -> bool:
        """Whether the entry comes straight after a restore's signed head, or one of its voids."""
        signed = [heads_of(restore).get(log, START).position for restore in self.restores]
        return position - 1 in (*signed, self.restored_until.get(log))
