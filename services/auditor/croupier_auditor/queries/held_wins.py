"""A hand's held wins and jackpot prizes, and what became of them, from the ledger itself."""

from contextlib import suppress

from google.protobuf.message import DecodeError

from croupier.games.grand_prix.receipt import DealReceipt
from croupier.journal import Journal
from croupier.v1 import auditor_pb2 as pb
from croupier.v1.ledger_pb2 import HeldWin, LedgerEvent

# A decision's body holds its `HeldWin`, whose encoding begins with the table and the hand.
_DECISIONS = """
    SELECT * FROM croupier.journal
    WHERE kind IN ('win_approved', 'win_rejected') AND log = 'ledger' AND position(%s IN body) > 0
"""
_PRIZES = """
    SELECT * FROM croupier.journal
    WHERE kind = 'jackpot_won' AND log = 'ledger' AND position(%s IN body) > 0
"""
_STATES = {"win_approved": pb.HELD_WIN_STATE_PAID, "win_rejected": pb.HELD_WIN_STATE_REJECTED}


async def add_held_wins(journal: Journal, hand: pb.GetHandResponse, player_id: str) -> None:
    """Adds each held win for staff. A player gets their own, without the staff or the reason."""
    seats = {each.sitting: each.seat for each in hand.players if player_id in ("", each.player_id)}
    this_hand = HeldWin(table_id=hand.summary.table_id, hand=hand.summary.hand)
    showdowns = [step.event.showdown for step in hand.steps]
    held = [
        HeldWin(sitting=result.sitting, amount_cents=result.held_cents)
        for showdown in showdowns
        for result in showdown.results
        if result.held_cents
    ]
    if any(showdown.jackpot.hits for showdown in showdowns):
        held += await _prizes(journal, this_hand)
        _add_prizes_to_receipt(hand, held)
    held = [win for win in held if win.sitting in seats]
    decisions = await _decisions(journal, this_hand) if held else {}
    for win in held:
        waiting = pb.HeldWinOutcome(state=pb.HELD_WIN_STATE_WAITING)
        outcome = decisions.get((win.sitting, bool(win.jackpot_id)), waiting)
        outcome.sitting, outcome.seat = win.sitting, seats[win.sitting]
        outcome.amount_cents, outcome.jackpot_id = win.amount_cents, win.jackpot_id
        if player_id:
            outcome.staff_id = outcome.approver_id = outcome.reason = ""
        hand.held_wins.append(outcome)


async def _prizes(journal: Journal, this_hand: HeldWin) -> list[HeldWin]:
    """None, until the wallet has booked the hand."""
    prizes: list[HeldWin] = []
    for entry in await journal.entries(_PRIZES, (this_hand.SerializeToString(),)):
        with suppress(DecodeError):
            prizes += LedgerEvent.FromString(entry.body).jackpot_won.held_wins
    return [win for win in prizes if _is_of(win, this_hand)]


def _add_prizes_to_receipt(hand: pb.GetHandResponse, held: list[HeldWin]) -> None:
    if hand.receipt:
        seats = {player.sitting: player.seat for player in hand.players}
        prizes = {seats.get(win.sitting, 0): win.amount_cents for win in held if win.jackpot_id}
        hand.receipt = DealReceipt.from_json(hand.receipt).with_meter_prizes(prizes).to_json()


def _is_of(win: HeldWin, this_hand: HeldWin) -> bool:
    return (win.table_id, win.hand) == (this_hand.table_id, this_hand.hand)


async def _decisions(
    journal: Journal, this_hand: HeldWin
) -> dict[tuple[int, bool], pb.HeldWinOutcome]:
    """By sitting, and by whether the win is a jackpot's prize."""
    decisions = {}
    start = this_hand.SerializeToString()
    for entry in await journal.entries(_DECISIONS, (start,)):
        # Skips an entry that makes no sense. The audit reports it.
        with suppress(DecodeError, KeyError):
            event = LedgerEvent.FromString(entry.body)
            state = _STATES[name := event.WhichOneof("fact") or ""]
            if _is_of(win := getattr(event, name), this_hand):
                decisions[win.sitting, bool(win.jackpot_id)] = pb.HeldWinOutcome(
                    state=state,
                    decided_ms=entry.time_ms,
                    staff_id=event.actor_id,
                    approver_id=event.approver_id,
                    reason=event.reason,
                )
    return decisions
