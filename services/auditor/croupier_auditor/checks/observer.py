"""What the checks tell whoever else wants to know: the index, or an export."""

from collections.abc import Sequence
from dataclasses import dataclass

from google.protobuf.message import Message

from croupier.games.events import Fact
from croupier.games.table.state import Table
from croupier.journal import Entry
from croupier.v1.events_pb2 import HandStarted
from croupier.v1.grand_prix_pb2 import GrandPrixStart
from croupier.v1.holdem_pb2 import HoldemStart

HAND_ENDS = ("showdown", "hand_voided")


@dataclass(slots=True)
class TableEntry:
    """A table's entry, decoded, and the name of its fact."""

    entry: Entry
    fact: Fact
    name: str

    @classmethod
    def of(cls, entry: Entry) -> "TableEntry":
        fact = Fact.decode(entry.body, entry.private)
        return cls(entry, fact, fact.event.WhichOneof("fact") or "")


def starters(started: HandStarted) -> list[HoldemStart.Player | GrandPrixStart.Player]:
    """Those who were dealt in, or who might bet."""
    return [*started.holdem.players, *started.grand_prix.players]


class AuditObserver:
    """Takes no note of anything."""

    def hand_ended(self, table: Table, hand: Sequence[TableEntry], secret: bytes) -> None:
        """The table stands just after the hand. The secret is empty if it is not known."""

    def table_event(self, table: Table, recorded: TableEntry) -> None:
        """An event that is no step within a hand, as soon as it is read."""

    def floor_event(self, entry: Entry, event: Message | None) -> None:
        """An entry of no table. One that every log may have, such as `log_taken`, has no event."""
