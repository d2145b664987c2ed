"""What the index keeps of jackpots: each pool's movements, and where its money then stands."""

from croupier.journal import Entry
from croupier.ledger import accounts
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.index.batch import FLOOR, JACKPOTS, QUARTER_MS, IndexBatch
from croupier_auditor.index.columns import storable

# A pool's levels are named "<figure>/<id>".
POOL_LEVELS = ("closing", "meter", "reserve", "overflow")

# A dishonest id is cut to this, since Postgres refuses a long key.
_MOST_ID_CHARS = 100


class JackpotIndexer:
    def __init__(self, projection: LedgerProjection) -> None:
        self._projection = projection
        self._quarter: int | None = None

    def add(self, batch: IndexBatch, entry: Entry, event: LedgerEvent) -> None:
        """Call it for every ledger entry, once the projection has applied it."""
        changed = [movement.jackpot_id for movement in event.jackpots]
        for moved in event.jackpots:
            batch.tally(entry.time_ms, FLOOR, "", jackpot_seeds=moved.house_cents)
            batch.tally(
                entry.time_ms,
                JACKPOTS,
                _short(moved.jackpot_id),
                contributed=moved.contributed_cents,
                seeded=moved.house_cents,
                transferred=moved.transferred_cents,
                prizes=moved.prizes_cents,
            )
        # A day's levels are read from its last quarter-hour, so each has those of all pools.
        if (quarter := entry.time_ms // QUARTER_MS) != self._quarter:
            self._quarter, changed = quarter, list(self._projection.jackpots)
        for jackpot_id in changed:
            batch.note_levels(entry, self._levels(jackpot_id))

    def _levels(self, jackpot_id: str) -> dict[str, int]:
        if (pool := self._projection.jackpots.get(jackpot_id)) is None:
            return {}
        booked_cents = self._projection.balances.get(accounts.jackpot(jackpot_id), 0)
        funds = pool.funds
        amounts = booked_cents, funds.meter_cents, funds.reserve_cents, funds.overflow_cents
        names = (f"{figure}/{_short(jackpot_id)}" for figure in POOL_LEVELS)
        return dict(zip(names, amounts, strict=True))


def _short(jackpot_id: str) -> str:
    return storable(jackpot_id)[:_MOST_ID_CHARS]
