"""What one player knows at a table, and nobody else may: their sitting and their cards."""

from collections.abc import Container, Iterable

from croupier.v1.dealer_pb2 import OwnSitting


class Viewer:
    def __init__(self, last_sitting: int = 0) -> None:
        self.own: OwnSitting | None = None
        # It outlasts the sitting, so that a player who has left is told how it ended.
        self.sitting = last_sitting
        self._dealt = OwnSitting()

    def note(self, present: Container[int], own_sittings: Iterable[OwnSitting]) -> None:
        """Takes this player's share of a snapshot. `present` are the sittings at the table."""
        self.own = None
        for own in own_sittings:
            if own.cards:
                self._dealt = own
            if own.sitting in present:
                self.own, self.sitting = own, own.sitting

    def cards_in(self, hand: int) -> bytes:
        dealt = self._dealt
        return dealt.cards if dealt.hand == hand and dealt.sitting == self.sitting else b""
