"""A receipt that is to be reversed, with the cash around it as the ledger has it."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from croupier.durations import DAY_MS
from croupier.ledger.receipts import CASH_KINDS, receipt_number
from croupier_wallet.books.evolve import CLOCK_FACTS
from croupier_wallet.books.ledger_writer import LedgerRecord
from croupier_wallet.books.rolling_window import CASH_WINDOW, Buckets
from croupier_wallet.books.timeline import Timeline


class CashMove(NamedTuple):
    """A deposit or a payout."""

    number: int
    player_id: str
    kind: str
    cents: int
    steady_ms: int
    flagged: bool
    # The floor's threshold when it was made.
    threshold_cents: int
    # It was entered after its time, so the cash that followed counted towards its flag too.
    backdated: bool


class WrongReceipt(NamedTuple):
    record: LedgerRecord
    number: int
    steady_ms: int
    # The cash within two days of it, in the ledger's order.
    moves: list[CashMove]

    @classmethod
    def of(cls, record: LedgerRecord, history: Iterable[LedgerRecord]) -> "WrongReceipt":
        """`history` has the clock readings, the policies, and the cash of the players concerned."""
        timeline, threshold_cents, moves, own_ms = Timeline(), 0, [], 0
        by_position = {each.entry.position: each for each in (*history, record)}
        for position, (entry, event) in sorted(by_position.items()):
            fact = getattr(event, entry.kind)
            steady_ms = timeline.steady(event.original_ms or entry.time_ms)
            if position == record.entry.position:
                own_ms = steady_ms
            if entry.kind in CLOCK_FACTS:
                timeline.follow(fact, entry.time_ms)
            elif entry.kind == "floor_opened":
                threshold_cents = fact.policy.cash_threshold_cents
            elif entry.kind == "policy_set":
                threshold_cents = fact.cash_threshold_cents
            elif entry.kind in CASH_KINDS:
                about = receipt_number(entry, event), event.player_id, entry.kind, fact.amount_cents
                is_backdated = bool(event.original_ms)
                moves.append(
                    CashMove(*about, steady_ms, fact.flagged, threshold_cents, is_backdated)
                )
        near = [move for move in moves if abs(move.steady_ms - own_ms) <= 2 * DAY_MS]
        return cls(record, receipt_number(*record), own_ms, near)

    def standing(
        self, player_id: str, kind: str, reversed_numbers: Collection[int]
    ) -> list[CashMove]:
        """A player's cash in one direction, without this receipt and those reversed before."""
        return [
            move
            for move in self.moves
            if (move.player_id, move.kind) == (player_id, kind)
            and move.number != self.number
            and move.number not in reversed_numbers
        ]

    def needless_flags(self, standing: Sequence[CashMove], replacement_cents: int) -> list[int]:
        """The flagged receipts whose 24 hours held this one, and are now under the threshold."""
        own_slot = self.steady_ms // CASH_WINDOW.slot_ms
        slots = CASH_WINDOW.kept_ms // CASH_WINDOW.slot_ms
        buckets, numbers = {own_slot: replacement_cents}, []
        for move in standing:
            slot = _add(buckets, move)
            if not move.flagged or abs(slot - own_slot) > slots:
                continue
            if move.backdated:
                cents = CASH_WINDOW.most_around(buckets, move.steady_ms)
            else:
                cents = sum(amount for each, amount in buckets.items() if 0 <= slot - each <= slots)
            if cents < move.threshold_cents:
                numbers.append(move.number)
        return numbers


def buckets_of(moves: Iterable[CashMove]) -> Buckets:
    buckets: Buckets = {}
    for move in moves:
        _add(buckets, move)
    return buckets


def _add(buckets: Buckets, move: CashMove) -> int:
    slot = move.steady_ms // CASH_WINDOW.slot_ms
    buckets[slot] = buckets.get(slot, 0) + move.cents
    return slot
