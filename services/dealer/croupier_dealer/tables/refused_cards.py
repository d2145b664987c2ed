"""The cards that each table has lately refused, for its croupier's screen.

A refusal changes nothing, so this is kept in memory alone.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from croupier.games.physical.hand import PhysicalHand
from croupier.refusal_message import refusal_of
from croupier.refusals import Refused
from croupier.v1.refusal_pb2 import Refusal
from croupier_dealer.tables.live_table import LiveTable


class Refusals(NamedTuple):
    latest: Refusal | None = None
    total: int = 0


class RefusedCards:
    def __init__(self) -> None:
        self._by_table = WeakKeyDictionary[LiveTable, tuple[tuple[int, int], Refusals]]()

    def note(self, live: LiveTable, refused: Refused) -> None:
        refusals = Refusals(refusal_of(refused), self.at(live).total + 1)
        self._by_table[live] = _progress(live), refusals

    def at(self, live: LiveTable) -> Refusals:
        """Those since the table last took a card, or began or ended a hand."""
        progress, refusals = self._by_table.get(live, (None, Refusals()))
        return refusals if progress == _progress(live) else Refusals()


def _progress(live: LiveTable) -> tuple[int, int]:
    hand = live.table.hand
    return live.table.hand_number, hand.readings if isinstance(hand, PhysicalHand) else -1
