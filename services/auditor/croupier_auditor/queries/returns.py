"""A pay table's actual return, and the band that chance allows around the theoretical."""

from collections import Counter
from math import sqrt
from statistics import NormalDist

from croupier.v1 import reports_pb2 as pb
from croupier_auditor.games.figures import MICRO

# The chance outside a 99.9% band, on each side.
TAIL = 0.0005
_DEVIATIONS = NormalDist().inv_cdf(1 - TAIL)


def pay_table_return(day: str, pay_table: str, figures: Counter[str]) -> pb.PayTableReturn:
    base_cents = figures["base"]
    actual, theory = 1 + figures["net"] / base_cents, 1 + figures["theory"] / MICRO / base_cents
    margin = _DEVIATIONS * sqrt(figures["variance"]) / base_cents
    # The band's top is raised by one top prize. That outweighs the normal band of many thousand
    # bets, and is no cause for alarm.
    low, high = (
        theory - margin,
        theory + margin + figures["top_prizes"] / figures["bets"] / base_cents,
    )
    return pb.PayTableReturn(
        day=day,
        pay_table=pay_table,
        bets=figures["bets"],
        base_bets_cents=base_cents,
        players_net_cents=figures["net"],
        actual_return=actual,
        theoretical_return=theory,
        band_low=low,
        band_high=high,
        outside_band=not low <= actual <= high,
    )
