"""What became of a hand's held wins, from the ledger itself."""

from contextlib import suppress

from google.protobuf.message import DecodeError

from croupier.journal import Journal
from croupier.v1 import auditor_pb2 as pb
from croupier.v1.ledger_pb2 import HeldWin, LedgerEvent

# A decision's body holds its `HeldWin`, whose encoding begins with the table and the hand.
_DECISIONS = """
    SELECT * FROM croupier.journal
    WHERE kind IN ('win_approved', 'win_rejected') AND log = 'ledger' AND position(%s IN body) > 0
"""
_STATES = {"win_approved": pb.HELD_WIN_STATE_PAID, "win_rejected": pb.HELD_WIN_STATE_REJECTED}


async def add_held_wins(journal: Journal, hand: pb.GetHandResponse, player_id: str) -> None:
    """Adds each held win for staff. A player gets their own, without the staff or the reason."""
    seats = {each.sitting: each.seat for each in hand.players if player_id in ("", each.player_id)}
    held = [
        result
        for step in hand.steps
        for result in step.event.showdown.results
        if result.held_cents and result.sitting in seats
    ]
    decisions = await _decisions(journal, hand.summary.table_id, hand.summary.hand) if held else {}
    for result in held:
        outcome = decisions.get(result.sitting, pb.HeldWinOutcome(state=pb.HELD_WIN_STATE_WAITING))
        outcome.sitting, outcome.seat = result.sitting, seats[result.sitting]
        outcome.amount_cents = result.held_cents
        if player_id:
            outcome.staff_id = outcome.approver_id = outcome.reason = ""
        hand.held_wins.append(outcome)


async def _decisions(journal: Journal, table_id: str, hand: int) -> dict[int, pb.HeldWinOutcome]:
    """By sitting."""
    decisions = {}
    start = HeldWin(table_id=table_id, hand=hand).SerializeToString()
    for entry in await journal.entries(_DECISIONS, (start,)):
        # Skips an entry that makes no sense. The audit reports it.
        with suppress(DecodeError, KeyError):
            event = LedgerEvent.FromString(entry.body)
            state = _STATES[name := event.WhichOneof("fact") or ""]
            if (win := getattr(event, name)).table_id == table_id and win.hand == hand:
                decisions[win.sitting] = pb.HeldWinOutcome(
                    state=state,
                    decided_ms=entry.time_ms,
                    staff_id=event.actor_id,
                    approver_id=event.approver_id,
                    reason=event.reason,
                )
    return decisions
