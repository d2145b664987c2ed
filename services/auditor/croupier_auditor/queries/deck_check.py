"""Finds the cards that a real deck showed too seldom or too often. Pure.

Each card has three tests: too few sightings, too many, and too long a run of other cards. The last
finds a deck that was short for an evening, even in a report of a year.
"""

from collections.abc import Iterator
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from croupier.cards.card import DECK

# The most often that an honest deck has any card named.
FALSE_ALARMS = 0.001
# Players see a flop more often when they hold high cards, so an honest board has a few percent
# fewer of those. A card's chance may therefore be this far from 1 in 52.
_LEEWAY = 0.1

_LEAST_CHANCE, _MOST_CHANCE = (1 - _LEEWAY) / len(DECK), (1 + _LEEWAY) / len(DECK)
_EACH_TEST = FALSE_ALARMS / (3 * len(DECK))


class Absence(NamedTuple):
    """A run of periods in which a card was not seen, and how many other cards were."""

    first: int
    last: int
    cards: int


class Suspect(NamedTuple):
    card: int
    seen: int
    expected: float
    too_often: bool
    absence: Absence | None


def cards_to_judge(periods: int) -> int:
    """How many cards must be seen before a card that never comes is sure to be named."""
    return int(log(_EACH_TEST / max(periods, 1)) / log(1 - _LEAST_CHANCE)) + 1


def suspects(periods: ArrayLike) -> Iterator[Suspect]:
    """`periods` has, in order of time, how often each of the 52 cards was seen."""
    # SciPy is slow to import, and few reports need it.
    from scipy.special import bdtr, bdtrc

    counts = np.array(periods, np.int64).reshape(-1, len(DECK))
    # How many cards came before each period, and lastly how many there were.
    before = np.concatenate(([0], counts.sum(axis=1).cumsum()))
    total, too_long = int(before[-1]), cards_to_judge(len(counts))
    for card in DECK:
        seen = int(counts[:, card].sum())
        sightings = np.flatnonzero(counts[:, card])
        starts, ends = np.append(0, sightings + 1), np.append(sightings, len(counts))
        runs = before[ends] - before[starts]
        run = runs.argmax()
        longest = Absence(int(starts[run]), int(ends[run]) - 1, int(runs[run]))
        absence = longest if longest.cards >= too_long else None
        too_often = seen > 0 and bdtrc(seen - 1, total, _MOST_CHANCE) < _EACH_TEST
        if absence or too_often or bdtr(seen, total, _LEAST_CHANCE) < _EACH_TEST:
            yield Suspect(card, seen, total / len(DECK), bool(too_often), absence)
