"""Which closed tables are in memory. Each stays only while calls still ask for it."""

import asyncio

from croupier.games.table.state import Table
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED
from croupier_dealer.storage.closed_index import ClosedIndex

# Longer than a call takes from fetching a table to using it. A slower call is told to try again.
KEPT_S = 10.0


class RecentIds:
    """Table ids, with when each was last added, on the event loop's clock."""

    def __init__(self) -> None:
        self._used_s: dict[str, float] = {}

    def __len__(self) -> int:
        return len(self._used_s)

    def __contains__(self, table_id: str) -> bool:
        return table_id in self._used_s

    def add(self, table_id: str) -> None:
        self._used_s[table_id] = asyncio.get_running_loop().time()

    def forget(self, table_id: str) -> None:
        self._used_s.pop(table_id, None)

    def unused(self) -> list[str]:
        before_s = asyncio.get_running_loop().time() - KEPT_S
        return [table_id for table_id, used_s in self._used_s.items() if used_s <= before_s]


class ClosedTables(RecentIds):
    def __init__(self, index: ClosedIndex) -> None:
        super().__init__()
        self.index = index

    def follow(self, table: Table) -> None:
        """Notes that a table has closed, changed while closed, or opened again."""
        if table.status == TABLE_STATUS_CLOSED:
            self.add(table.id)
            self.index.add(table)
        elif table.id in self._used_s:
            self.forget(table.id)
            self.index.remove(table.id)
