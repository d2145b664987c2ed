"""Where seats are drawn, and the colours of chips.

A full drawing has ten slots, numbered clockwise from 0 at the bottom. The style sheet places them
to suit the screen. A tile is 1200 by 700, and has a `Place` for each seat.
"""

from bisect import bisect_right
from typing import NamedTuple

_CHIP_COLOURS = ("white", "blue", "red", "green", "black", "purple")
_CHIP_STEPS_CENTS = (1_00, 5_00, 25_00, 100_00, 500_00)


class Place(NamedTuple):
    x: int
    y: int


def chip_colour(cents: int) -> str:
    return _CHIP_COLOURS[bisect_right(_CHIP_STEPS_CENTS, cents)]
