"""The pieces that every game's sentences are made of."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from croupier.money import format_money

# The seat number of each sitting.
Seats = Mapping[int, int]


class Deed(NamedTuple):
    """What a player does, with no subject yet: `Deed("raise", "to 6.00")`."""

    verb: str
    rest: str = ""

    def by_you(self) -> str:
        return f"You {self.verb} {self.rest}".rstrip()

    def by(self, subject: str) -> str:
        ending = "es" if self.verb.endswith("s") else "s"
        return f"{subject} {self.verb}{ending} {self.rest}".rstrip()


def list_seats(sittings: Sequence[int], seats: Seats) -> str:
    numbers = ", ".join(str(seats[sitting]) for sitting in sittings)
    return f"seats {numbers}" if len(sittings) > 1 else f"seat {numbers}"


def wins_or_loses(cents: int) -> str:
    return f"{'loses' if cents < 0 else 'wins'} {format_money(abs(cents))}"
