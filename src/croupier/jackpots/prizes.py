"""What one hand's hits take from the meter. Shares round down, and spare cents stay in the pool."""

from collections.abc import Iterator, Sequence

from croupier.games.grand_prix.progressive_odds import STRAIGHT_FLUSH_SHARE
from croupier.games.holdem.pots import BASIS_POINTS
from croupier.v1.jackpot_pb2 import (
    JACKPOT_PRIZE_KIND_LOSER,
    JACKPOT_PRIZE_KIND_ROYAL_FLUSH,
    JACKPOT_PRIZE_KIND_STRAIGHT_FLUSH,
    JACKPOT_PRIZE_KIND_TABLE_SHARE,
    JACKPOT_PRIZE_KIND_WINNER,
    BadBeatSettings,
    JackpotClaim,
    JackpotPrize,
)

ROYAL_FLUSH, STRAIGHT_FLUSH = JACKPOT_PRIZE_KIND_ROYAL_FLUSH, JACKPOT_PRIZE_KIND_STRAIGHT_FLUSH
LOSER, WINNER = JACKPOT_PRIZE_KIND_LOSER, JACKPOT_PRIZE_KIND_WINNER
TABLE_SHARE = JACKPOT_PRIZE_KIND_TABLE_SHARE

# By the name of the game's field in `JackpotSettings`.
KINDS_BY_GAME = {
    "grand_prix": {ROYAL_FLUSH, STRAIGHT_FLUSH},
    "holdem": {LOSER, WINNER, TABLE_SHARE},
}

Hits = Sequence[JackpotClaim.Hit]


def wins_jackpot(hits: Hits) -> bool:
    """Whether the hits are a royal or a bad beat, after which the meter restarts."""
    return any(hit.kind in (ROYAL_FLUSH, LOSER) for hit in hits)


def straight_flush_prizes(hits: Hits, meter_cents: int) -> list[JackpotPrize]:
    """Each takes a tenth of what the one before left, and they share the sum equally."""
    count = sum(hit.kind == STRAIGHT_FLUSH for hit in hits)
    pooled_cents = int(meter_cents * (1 - (1 - STRAIGHT_FLUSH_SHARE) ** count))
    return list(_shared(hits, STRAIGHT_FLUSH, pooled_cents))


def jackpot_prizes(hits: Hits, meter_cents: int, shares: BadBeatSettings) -> list[JackpotPrize]:
    """The prizes of a royal, or of a bad beat with these shares."""
    for_table = BASIS_POINTS - shares.loser_basis_points - shares.winner_basis_points
    prizes = list(_shared(hits, ROYAL_FLUSH, meter_cents))
    for kind, share in (
        (LOSER, shares.loser_basis_points),
        (WINNER, shares.winner_basis_points),
        (TABLE_SHARE, for_table),
    ):
        cents = meter_cents * shares.paid_basis_points * share // BASIS_POINTS**2
        prizes += _shared(hits, kind, cents)
    return prizes


def _shared(hits: Hits, kind: int, cents: int) -> Iterator[JackpotPrize]:
    sharers = [hit for hit in hits if hit.kind == kind]
    for hit in sharers:
        if (each_cents := cents // len(sharers)) > 0:
            yield JackpotPrize(sitting=hit.sitting, kind=hit.kind, amount_cents=each_cents)
