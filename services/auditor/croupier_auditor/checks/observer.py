"""The hooks by which the index and the exports follow what the checks read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from google.protobuf.message import Message

from croupier.games.events import Fact
from croupier.games.table.state import Table
from croupier.journal.entry import Entry
from croupier.tournament_ids import is_own_stream
from croupier.tournaments.events import TournamentFact
from croupier.tournaments.state import Tournament
from croupier.v1.events_pb2 import TableEvent
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.decoding import decode_each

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

    @classmethod
    def of_each(cls, entries: Sequence[Entry]) -> Iterator["TableEntry | None"]:
        """Quicker than `of`, for entries that are not kept for long.

        It gives None for one that has a private part, or cannot be decoded.
        """
        events, new = decode_each(TableEvent, [entry.body for entry in entries]), tuple.__new__
        for entry, event in zip(entries, events, strict=True):
            if event is None or entry.private:
                yield None
            else:
                yield cls(entry, new(Fact, (event, None)), event.WhichOneof("fact") or "")

    @property
    def hand(self) -> int:
        return self.fact.event.hand


@dataclass(slots=True)
class TournamentEntry:
    """The same for one of a tournament's own events."""

    entry: Entry
    fact: TournamentFact
    name: str
    hand: ClassVar[int] = 0

    @classmethod
    def of(cls, entry: Entry) -> "TournamentEntry":
        fact = TournamentFact.decode(entry.body, entry.private)
        return cls(entry, fact, fact.event.WhichOneof("fact") or "")


Recorded = TableEntry | TournamentEntry


def decoded(entry: Entry) -> Recorded:
    """An entry of any stream of a table log."""
    return TournamentEntry.of(entry) if is_own_stream(entry.stream) else TableEntry.of(entry)


class AuditObserver:
    """Ignores everything. Subclasses override the hooks that they need."""

    def audit_began(self, projection: LedgerProjection) -> None:
        """Called before a whole audit, with the books that it will keep."""

    def hand_ended(self, table: Table, hand: Sequence[TableEntry], secret: bytes) -> None:
        """Called with the table as it is after the hand. The secret is empty if unknown."""

    def table_event(self, table: Table, recorded: TableEntry) -> None:
        """Called for each table event that is not a step of play, as soon as it is read."""

    def hand_shown(self, table: Table, shown: TableEntry) -> None:
        """Called when a player shows, by choice, their cards of the table's last showdown."""

    def table_read(self, table: Table) -> None:
        """Called for each table when a whole audit has read its last entry."""

    def audit_ended(self) -> None:
        """Called after a whole audit, also one that a damaged file cut short."""

    def tournament_event(self, tournament: Tournament, recorded: TournamentEntry) -> None:
        """Called with the tournament as it is after each of its own events."""

    def floor_event(self, entry: Entry, event: Message | None) -> None:
        """Called for each entry of no table. Entries such as `log_taken` have no event."""
