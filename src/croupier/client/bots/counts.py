"""What a run of bots has done so far."""

from collections import Counter

from croupier.client.table import Table
from croupier.refusals import Refused
from croupier.v1.dealer_pb2 import Answer


class Counts:
    def __init__(self) -> None:
        self.actions = 0
        self.refusals = Counter[str]()
        self.tables: dict[str, Table] = {}
        self._earlier_hands = 0

    @property
    def hands(self) -> int:
        return self._earlier_hands + sum(table.showdowns_seen for table in self.tables.values())

    def count_answer(self, answer: Answer | Exception) -> None:
        if not isinstance(answer, Exception):
            self.actions += 1
        elif isinstance(answer, Refused):
            self.refusals[answer.reason] += 1

    def count_hands_at(self, table: Table) -> None:
        """Counts the table's showdowns. Those of an earlier `Table` with its id are kept."""
        if (earlier := self.tables.get(table.id, table)) is not table:
            self._earlier_hands += earlier.showdowns_seen
        self.tables[table.id] = table
