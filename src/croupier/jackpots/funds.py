"""A pool's money: the meter, the hidden reserve and the overflow.

All three are whole cents, as the ledger's accounts are. What a contribution has beyond whole cents
is carried to the next one, so 1,000 bets of 1.00 at 17.5% add exactly 175.00.
"""

from dataclasses import dataclass
from typing import Self

from croupier.money import BASIS_POINTS
from croupier.v1.jackpot_pb2 import JackpotFunds, JackpotSettings


@dataclass(slots=True)
class Funds:
    """The fields are those of the `JackpotFunds` message."""

    meter_cents: int = 0
    reserve_cents: int = 0
    overflow_cents: int = 0
    fraction: int = 0
    reserve_fraction: int = 0

    @classmethod
    def of(cls, funds: "JackpotFunds | Funds") -> Self:
        cents = funds.meter_cents, funds.reserve_cents, funds.overflow_cents
        return cls(*cents, funds.fraction, funds.reserve_fraction)

    def message(self) -> JackpotFunds:
        return JackpotFunds(
            meter_cents=self.meter_cents,
            reserve_cents=self.reserve_cents,
            overflow_cents=self.overflow_cents,
            fraction=self.fraction,
            reserve_fraction=self.reserve_fraction,
        )

    @property
    def total_cents(self) -> int:
        return self.meter_cents + self.reserve_cents + self.overflow_cents

    def contribute(self, settings: JackpotSettings, stakes_cents: int, basis_points: int) -> int:
        """Adds a share of some stakes. Gives the whole cents that the pool gains."""
        cents, self.fraction = divmod(self.fraction + stakes_cents * basis_points, BASIS_POINTS)
        reserved_cents, self.reserve_fraction = divmod(
            self.reserve_fraction + cents * settings.reserve_basis_points, BASIS_POINTS
        )
        self.reserve_cents += reserved_cents
        self.add_to_meter(settings, cents - reserved_cents)
        return cents

    def add_to_meter(self, settings: JackpotSettings, cents: int) -> None:
        """Whatever is then above the ceiling goes to the overflow."""
        self.meter_cents += cents
        if 0 < settings.ceiling_cents < self.meter_cents:
            self.overflow_cents += self.meter_cents - settings.ceiling_cents
            self.meter_cents = settings.ceiling_cents

    def restart(self, settings: JackpotSettings) -> None:
        """Moves the reserve and then the overflow into the meter, up to the ceiling."""
        # A lower ceiling may have just begun.
        self.add_to_meter(settings, 0)
        room_cents = (settings.ceiling_cents or self.total_cents) - self.meter_cents
        from_reserve = min(room_cents, self.reserve_cents)
        from_overflow = min(room_cents - from_reserve, self.overflow_cents)
        self.reserve_cents -= from_reserve
        self.overflow_cents -= from_overflow
        self.meter_cents += from_reserve + from_overflow

    def top_up(self, settings: JackpotSettings) -> int:
        """Brings the meter up to the seed. Gives what that costs the house."""
        cents = max(settings.seed_cents - self.meter_cents, 0)
        self.meter_cents += cents
        return cents

    def absorb(self, settings: JackpotSettings, retired: "Funds") -> None:
        """Takes over a retired pool's money, each part as what it was."""
        self.reserve_cents += retired.reserve_cents
        self.overflow_cents += retired.overflow_cents
        self.add_to_meter(settings, retired.meter_cents)
        # This may now be more than a cent, which the next contribution then moves.
        self.fraction += retired.fraction
