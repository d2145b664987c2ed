"""A seat's place on the drawing of a table, which is 1200 by 700, and the colours of chips."""

from bisect import bisect_right
from typing import NamedTuple

_CHIP_COLOURS = ("white", "blue", "red", "green", "black", "purple")
_CHIP_STEPS_CENTS = (1_00, 5_00, 25_00, 100_00, 500_00)


class Place(NamedTuple):
    x: int
    y: int
    # Where the seat's bets lie, and by how many degrees its betting spots are turned.
    bet_x: int
    bet_y: int
    turn: int = 0


def chip_colour(cents: int) -> str:
    return _CHIP_COLOURS[bisect_right(_CHIP_STEPS_CENTS, cents)]
