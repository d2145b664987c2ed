"""What the index keeps of jackpots: each pool's movements, its money, and the bets on it."""

from contextlib import suppress
from copy import copy

from croupier.jackpots.pools import PLAYED_FACTS, Pool
from croupier.journal import Entry
from croupier.ledger import accounts
from croupier.v1.ledger_pb2 import JackpotPlayed, LedgerEvent
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.checks.table import RULE_ERRORS
from croupier_auditor.games.registry import reporting_for
from croupier_auditor.index.batch import (
    FLOOR,
    JACKPOTS,
    QUARTER_MS,
    RETURNS,
    IndexBatch,
    PlayerSums,
)
from croupier_auditor.index.columns import storable

# A pool's levels are named "<figure>/<id>".
POOL_LEVELS = ("closing", "meter", "reserve", "overflow")

# A dishonest id is cut to this, since Postgres refuses a long key.
_MOST_ID_CHARS = 100


class JackpotIndexer:
    def __init__(self, projection: LedgerProjection) -> None:
        self._projection = projection
        self._quarter: int | None = None
        # Each pool as it stood before the entry that is added next.
        self._before = {name: copy(pool) for name, pool in projection.jackpots.items()}

    def add(self, batch: IndexBatch, entry: Entry, event: LedgerEvent, name: str) -> None:
        """Call it for every ledger entry, once the projection has applied it."""
        if name in PLAYED_FACTS:
            # An entry that makes no sense has a finding already.
            with suppress(*RULE_ERRORS):
                self._tally_bets(batch, entry, event, getattr(event, name))
        changed = [movement.jackpot_id for movement in event.jackpots]
        for moved in event.jackpots:
            self._before[moved.jackpot_id] = copy(
                self._projection.jackpots.get(moved.jackpot_id, Pool())
            )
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

    def _tally_bets(
        self, batch: IndexBatch, entry: Entry, event: LedgerEvent, played: JackpotPlayed
    ) -> None:
        pool = self._before[event.jackpots[0].jackpot_id]
        reporting = reporting_for(pool.game)
        returns, losses = reporting.jackpot_figures(pool.settings, pool.funds.meter_cents, played)
        for pay_table, figures in returns:
            batch.tally(entry.time_ms, RETURNS, _short(pay_table), **figures)
        for sitting, loss in losses.items():
            if player_id := self._projection.owners.get(accounts.chips(event.table_id, sitting)):
                sums = PlayerSums(theoretical_loss=loss)
                batch.tally_player(entry.time_ms, _short(player_id), sums)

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
