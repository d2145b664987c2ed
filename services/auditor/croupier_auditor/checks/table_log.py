"""Checks one table log: each entry's columns, and then the event by its table's rules."""

from collections.abc import Callable, Mapping, Sequence

from google.protobuf.message import DecodeError

from croupier.games.events import KINDS
from croupier.games.table.state import Table
from croupier.journal.entry import LOG_TAKEN, REFUSAL, Entry, table_log
from croupier.refusals import Refused
from croupier.tournament_ids import tournament_of
from croupier_auditor.checks.findings import Check, finding
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.checks.observer import Recorded, TableEntry, TournamentEntry, decoded
from croupier_auditor.checks.settlement import SettlementCheck
from croupier_auditor.checks.table import CheckContext, SavedTable, TableCheck
from croupier_auditor.checks.tournament import TournamentsCheck

_COLUMNS = ("stream", "version", "kind", "time_ms")
_KINDS_OF_PLAY = frozenset(("bet", "deal", "hand", "withdraw"))

# The table before this entry: a snapshot if there is one, and the entries that follow it.
TableBefore = Callable[[Entry], tuple[Table | None, list[Entry]]]


class TableLogCheck:
    def __init__(
        self,
        context: CheckContext,
        projection: LedgerProjection,
        table_before: TableBefore,
        tournaments: TournamentsCheck,
    ) -> None:
        self.settlement = SettlementCheck(context.report, projection)
        self.tournaments = tournaments
        self._context, self._table_before = context, table_before
        # None for a table that was never properly opened.
        self._tables: dict[str, TableCheck | None] = {}
        # Saved tables that have had no event since. Most are closed, and are never loaded.
        self._at_rest: dict[str, SavedTable] = {}

    def load(self, tables: Mapping[str, SavedTable | None]) -> None:
        for table_id, saved in tables.items():
            if saved is None:
                self._tables[table_id] = None
            elif saved.held or saved.unchecked:
                self._tables[table_id] = TableCheck.load(saved, self._context)
            else:
                self._at_rest[table_id] = saved

    def save(self) -> dict[str, SavedTable | None]:
        """Leaves out tournaments' closed tables. They never open again, and are ever more."""
        return self._at_rest | {
            table_id: check.save() if check else None
            for table_id, check in self._tables.items()
            if not (check and tournament_of(table_id) and check.is_closed_and_sound)
        }

    def forget_closed_tables(self) -> None:
        """Frees their memory. `table_before` must find any that has another event."""
        self._tables = {
            table_id: check
            for table_id, check in self._tables.items()
            if not (check and check.is_closed_and_sound)
        }

    def check(self, entries: Sequence[Entry]) -> None:
        tables = self._tables
        # Steps of play are most of a log, and are dropped when their hand ends.
        steps = TableEntry.of_each([entry for entry in entries if entry.kind in _KINDS_OF_PLAY])
        for entry in entries:
            log, _, stream, version, kind, time_ms = entry[:6]
            step = next(steps) if (is_play := kind in _KINDS_OF_PLAY) else None
            if stream == log:
                self._check_own_entry(entry)
                continue
            table = tables.get(stream)
            try:
                recorded = (step or TableEntry.of(entry)) if table else decoded(entry)
            except DecodeError:
                self._fault(entry, "a table event", "bytes that are no such message")
                continue
            if isinstance(recorded, TournamentEntry):
                self.tournaments.add(recorded)
                self._note_staff(recorded)
                self.settlement.add_table_event(recorded)
                continue
            event, name = recorded.fact.event, recorded.name
            stated = (event.table_id, event.version, KINDS.get(name), event.time_ms)
            if stated != (stream, version, kind, time_ms):
                self._report_columns(entry, stated)
                if not name:
                    continue
            table = table or self._start_table_check(recorded)
            if table is None:
                continue
            table.add(recorded)
            if table.in_tournament:
                self.tournaments.add_table_event(table.table, recorded)
            if not is_play:
                self._note_staff(recorded)
                if not table.in_tournament:
                    self.settlement.add_table_event(recorded)
                self._context.observer.table_event(table.table, recorded)
            elif name == "hand_shown":
                self._context.observer.hand_shown(table.table, recorded)

    def finish(self) -> None:
        for table in filter(None, self._tables.values()):
            table.finish()
            table.report_unchecked()
            self._context.observer.table_read(table.table)
        self.tournaments.finish()

    def _note_staff(self, recorded: Recorded) -> None:
        order = recorded.fact.private
        if order and (order.staff_id or order.approver_id or recorded.name == "croupier_changed"):
            self._context.staff_acts.append(recorded)

    def _start_table_check(self, recorded: TableEntry) -> TableCheck | None:
        entry = recorded.entry
        if entry.stream in self._tables:
            return None
        if saved := self._at_rest.pop(entry.stream, None):
            return self._tables.setdefault(entry.stream, TableCheck.load(saved, self._context))
        if (due := table_log(entry.stream)) != entry.log:
            self._fault(entry, f"log {due}", f"log {entry.log}")
        table, checked = self._table_before(entry)
        try:
            check = TableCheck(table or opened_by(checked[0] if checked else entry), self._context)
            check.resume(checked)
        except (Refused, DecodeError):
            self._fault(entry, "the table's opening", recorded.name)
            check = None
        self._tables[entry.stream] = check
        return check

    def _check_own_entry(self, entry: Entry) -> None:
        if entry.kind not in (LOG_TAKEN, REFUSAL) or entry.version != entry.position:
            actual = f"{entry.kind} with version {entry.version}"
            self._fault(entry, f"{LOG_TAKEN} or {REFUSAL} with version {entry.position}", actual)
        self._context.observer.floor_event(entry, None)

    def _report_columns(self, entry: Entry, stated: tuple[object, ...]) -> None:
        for column, in_body, in_column in zip(_COLUMNS, stated, entry[2:6], strict=True):
            if in_body is None:
                self._fault(entry, "an event of a known type", "one that a newer release may know")
            elif in_body != in_column:
                self._fault(
                    entry, f"{column} {in_body}, as the body has it", f"{column} {in_column}"
                )

    def _fault(self, entry: Entry, expected: str, actual: str) -> None:
        self._context.report(finding(Check.COLUMNS, entry, expected, actual))


def opened_by(entry: Entry) -> Table:
    """A table that is about to apply this, its first entry."""
    return Table.new(entry.stream, TableEntry.of(entry).fact.event.table_opened.settings)
