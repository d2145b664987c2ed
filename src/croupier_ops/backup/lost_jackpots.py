"""What a restore does about jackpots: the pit's orders are given again, and lost wins are named.

A lost prize that had been approved is also listed with the lost cash, as an adjustment. So it is
entered once, and before any payout that it had paid for.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from croupier.jackpots import orders
from croupier.jackpots.play import return_prize
from croupier.jackpots.pools import Pools
from croupier.journal import Journal, table_log
from croupier.ledger.postings import held_account
from croupier.refusals import Refused
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.jackpot_pb2 import JackpotClaim
from croupier.v1.ledger_pb2 import HeldWin, LedgerEvent
from croupier_ops.backup.lost_history import LostEvent
from croupier_wallet.books.records import LedgerState

WON = "jackpot_won"

_STATES = {"win_approved": "approved", "win_rejected": "rejected"}
_SHOWDOWNS_AFTER = """
    SELECT * FROM croupier.journal
    WHERE log = %s AND position > %s AND stream = %s AND kind = 'showdown' ORDER BY position
"""


@dataclass
class LostPrize:
    jackpot_id: str
    table_id: str
    hand: int
    player_id: str
    amount_cents: int
    # What had become of it: "waiting", "approved" or "rejected".
    state: str


def move_again(pools: Pools, kind: str, event: LedgerEvent) -> bool:
    """Works a carried event's movements out afresh, since the pools are the backup's.

    Gives False if it is an order that they would refuse.
    """
    if kind == "win_rejected":
        event.jackpots[0].CopyFrom(return_prize(pools, event.win_rejected))
        return True
    try:
        again = orders.decide_again(pools, kind, event)
    except Refused:
        return False
    getattr(event, kind).CopyFrom(getattr(again, kind))
    del event.jackpots[:]
    event.jackpots.extend(again.jackpots)
    return True


async def lost_jackpot_prizes(
    restored: Journal, floor: LedgerState, lost: Sequence[LostEvent]
) -> list[LostPrize]:
    states = {
        held_account(getattr(event, entry.kind)): _STATES[entry.kind]
        for entry, event, _ in lost
        if entry.kind in _STATES
    }
    return [
        LostPrize(
            *(win.jackpot_id, win.table_id, win.hand, win.player_id, win.amount_cents),
            state=states.get(held_account(win), "waiting"),
        )
        for win in await lost_wins(restored, floor, lost)
    ]


async def lost_wins(
    restored: Journal, floor: LedgerState, lost: Sequence[LostEvent]
) -> list[HeldWin]:
    """The prizes of hands that the backup lacks."""
    return [
        win
        for entry, event, _ in lost
        if entry.kind == WON and not await _is_still_due(restored, floor, event)
        for win in event.jackpot_won.held_wins
    ]


async def _is_still_due(restored: Journal, floor: LedgerState, won: LedgerEvent) -> bool:
    """Whether the backup has the hand, and its wallet had yet to book the claim."""
    table_id, log = won.table_id, table_log(won.table_id)
    unread = await restored.entries(_SHOWDOWNS_AFTER, (log, floor.cursors[log].position, table_id))
    events = (TableEvent.FromString(entry.body) for entry in unread)
    claims = [(event.hand, event.showdown.jackpot) for event in events]
    if freeze := floor.frozen.get(table_id):
        claims += [(hand, JackpotClaim.FromString(claim)) for hand, claim in freeze.jackpot_claims]
    return (won.jackpot_won.hand, won.jackpot_won.claim) in claims
