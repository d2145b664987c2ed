"""The progressive bet: what the house pays at the table, and what the round claims of the pool."""

from collections.abc import Sequence
from typing import NamedTuple

from croupier.cards.ranking import rank
from croupier.games.grand_prix.pay_table import Line, line_of
from croupier.games.grand_prix.progressive_odds import FIXED_LINES
from croupier.v1.events_pb2 import Showdown
from croupier.v1.jackpot_pb2 import (
    JACKPOT_PRIZE_KIND_ROYAL_FLUSH,
    JACKPOT_PRIZE_KIND_STRAIGHT_FLUSH,
    JackpotClaim,
    ProgressiveBet,
)

_FROM_THE_METER = {
    Line.ROYAL_FLUSH: JACKPOT_PRIZE_KIND_ROYAL_FLUSH,
    Line.STRAIGHT_FLUSH: JACKPOT_PRIZE_KIND_STRAIGHT_FLUSH,
}


class ProgressivePay(NamedTuple):
    net_cents: int
    envy_cents: int


def progressive_pay(bet: ProgressiveBet, line: Line, all_lines: Sequence[Line]) -> ProgressivePay:
    """`all_lines` are of everyone who made the bet in this round, the player included."""
    envy = {
        Line.ROYAL_FLUSH: bet.royal_envy_cents,
        Line.STRAIGHT_FLUSH: bet.straight_flush_envy_cents,
    }
    envy_cents = sum(envy.get(each, 0) for each in all_lines) - envy.get(line, 0)
    prize_cents = dict(zip(FIXED_LINES, bet.prizes_cents, strict=False)).get(line, 0)
    return ProgressivePay(prize_cents + envy_cents - bet.stake_cents, envy_cents)


def progressive_claim(jackpot_id: str, showdown: Showdown) -> JackpotClaim | None:
    """What a showdown's own stakes and cards claim. None if nobody made the bet."""
    claim = JackpotClaim(jackpot_id=jackpot_id)
    for result, player in zip(showdown.results, showdown.grand_prix.players, strict=True):
        if player.progressive_cents:
            claim.staked_cents += player.progressive_cents
            play = claim.parts.add(sitting=result.sitting).play
            play.staked_cents = player.progressive_cents
            play.paid_cents = player.progressive_cents + player.progressive_net_cents
            if kind := _FROM_THE_METER.get(line_of(rank(result.cards + showdown.board))):
                claim.hits.add(sitting=result.sitting, kind=kind)
    return claim if claim.staked_cents else None
