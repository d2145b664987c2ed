"""The audit of a journal, or of a share of its table logs.

The ledger leads: a table log is read only as far as the ledger has cited it, and then to its end.
So what waits in memory for its match is about a page for each log, however long the history.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from google.protobuf.message import DecodeError

from croupier.games.table.state import Table
from croupier.journal import (
    AUDIT_LOG,
    CONTROL_LOG,
    LEDGER_LOG,
    LOG_TAKEN,
    START,
    TABLE_LOGS,
    Entry,
    Head,
)
from croupier.ledger import accounts
from croupier.ledger.postings import posted
from croupier.v1.audit_log_pb2 import AuditEvent
from croupier.v1.calendar_pb2 import CalendarPeriod
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checkpoints.files import heads_of
from croupier_auditor.checks.books import BooksCheck, Statement
from croupier_auditor.checks.cash import CASH_KINDS, CashCheck
from croupier_auditor.checks.chain import ChainCheck, SignedHead
from croupier_auditor.checks.findings import Check, finding
from croupier_auditor.checks.ignored_bans import Delay
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.checks.observer import TableEntry
from croupier_auditor.checks.settlement import NEED_A_CAUSE, needs_answer
from croupier_auditor.checks.settlement_lag import Moment, WalletActivity
from croupier_auditor.checks.staff import Roster, StaffCheck
from croupier_auditor.checks.table import CheckContext
from croupier_auditor.checks.table_log import TableLogCheck

# With the wallet this far behind in a log, an audit that will go on later waits for it.
_MAX_CLAIMS = 10_000

Event = TypeVar("Event", LedgerEvent, ControlEvent, AuditEvent)
# A log's entries after a position, in pages. All logs end where they did at one moment.
Pages = Callable[[str, int], Iterator[list[Entry]]]


@dataclass
class AuditCursor:
    """Where an audit stands, and what it needs to go on from there."""

    heads: dict[str, tuple[int, str]] = field(default_factory=dict)
    standing: LedgerProjection = field(default_factory=LedgerProjection)
    pace: WalletActivity = field(default_factory=WalletActivity)
    delays: dict[str, Delay] = field(default_factory=dict)
    roster: Roster = field(default_factory=Roster)
    restored_until: dict[str, int] = field(default_factory=dict)
    ledger_taken_at: int = 0
    # The log and the position of each entry that waits for its match.
    open_entries: list[tuple[str, int]] = field(default_factory=list)
    staff_acts: list[tuple[str, int]] = field(default_factory=list)
    # The release that met a hand of a version which it lacks.
    outdated_release: str = ""

    def head(self, log: str) -> Head:
        position, hash_hex = self.heads.get(log) or (0, START.hash.hex())
        return Head(position, bytes.fromhex(hash_hex))


class PriorState:
    """What came before an audit's place. For one that begins at the beginning, nothing."""

    def table_before(self, entry: Entry) -> tuple[Table | None, list[Entry]]:
        return None, []

    def statement_before(self, entry: Entry) -> Statement:
        return Statement()

    def cash_before(self, entry: Entry, since_ms: int) -> Iterable[tuple[Entry, LedgerEvent]]:
        return ()

    def entries_at(self, places: Sequence[tuple[str, int]]) -> list[Entry]:
        return []

    def binding_control(self, last_position: int) -> list[Entry]:
        return []


class WalletBooks(NamedTuple):
    """The wallet's derived balances, as of a ledger position."""

    position: int
    balances: Mapping[str, int]


class Audit:
    def __init__(
        self,
        bench: CheckContext,
        place: AuditCursor,
        past: PriorState,
        table_logs: Sequence[str] = TABLE_LOGS,
        pins: Callable[[str], Iterable[SignedHead]] = lambda log: (),
        wallet_books: WalletBooks | None = None,
    ) -> None:
        self.chains = {
            log: ChainCheck(log, bench.report, place.head(log), pins(log))
            for log in (*table_logs, LEDGER_LOG, CONTROL_LOG, AUDIT_LOG)
        }
        self.books = BooksCheck(bench.report, place.standing, past.statement_before)
        self._cash = CashCheck(bench.report, place.standing, past.cash_before)
        self._staff = StaffCheck(bench.report, place.roster, place.standing, bench.voids.restores)
        self.unsettled = self.checkpoints_kept = self.findings_journalled = 0
        self._ledger_taken_at = place.ledger_taken_at
        self.periods: list[CalendarPeriod] = []
        self._bench, self._wallet_books, self._pace = bench, wallet_books, place.pace
        self._logs = {
            log: TableLogCheck(bench, place.standing, past.table_before) for log in table_logs
        }
        self._pages: dict[str, Iterator[list[Entry]]] = {}
        self._moments: Iterator[Moment] = iter(())
        self._next_moment: Moment | None = None
        self._resume(place, past)

    def place(self) -> AuditCursor:
        """Good whenever `run` yields."""
        heads = {log: (c.head.position, c.head.hash.hex()) for log, c in self.chains.items()}
        waiting = (entry for log in self._logs.values() for entry in log.settlement.open_entries())
        open_entries = [(entry.log, entry.position) for entry in waiting]
        bench = self._bench
        return AuditCursor(
            heads=heads,
            standing=self.books.standing,
            pace=self._pace,
            delays=bench.unheeded.delays,
            roster=self._staff.roster,
            restored_until=bench.voids.restored_until,
            ledger_taken_at=self._ledger_taken_at,
            open_entries=open_entries,
            staff_acts=[(act.entry.log, act.entry.position) for act in bench.staff_acts],
        )

    def run(
        self, pages: Pages, moments: Iterable[Moment] = (), *, last: bool = False
    ) -> Iterator[None]:
        """Yields after each page. Unless this is the `last` run, it may be dropped and run anew.

        The moments come in order. They alone say what came first across two logs.
        """
        self._moments = iter(moments)
        self._next_moment = next(self._moments, None)
        self._pages = {log: pages(log, chain.head.position) for log, chain in self.chains.items()}
        while page := self._next_page(CONTROL_LOG):
            self._check_control(page)
        while page := self._next_page(AUDIT_LOG):
            self._check_audit_log(page)
            yield
        while page := self._next_page(LEDGER_LOG):
            for entry in page:
                self._check_ledger(entry)
            yield
        self.books.ledger_ended(end := self.chains[LEDGER_LOG].head.position)
        self._pass_moments_before(end + 1)
        for name, log in self._logs.items():
            while True:
                log.settlement.ledger_ended(self._pace)
                while self._bench.staff_acts:
                    self._staff.check_table(self._bench.staff_acts.pop())
                if last:
                    self.unsettled += sum(map(needs_answer, log.settlement.claims))
                    log.settlement.claims.clear()
                if len(log.settlement.claims) > _MAX_CLAIMS or not self._read_on(name):
                    break
                yield
        if last:
            self._finish()

    def _finish(self) -> None:
        for log in self._logs.values():
            log.finish()
        for chain in self.chains.values():
            chain.finish()

    def _resume(self, place: AuditCursor, past: PriorState) -> None:
        control_position = place.head(CONTROL_LOG).position
        for entry in past.binding_control(control_position):
            self._bench.control.add(entry, ControlEvent.FromString(entry.body))
        self._bench.control.position = control_position
        self._bench.unheeded.delays = place.delays
        self._bench.voids.restored_until = place.restored_until
        self._bench.staff_acts = list(map(TableEntry.of, past.entries_at(place.staff_acts)))
        for entry in past.entries_at(place.open_entries):
            if entry.log == LEDGER_LOG:
                event = LedgerEvent.FromString(entry.body)
                self._logs[event.cause.log].settlement.add_answer(entry, event)
            else:
                self._logs[entry.log].settlement.add_table_event(TableEntry.of(entry))

    def _pass_moments_before(self, ledger_position: int) -> None:
        while (moment := self._next_moment) is not None and moment.get(
            LEDGER_LOG, 0
        ) < ledger_position:
            self._pace.committed, self._next_moment = moment, next(self._moments, None)

    def _next_page(self, log: str) -> list[Entry]:
        page = next(self._pages[log], [])
        self.chains[log].check(page)
        return page

    def _read_on(self, log: str) -> bool:
        page = self._next_page(log)
        self._logs[log].check(page)
        return bool(page)

    def _check_control(self, page: list[Entry]) -> None:
        for entry in page:
            self._bench.control.position = entry.position
            if event := self._decode(entry, ControlEvent):
                self._bench.control.add(entry, event)
            self._bench.witness.floor_event(entry, event)

    def _check_audit_log(self, page: list[Entry]) -> None:
        for entry in page:
            if event := self._decode(entry, AuditEvent):
                self.checkpoints_kept = max(self.checkpoints_kept, event.checkpoints_kept.count)
                self.findings_journalled += event.HasField("finding")
            self._bench.witness.floor_event(entry, event)

    def _check_ledger(self, entry: Entry) -> None:
        if event := self._decode(entry, LedgerEvent):
            name, postings, cause = event.WhichOneof("fact") or "", posted(event), event.cause
            log = self._logs.get(cause.log)
            self._keep_pace(entry, cause.log if log else None)
            if log:
                chain = self.chains[cause.log]
                while chain.head.position < cause.position and self._read_on(cause.log):
                    log.settlement.pass_over(cause.position)
                log.settlement.settle(entry, event, name, postings)
                if found := self._bench.unheeded.answered(cause, entry.time_ms, self._pace):
                    self._bench.report(found)
            elif name in NEED_A_CAUSE and cause.log not in TABLE_LOGS:
                self._check_uncaused(entry, event, name)
            self.books.check(entry, event, name, postings)
            if name != "hand_settled":
                self._check_omissions(entry, event, name)
                self._staff.check_ledger(entry, event, name, self._pace.committed)
                if name == "calendar_set":
                    self.periods.append(event.calendar_set)
                elif name == "floor_restored":
                    self._check_restore(entry, event.floor_restored.checkpoint)
        elif entry.kind == LOG_TAKEN:
            self._ledger_taken_at = entry.position
        self._bench.witness.floor_event(entry, event)
        if self._wallet_books and self._wallet_books.position == entry.position:
            self.books.compare(*self._wallet_books)

    def _keep_pace(self, entry: Entry, answered_log: str | None) -> None:
        self._pass_moments_before(entry.position)
        if self._pace.note(entry.position, self.books.standing.steady_ms(entry), answered_log):
            self._staff.minute_began(self._pace.committed | {LEDGER_LOG: entry.position})

    def _check_restore(self, entry: Entry, number: int) -> None:
        """Otherwise a wallet could invent a restore, after which cash passes limits and bars.

        A restore writes its entry before any wallet takes the ledger.
        """
        ends = [
            heads_of(restore).get(LEDGER_LOG, START).position
            for restore in self._bench.voids.restores
            if restore.number == number
        ]
        if not any(self._ledger_taken_at <= end < entry.position for end in ends):
            actual = f"checkpoint {number} signs no restore before this entry"
            self._bench.report(finding(Check.CHECKPOINT, entry, "a signed restore", actual))

    def _check_omissions(self, entry: Entry, event: LedgerEvent, name: str) -> None:
        if name in CASH_KINDS and name == entry.kind:
            self._cash.check(entry, event)
        elif due := self._bench.control.left_out(entry, event, name):
            self._bench.report(finding(Check.CONTROL, entry, f"{due} in the control log", "none"))

    def _check_uncaused(self, entry: Entry, event: LedgerEvent, name: str) -> None:
        chips = accounts.chips(event.table_id, event.cashed_out.sitting)
        if name != "cashed_out" or chips not in self.books.standing.released:
            found = finding(Check.CITATION, entry, f"a table event behind {name}", "none")
            self._bench.report(found)

    def _decode(self, entry: Entry, message: type[Event]) -> Event | None:
        if entry.kind == LOG_TAKEN:
            return None
        try:
            event = message.FromString(entry.body)
        except DecodeError:
            event = message()
        name = event.WhichOneof("fact")
        if name != entry.kind:
            expected = f"kind {name}, as the body has it" if name else "an event of a known type"
            self._bench.report(finding(Check.COLUMNS, entry, expected, f"kind {entry.kind}"))
        return event if name else None
