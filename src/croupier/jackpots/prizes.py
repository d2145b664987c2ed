"""The kinds of prize from a meter, and how equal hits share one."""

from collections.abc import Sequence

from croupier.v1.jackpot_pb2 import (
    JACKPOT_PRIZE_KIND_LOSER,
    JACKPOT_PRIZE_KIND_ROYAL_FLUSH,
    JACKPOT_PRIZE_KIND_STRAIGHT_FLUSH,
    JACKPOT_PRIZE_KIND_TABLE_SHARE,
    JACKPOT_PRIZE_KIND_WINNER,
    JackpotClaim,
    JackpotPrize,
)

ROYAL_FLUSH, STRAIGHT_FLUSH = JACKPOT_PRIZE_KIND_ROYAL_FLUSH, JACKPOT_PRIZE_KIND_STRAIGHT_FLUSH
LOSER, WINNER = JACKPOT_PRIZE_KIND_LOSER, JACKPOT_PRIZE_KIND_WINNER
TABLE_SHARE = JACKPOT_PRIZE_KIND_TABLE_SHARE

Hits = Sequence[JackpotClaim.Hit]


def shared(hits: Hits, kind: int, cents: int) -> list[JackpotPrize]:
    """Equal shares for the hits of one kind. They round down, and spare cents stay in the pool."""
    sharers = [hit for hit in hits if hit.kind == kind]
    return [
        JackpotPrize(sitting=hit.sitting, kind=hit.kind, amount_cents=each_cents)
        for hit in sharers
        if (each_cents := cents // len(sharers)) > 0
    ]
