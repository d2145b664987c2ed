"""Telling which writers have stopped renewing their leases, with no wall clock.

A renewal changes the lease's stamp. A lease has run out once a peer has seen the same stamp for its
whole length, on that peer's monotonic clock. So a step of any machine's clock, Postgres's included,
neither ends a living writer nor spares a frozen one.
"""

from collections.abc import Mapping
from decimal import Decimal
from time import monotonic

LEASE_SECONDS = 5
RENEW_SECONDS = 1.0


class LeaseWatch:
    """One writer's view of the others' leases."""

    def __init__(self) -> None:
        self._first_seen: dict[tuple[str, Decimal], float] = {}
        self._asked_at = 0.0

    def begin_poll(self) -> None:
        """Notes the time before asking Postgres for the stamps.

        Leases are judged as of this time, because a stall in Postgres holds up the peers' renewals
        too.
        """
        self._asked_at = monotonic()

    def lapsed(self, stamps: Mapping[str, Decimal]) -> list[str]:
        """Notes each writer's stamp, and gives the writers whose lease has run out."""
        now = monotonic()
        self._first_seen = {lease: self._first_seen.get(lease, now) for lease in stamps.items()}
        return [
            writer
            for (writer, _), seen_at in self._first_seen.items()
            if self._asked_at - seen_at >= LEASE_SECONDS
        ]
