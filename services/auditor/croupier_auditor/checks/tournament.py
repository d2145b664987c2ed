"""A log's tournaments: each event decided again, and each table held to its tournament's orders.

`TableCheck` checks the hands. This checks that a table does between hands exactly what its
tournament ordered, and that the tournament is told the true result of each hand.
"""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from google.protobuf.message import DecodeError

from croupier.games.table.state import Table
from croupier.journal.entry import Entry, table_log
from croupier.tournament_ids import own_stream, table_id, tournament_of
from croupier.tournaments import hand_reports
from croupier.tournaments.events import KINDS, TournamentFact, UnknownTournamentEvent
from croupier.tournaments.evolve import evolve
from croupier.tournaments.replay import announced_by, expected_fact
from croupier.tournaments.snapshot import dump_tournament, load_tournament
from croupier.tournaments.state import Tournament
from croupier.tournaments.table_orders import orders_for
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier.v1.table_order_pb2 import TableOrder
from croupier_auditor.checks.findings import Check, differences, finding, in_brief
from croupier_auditor.checks.observer import HAND_ENDS, TableEntry, TournamentEntry
from croupier_auditor.checks.table import RULE_ERRORS, CheckContext

# The events that a tournament's table has only on an order.
_ORDERED = frozenset(
    (
        *("table_opened", "settings_changed", "status_changed", "hand_started"),
        *("player_sat", "chips_bought", "player_left"),
    )
)

# A tournament's entries before this one of its stream.
EntriesBefore = Callable[[Entry], list[Entry]]


@dataclass
class HandEnd:
    # The showdown or the void, in hexadecimal, and the entry of each sitting.
    event: str
    entries: dict[int, int]


@dataclass
class Awaited:
    """What one side of a log's tournaments has done, and the other has yet to record."""

    # Each `TableOrder` in hexadecimal, in turn.
    orders: deque[str] = field(default_factory=deque)
    # By table.
    hand_ends: dict[str, HandEnd] = field(default_factory=dict)


class TournamentsCheck:
    def __init__(self, context: CheckContext, awaited: Awaited, before: EntriesBefore) -> None:
        self.awaited, self._context, self._before = awaited, context, before
        # None for one with an event that cannot be applied. One that has ended is dropped.
        self._tournaments: dict[str, Tournament | None] = {}
        self._last: dict[str, Entry] = {}

    def load(self, saved: Mapping[str, bytes | None]) -> None:
        self._tournaments |= {id_: load_tournament(it) if it else None for id_, it in saved.items()}

    def save(self) -> dict[str, bytes | None]:
        return {id_: dump_tournament(it) if it else None for id_, it in self._tournaments.items()}

    def add(self, recorded: TournamentEntry) -> None:
        entry, event = recorded.entry, recorded.fact.event
        own_id = tournament_of(entry.stream)
        self._report_unheeded(entry)
        stated = (event.tournament_id, event.version, KINDS.get(recorded.name), event.time_ms)
        if stated != (own_id, *entry[3:6]) or table_log(entry.stream) != entry.log:
            self._context.report(finding(Check.COLUMNS, entry, str(stated), str(entry[2:6])))
        if own_id not in self._tournaments:
            self._tournaments[own_id] = self._resumed(recorded)
        if (tournament := self._tournaments[own_id]) is None:
            self._fault(entry, "events that can be checked", "one after another that cannot")
            return
        self._compare(tournament, recorded)
        try:
            orders = orders_for(tournament, event)
            evolve(tournament, recorded.fact)
        except UnknownTournamentEvent as unknown:
            self._context.met_unknown_version, self._tournaments[own_id] = True, None
            self._context.report(finding(Check.VERSION, entry, "a known event", str(unknown)))
        except RULE_ERRORS:
            self._tournaments[own_id] = None
            self._fault(entry, "a possible event", in_brief(event))
        else:
            self.awaited.orders += (order.SerializeToString().hex() for order in orders)
            self._last[own_id] = entry
            self._context.observer.tournament_event(tournament, recorded)
            if tournament.ended:
                del self._tournaments[own_id], self._last[own_id]

    def add_table_event(self, table: Table, recorded: TableEntry) -> None:
        """Call it for each event of a tournament's table, once `TableCheck` has had it."""
        private = recorded.fact.private
        if private is not None and private.HasField("order"):
            self._check_order(recorded.entry, private)
        elif recorded.name in _ORDERED:
            self._fault(recorded.entry, "the tournament's order", f"a {recorded.name} with none")
        if recorded.name in HAND_ENDS:
            entries = {each.id: each.entry for each in table.sittings.values()}
            self.awaited.hand_ends[table.id] = HandEnd(recorded.entry.body.hex(), entries)

    def finish(self) -> None:
        """Reports what is missing at the end of the log. It is committed with its cause."""
        for own_id, last in self._last.items():
            if (tournament := self._tournaments[own_id]) and tournament.owed:
                payout = tournament.owed[0]
                self._fault(last, f"a payment of {payout.cents} to entry {payout.entry}", "none")
            if self.awaited.orders and tournament_of(self._next_order().table_id) == own_id:
                self._report_unheeded(last)

    def _compare(self, tournament: Tournament, recorded: TournamentEntry) -> None:
        entry, (event, private) = recorded.entry, recorded.fact
        try:
            if recorded.name == "hand_ended":
                due: TournamentFact | None = self._true_report(tournament, recorded)
            else:
                due = expected_fact(tournament, recorded.fact)
        except RULE_ERRORS as error:
            return self._fault(entry, f"a refusal: {error}", in_brief(event))
        named = private or TablePrivate()
        if due is None:
            self._fault(entry, "no event", in_brief(event))
        elif due.event != event:
            self._fault(entry, *differences(due.event, event))
        elif due.private and due.private.player_id != named.player_id:
            self._fault(entry, f"player {due.private.player_id}", f"player {named.player_id}")
        elif lacking := self._lacking_staff(recorded, named):
            self._context.report(finding(Check.STAFF, entry, lacking, "none"))
        return None

    def _true_report(self, tournament: Tournament, recorded: TournamentEntry) -> TournamentFact:
        event = recorded.fact.event
        table = table_id(tournament.id, event.hand_ended.table)
        if (end := self.awaited.hand_ends.pop(table, None)) is None:
            raise LookupError(f"no hand has ended at {table}")
        ended = TableEvent.FromString(bytes.fromhex(end.event))
        fact = hand_reports.report(tournament, ended, end.entries.__getitem__)
        tournament.stamp(fact.event, event.time_ms)
        return fact

    def _lacking_staff(self, recorded: TournamentEntry, named: TablePrivate) -> str:
        """`StaffCheck` checks that those who are named may act."""
        event = recorded.fact.event
        if recorded.name == "cancelled" and not event.cancelled.too_few:
            by_two = named.staff_id and named.approver_id not in ("", named.staff_id)
            return "" if by_two else "two people behind the cancellation"
        # The dealer itself pauses a tournament on a floor that a restore has shut.
        is_restores = event.pause_changed.paused and self._context.control.was_ever_shut
        if recorded.name in ("disqualified", "pause_changed") and not is_restores:
            return "" if named.staff_id else f"a supervisor behind {recorded.name}"
        return ""

    def _check_order(self, entry: Entry, private: TablePrivate) -> None:
        order = private.order
        if not self.awaited.orders:
            return self._fault(entry, "no order", in_brief(order))
        due = self._next_order()
        self.awaited.orders.popleft()
        if due != order:
            self._fault(entry, *differences(due, order))
        elif order.table_id != entry.stream:
            self._fault(entry, f"the order at {order.table_id}", f"it is at {entry.stream}")
        elif order.HasField("seat") and order.seat.player_id != private.player_id:
            self._fault(entry, f"player {order.seat.player_id}", f"player {private.player_id}")
        return None

    def _next_order(self) -> TableOrder:
        return TableOrder.FromString(bytes.fromhex(self.awaited.orders[0]))

    def _report_unheeded(self, entry: Entry) -> None:
        """An event's orders are all carried out before the log's next tournament event."""
        if self.awaited.orders:
            self._fault(entry, f"a table's event for {in_brief(self._next_order())}", "none")
            self.awaited.orders.clear()

    def _resumed(self, recorded: TournamentEntry) -> Tournament | None:
        """The tournament before this event. An earlier run has checked any events before it."""
        try:
            facts = [TournamentEntry.of(each).fact for each in self._before(recorded.entry)]
            tournament = announced_by((facts[0] if facts else recorded.fact).event)
            for fact in facts:
                evolve(tournament, fact)
        except (*RULE_ERRORS, DecodeError, UnknownTournamentEvent):
            return None
        is_next = recorded.entry.version == tournament.version + 1
        is_own = own_stream(tournament.id) == recorded.entry.stream
        return tournament if is_next and is_own and not tournament.ended else None

    def _fault(self, entry: Entry, expected: str, actual: str) -> None:
        self._context.report(finding(Check.RULES, entry, expected, actual))
