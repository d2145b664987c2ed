"""A progressive jackpot's settings, in the terms that its odds are worked out in."""

from fractions import Fraction

from croupier.games.grand_prix.progressive_odds import Funding, Progressive
from croupier.games.grand_prix.settings import MAX_SEATS
from croupier.games.holdem.pots import BASIS_POINTS
from croupier.v1.jackpot_pb2 import JackpotSettings


def odds_of(settings: JackpotSettings, seats: int = MAX_SEATS) -> tuple[Progressive, Funding]:
    """By default for a full table, where envy costs the house most."""
    bet = settings.grand_prix.bet
    envy_cents = bet.royal_envy_cents, bet.straight_flush_envy_cents
    return (
        Progressive(bet.stake_cents, tuple(bet.prizes_cents), envy_cents, seats),
        Funding(
            settings.seed_cents,
            Fraction(settings.grand_prix.contribution_basis_points, BASIS_POINTS),
            Fraction(settings.reserve_basis_points, BASIS_POINTS),
            settings.ceiling_cents,
        ),
    )
