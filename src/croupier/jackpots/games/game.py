"""What a game says about its jackpot. The `settings` that it is given are of its own game."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from google.protobuf.message import Message

from croupier.jackpots.prizes import Hits
from croupier.v1.jackpot_pb2 import JackpotClaim, JackpotPrize, JackpotSettings
from croupier.v1.table_pb2 import TableSettings


class JackpotGame(ABC):
    # The kinds of prize that a claim may have, and the one after which the meter restarts.
    kinds: ClassVar[tuple[int, ...]]
    winning_kind: ClassVar[int]

    @abstractmethod
    def check(self, settings: JackpotSettings) -> None:
        """Refuses the game's part of the settings with `bad_setting`."""

    @abstractmethod
    def benefits(self, settings: JackpotSettings) -> Sequence[int]:
        """Each of the game's figures that the return depends on, signed so that more is better."""

    def fixed(self, settings: JackpotSettings) -> dict[str, int]:
        """By key, the settings that never change for one jackpot."""
        return {}

    @abstractmethod
    def played_by(self, settings: JackpotSettings) -> Message:
        """The part of the settings that a table keeps a copy of."""

    @abstractmethod
    def chip_amounts(self, settings: JackpotSettings) -> Sequence[int]:
        """The amounts that are taken or paid in a table's chips."""

    @abstractmethod
    def copy_at(self, table: TableSettings) -> Message | None:
        """The table's copy of `played_by`. With none, it offers no jackpot."""

    @abstractmethod
    def set_copy(self, table: TableSettings, settings: JackpotSettings | None) -> None:
        """Replaces that copy, or removes it."""

    @abstractmethod
    def amounts_fit(self, settings: JackpotSettings, claim: JackpotClaim) -> bool:
        """Whether one hand could have staked or dropped what the claim says."""

    @abstractmethod
    def contribution(self, settings: JackpotSettings, claim: JackpotClaim) -> tuple[int, int]:
        """The cents that players gave, and the pool's share of them in basis points."""

    def lesser_prizes(self, hits: Hits, meter_cents: int) -> list[JackpotPrize]:
        """The prizes that are paid first, and do not restart the meter."""
        return []

    @abstractmethod
    def winning_prizes(
        self, settings: JackpotSettings, hits: Hits, meter_cents: int
    ) -> list[JackpotPrize]:
        """The prizes of hits among which is the `winning_kind`."""
