"""History for one reader who asks for many hands, each later than the last."""

from bisect import bisect_right
from dataclasses import dataclass, field
from operator import attrgetter

from croupier.games.table.state import Table
from croupier.journal import Entry, Journal
from croupier_auditor.index.indexer import HANDS_PER_SNAPSHOT
from croupier_auditor.queries.archived_index import ArchivedIndex
from croupier_auditor.queries.history import LATEST, History

# A player is at few tables at once.
_TABLES_KEPT = 16
_MOST_READ_AHEAD = 1_000
_VERSION = attrgetter("version")


@dataclass(slots=True)
class _Place:
    table: Table | None = None
    # An unbroken run of the table's entries.
    entries: list[Entry] = field(default_factory=list)


class HandsInOrder(History):
    """Goes on from where it was at each table, and reads ahead.

    By itself a hand costs a replay from the last snapshot, and several reads with their proofs.
    """

    def __init__(self, journal: Journal, archived: ArchivedIndex) -> None:
        super().__init__(journal, archived)
        self._places: dict[str, _Place] = {}

    async def table_before(
        self, table_id: str, *, version: int = LATEST, hand: int = LATEST
    ) -> Table:
        """The table is the one given last time, as far as its callers have evolved it since."""
        place = self._place(table_id)
        table = place.table
        if table and table.version <= version and 0 < hand - table.hand_number < HANDS_PER_SNAPSHOT:
            return table
        place.table = await super().table_before(table_id, version=version, hand=hand)
        return place.table

    async def _entries(self, table_id: str, after: int, limit: int) -> list[Entry]:
        kept = self._place(table_id).entries
        if kept and not kept[0].version - 1 <= after <= kept[-1].version:
            kept.clear()
        start = bisect_right(kept, after, key=_VERSION)
        if len(kept) - start < limit:
            # Reads more each time, so that a short stay at a table wastes little.
            more = max(limit, min(len(kept), _MOST_READ_AHEAD))
            kept += await super()._entries(table_id, kept[-1].version if kept else after, more)
        found = kept[start : start + limit]
        del kept[: max(0, start - _MOST_READ_AHEAD)]
        return found

    def _place(self, table_id: str) -> _Place:
        place = self._places[table_id] = self._places.pop(table_id, _Place())
        if len(self._places) > _TABLES_KEPT:
            del self._places[next(iter(self._places))]
        return place
