"""What a table remembers of players who have left, and of its last hand."""

from typing import NamedTuple


class Departure(NamedTuple):
    """What a player must bring back if they return before `until_ms`."""

    stack_cents: int
    until_ms: int
    owes_blind: bool


class FinishedHand(NamedTuple):
    """What it takes to show cards of the last hand that reached its showdown."""

    number: int
    start_version: int
    commitment: str  # in hexadecimal
    shuffle_version: int
    # By sitting: where in the deck the cards lie that have not been shown.
    unshown: dict[int, tuple[int, ...]]


NEVER_LEFT = Departure(0, 0, False)
