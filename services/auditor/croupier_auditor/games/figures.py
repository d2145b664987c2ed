"""The figures that a game gives the reports."""

from typing import NamedTuple

# The theoretical net is tallied in millionths of a cent.
MICRO = 1_000_000

# A pay table's name, and what one round adds to each of its tallies.
ReturnFigures = tuple[str, dict[str, int]]


class Rating(NamedTuple):
    """What one player staked in a hand, and what the house took or expects of that."""

    staked_cents: int
    rake_cents: int
    # In millionths of a cent.
    theoretical_loss: int


class JackpotBetFigures(NamedTuple):
    """What one hand's bets on a jackpot add to the returns, and to each sitting's rating."""

    returns: list[ReturnFigures]
    # In millionths of a cent.
    theoretical_losses: dict[int, int]


class Category(NamedTuple):
    """A kind of hand whose frequency is reported, and the chance that a round deals it."""

    label: str
    chance: float
