"""Small tables with short clocks, so that waiting lists and time-outs are common."""

from croupier.v1.grand_prix_pb2 import GrandPrixSettings
from croupier.v1.holdem_pb2 import BettingLimit, HoldemSettings
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED, CARD_SOURCE_SHOE
from croupier.v1.table_pb2 import TableSettings

MIN_BUY_IN_CENTS, MAX_BUY_IN_CENTS = 2_000, 10_000
PHYSICAL = (CARD_SOURCE_SHOE, CARD_SOURCE_KEYED)


def any_settings(rng, game):
    settings = TableSettings(
        name="Simulated",
        seats=rng.randint(2, 6),
        min_buy_in_cents=MIN_BUY_IN_CENTS,
        max_buy_in_cents=MAX_BUY_IN_CENTS,
        chip_cents=1,
        action_ms=rng.choice((500, 1_000)),
        time_bank_ms=rng.choice((0, 500)),
        between_hands_ms=rng.choice((0, 20, 300)),
        absence_ms=rng.choice((2_000, 4_000)),
    )
    getattr(settings, game).CopyFrom(_holdem(rng) if game == "holdem" else _grand_prix(rng))
    return settings


def _holdem(rng):
    return HoldemSettings(
        limit=rng.choice(BettingLimit.values()[1:]),
        small_blind_cents=100,
        big_blind_cents=200,
        ante_cents=rng.choice((0, 0, 25)),
        rake_basis_points=500,
        rake_cap_cents=300,
    )


def _grand_prix(rng):
    return GrandPrixSettings(
        min_bet_cents=100,
        max_bet_cents=600,
        pays=[1000, 200, 50, 11, 8, 5, 3, 2, 1],
        approval_threshold_cents=rng.choice((0, 500)),
    )
