"""Cashes out players whose terminals have gone, where no turn will come to time them out.

That is a player who waits for a seat, or for a hand at a table where none can start. A player is
present while a stream of theirs watches the table, or while they ask for it by unary calls.
"""

import asyncio
from collections.abc import Mapping

from croupier.games.table import house, seating
from croupier.runtime.sweeps import in_slices
from croupier_dealer.tables.live_table import LiveTable

_CHECK_EVERY_S = 1.0


class Attendance:
    def __init__(self, tables: Mapping[str, LiveTable]) -> None:
        self._tables = tables
        # When each player was first found missing, by table and sitting, on the event loop's clock.
        self._missing_since_s: dict[tuple[str, int], float] = {}

    def note(self, table_id: str, sitting: int) -> None:
        """Counts the sitting's player as present, since they have just asked for the table."""
        self._missing_since_s.pop((table_id, sitting), None)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_CHECK_EVERY_S)
            missing: set[tuple[str, int]] = set()
            async for tables in in_slices(self._tables.values()):
                now_s = asyncio.get_running_loop().time()
                for live in tables:
                    if live.table.sittings and live.ended is None:
                        self._check(live, now_s, missing)
            for key in self._missing_since_s.keys() - missing:
                del self._missing_since_s[key]

    def _check(self, live: LiveTable, now_s: float, missing: set[tuple[str, int]]) -> None:
        """Adds the table's missing players to `missing`, and cashes out those long gone."""
        table, gone = live.table, []
        for sitting in house.untimed(table, live.now_ms()):
            if not live.subscribers.is_watched_by(sitting.player_id):
                missing.add(key := (table.id, sitting.id))
                since_s = self._missing_since_s.setdefault(key, now_s)
                if (now_s - since_s) * 1000 >= table.settings.absence_ms:
                    gone.append(seating.leave(table, sitting.id))
        live.play_unrequested(gone)
