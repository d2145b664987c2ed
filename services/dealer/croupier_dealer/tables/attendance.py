"""Cashes out players whose terminals have gone, where no turn will come to time them out.

That is a player who waits for a seat, or for a hand at a table where none can start. A player is
present while a stream of theirs watches the table, or while they ask for it by unary calls.
"""

import asyncio
from collections.abc import Mapping

from croupier.games.table import house, seating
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
            self._check(asyncio.get_running_loop().time())

    def _check(self, now_s: float) -> None:
        earlier, missing = self._missing_since_s, {}
        for table_id, live in self._tables.items():
            table = live.table
            if not table.sittings or live.ended is not None:
                continue
            gone = []
            for sitting in house.untimed(table, live.now_ms()):
                if not live.subscribers.is_watched_by(sitting.player_id):
                    key = table_id, sitting.id
                    since_s = missing[key] = earlier.get(key, now_s)
                    if (now_s - since_s) * 1000 >= table.settings.absence_ms:
                        gone.append(seating.leave(table, sitting.id))
            live.play_unrequested(gone)
        self._missing_since_s = missing
