"""Where each seat is on a drawing of 1200 by 700, and what colour a chip is."""

import math
from bisect import bisect_right
from functools import cache
from typing import NamedTuple

_CHIP_COLOURS = ("white", "blue", "red", "green", "black", "purple")
_CHIP_STEPS_CENTS = (1_00, 5_00, 25_00, 100_00, 500_00)

# Hold'em's table is two half circles joined by straight sides.
_HALF_SIDE, _RADIUS = 255, 255
_GRAND_PRIX_SPREAD, _GRAND_PRIX_GAP = 132, 30


class Place(NamedTuple):
    x: int
    y: int
    # Where the seat's bets lie, and by how many degrees its circles are turned.
    bet_x: int
    bet_y: int
    turn: int = 0


@cache
def places(game: str, seats: int, nearest: int = 1) -> dict[int, Place]:
    """By seat, clockwise. A Hold'em table is turned so that `nearest` is at the bottom."""
    if game == "grand_prix":
        gap = min(_GRAND_PRIX_GAP, _GRAND_PRIX_SPREAD / max(1, seats - 1))
        return {n: _on_the_arc(gap * ((seats + 1) / 2 - n)) for n in range(1, seats + 1)}
    return {n: _round_the_rail((n - nearest) / seats % 1) for n in range(1, seats + 1)}


def chip_colour(cents: int) -> str:
    return _CHIP_COLOURS[bisect_right(_CHIP_STEPS_CENTS, cents)]


def _on_the_arc(degrees: float) -> Place:
    across, down = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    spot = (600 + 545 * across, 70 + 572 * down, 600 + 385 * across, 70 + 408 * down)
    x, y, bet_x, bet_y = map(round, spot)
    return Place(x, y, bet_x, bet_y, round(-degrees))


def _round_the_rail(share: float) -> Place:
    """`share` is how far round the table the seat is, from the middle of the near side."""
    half_way = 2 * _HALF_SIDE + math.pi * _RADIUS
    along, side = 2 * min(share, 1 - share) * half_way, -1 if share < 0.5 else 1
    straight = min(along, _HALF_SIDE, half_way - along)
    angle = min(max(along - _HALF_SIDE, 0) / _RADIUS, math.pi)
    out, down = math.sin(angle), math.cos(angle)
    x, y = 600 + side * (straight + _RADIUS * out), 378 + _RADIUS * down
    bet_x, bet_y = 600 + side * (0.92 * straight + 118 * out), 358 + 140 * down
    return Place(round(x), round(y), round(bet_x), round(bet_y))
