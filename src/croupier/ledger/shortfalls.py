"""What the house has covered for a player, and what a later reversal repays of it.

Had a wrong receipt not been made, the money that its reversal gives back would have been there for
every shortfall since. So that money repays those shortfalls, and none from before the receipt.
"""

from croupier.v1.ledger_pb2 import BalanceAdjusted

# By steady time: the cents that the house covered then, and that have not been repaid.
Shortfalls = dict[int, int]


def cover(shortfalls: Shortfalls, steady_ms: int, cents: int) -> None:
    shortfalls[steady_ms] = shortfalls.get(steady_ms, 0) + cents


def follow_cover(shortfalls: Shortfalls, covered: BalanceAdjusted, entry_ms: int) -> None:
    """`entry_ms` is the steady time of the ledger's entry."""
    for part in covered.parts:
        cover(shortfalls, part.steady_ms, part.amount_cents)
    if not covered.parts:
        cover(shortfalls, entry_ms, covered.amount_cents)


def due_cents(shortfalls: Shortfalls, since_ms: int, given_cents: int) -> int:
    """What the house takes of `given_cents`, from the reversal of a receipt made at `since_ms`."""
    covered_cents = sum(cents for at_ms, cents in shortfalls.items() if at_ms >= since_ms)
    return max(0, min(given_cents, covered_cents))


def repay(shortfalls: Shortfalls, since_ms: int, cents: int) -> None:
    """Repays the oldest first, which leaves those that a later receipt can still repay."""
    for at_ms in sorted(each for each in shortfalls if each >= since_ms):
        part_cents = min(cents, shortfalls[at_ms])
        cents -= part_cents
        shortfalls[at_ms] -= part_cents
        if not shortfalls[at_ms]:
            del shortfalls[at_ms]
