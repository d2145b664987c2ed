"""The audit of a journal, or of some of its table logs.

The ledger sets the pace: a table log is read only as far as the ledger has cited it, and to its end
once the ledger ends. So however long the history, only about a page of each log waits in memory for
its matching entry.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from google.protobuf.message import DecodeError

from croupier.games.table.state import Table
from croupier.journal.entry import (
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
from croupier.ledger.receipts import CASH_KINDS
from croupier.v1.audit_log_pb2 import AuditEvent
from croupier.v1.calendar_pb2 import CalendarPeriod
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checkpoints.format import heads_of
from croupier_auditor.checks.books import BooksCheck, Statement
from croupier_auditor.checks.cash import CashCheck
from croupier_auditor.checks.chain import ChainCheck, SignedHead
from croupier_auditor.checks.findings import Check, finding
from croupier_auditor.checks.ignored_bans import Delay
from croupier_auditor.checks.inputs import Pages, WalletBooks
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.checks.observer import decoded
from croupier_auditor.checks.reversals import ReversalCheck
from croupier_auditor.checks.settlement import NEED_A_CAUSE, needs_answer
from croupier_auditor.checks.settlement_lag import Moment, WalletActivity
from croupier_auditor.checks.staff import Roster, StaffCheck
from croupier_auditor.checks.table import CheckContext
from croupier_auditor.checks.table_log import TableLogCheck
from croupier_auditor.checks.tournament import Awaited, TournamentsCheck

# When this many of a log's events wait for the wallet, a live audit stops reading that log for now.
_MAX_CLAIMS = 10_000

Event = TypeVar("Event", LedgerEvent, ControlEvent, AuditEvent)


@dataclass
class AuditCursor:
    """Where an audit stands, and what it needs to go on from there."""

    heads: dict[str, tuple[int, str]] = field(default_factory=dict)
    projection: LedgerProjection = field(default_factory=LedgerProjection)
    activity: WalletActivity = field(default_factory=WalletActivity)
    delays: dict[str, Delay] = field(default_factory=dict)
    roster: Roster = field(default_factory=Roster)
    restored_until: dict[str, int] = field(default_factory=dict)
    ledger_taken_at: int = 0
    # The log and the position of each entry that waits for its match.
    open_entries: list[tuple[str, int]] = field(default_factory=list)
    staff_acts: list[tuple[str, int]] = field(default_factory=list)
    # By log.
    tournaments: dict[str, Awaited] = field(default_factory=dict)
    # The release that met a hand of a version which it lacks.
    outdated_release: str = ""

    def head(self, log: str) -> Head:
        position, hash_hex = self.heads.get(log) or (0, START.hash.hex())
        return Head(position, bytes.fromhex(hash_hex))


class PriorState:
    """What an audit looks up from before its cursor. This one is for a start from nothing."""

    def table_before(self, entry: Entry) -> tuple[Table | None, list[Entry]]:
        return None, []

    def stream_before(self, entry: Entry) -> list[Entry]:
        return []

    def statement_before(self, entry: Entry) -> Statement:
        return Statement()

    def cash_before(self, entry: Entry, since_ms: int) -> Iterable[tuple[Entry, LedgerEvent]]:
        return ()

    def entries_at(self, places: Sequence[tuple[str, int]]) -> list[Entry]:
        return []

    def binding_control(self, last_position: int) -> list[Entry]:
        return []


class Audit:
    def __init__(
        self,
        context: CheckContext,
        cursor: AuditCursor,
        prior: PriorState,
        table_logs: Sequence[str] = TABLE_LOGS,
        signed_heads: Callable[[str], Iterable[SignedHead]] = lambda log: (),
        wallet_books: WalletBooks | None = None,
    ) -> None:
        self.chains = {
            log: ChainCheck(log, context.report, cursor.head(log), signed_heads(log))
            for log in (*table_logs, LEDGER_LOG, CONTROL_LOG, AUDIT_LOG)
        }
        self.books = BooksCheck(context.report, cursor.projection, prior.statement_before)
        self.cash = CashCheck(context.report, cursor.projection, prior.cash_before)
        self._reversals = ReversalCheck(context.report, cursor.projection, prior.entries_at)
        self._staff = StaffCheck(
            context.report, cursor.roster, cursor.projection, context.voids.restores
        )
        self.unsettled = self.checkpoints_kept = self.findings_journalled = 0
        self._ledger_taken_at = cursor.ledger_taken_at
        self.periods: list[CalendarPeriod] = []
        self.context, self._wallet_books, self._activity = context, wallet_books, cursor.activity
        self.logs = {
            log: TableLogCheck(
                context,
                cursor.projection,
                prior.table_before,
                TournamentsCheck(
                    context, cursor.tournaments.get(log) or Awaited(), prior.stream_before
                ),
            )
            for log in table_logs
        }
        self._pages: dict[str, Iterator[list[Entry]]] = {}
        self._moments: Iterator[Moment] = iter(())
        self._next_moment: Moment | None = None
        self._resume(cursor, prior)

    def cursor(self) -> AuditCursor:
        """Where a later audit can go on from. It is valid whenever `run` has yielded."""
        heads = {log: (c.head.position, c.head.hash.hex()) for log, c in self.chains.items()}
        waiting = (entry for log in self.logs.values() for entry in log.settlement.open_entries())
        open_entries = [(entry.log, entry.position) for entry in waiting]
        context = self.context
        return AuditCursor(
            heads=heads,
            projection=self.books.projection,
            activity=self._activity,
            delays=context.ignored_bans.delays,
            roster=self._staff.roster,
            restored_until=context.voids.restored_until,
            ledger_taken_at=self._ledger_taken_at,
            open_entries=open_entries,
            staff_acts=[(act.entry.log, act.entry.position) for act in context.staff_acts],
            tournaments={name: log.tournaments.awaited for name, log in self.logs.items()},
        )

    def run(
        self, pages: Pages, moments: Iterable[Moment] = (), *, last: bool = False
    ) -> Iterator[None]:
        """Checks the entries after the cursor, and yields after each page.

        Unless this is the `last` run, the caller may abandon it and start another. `moments` are in
        order, and are the only evidence of which of two logs' entries came first.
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
        for name, log in self.logs.items():
            while True:
                log.settlement.ledger_ended(self._activity)
                while self.context.staff_acts:
                    self._staff.check_table(self.context.staff_acts.pop())
                if last:
                    self.unsettled += sum(map(needs_answer, log.settlement.claims))
                    log.settlement.claims.clear()
                if len(log.settlement.claims) > _MAX_CLAIMS or not self._check_next_page(name):
                    break
                yield
        if last:
            self._finish()

    def _finish(self) -> None:
        for log in self.logs.values():
            log.finish()
        for chain in self.chains.values():
            chain.finish()

    def _resume(self, cursor: AuditCursor, prior: PriorState) -> None:
        control_position = cursor.head(CONTROL_LOG).position
        for entry in prior.binding_control(control_position):
            self.context.control.add(entry, ControlEvent.FromString(entry.body))
        self.context.control.position = control_position
        self.context.ignored_bans.delays = cursor.delays
        self.context.voids.restored_until = cursor.restored_until
        self.context.staff_acts = list(map(decoded, prior.entries_at(cursor.staff_acts)))
        for entry in prior.entries_at(cursor.open_entries):
            if entry.log == LEDGER_LOG:
                event = LedgerEvent.FromString(entry.body)
                if log := self.logs.get(event.cause.log):
                    log.settlement.add_answer(entry, event)
            elif log := self.logs.get(entry.log):
                log.settlement.add_table_event(decoded(entry))

    def _pass_moments_before(self, ledger_position: int) -> None:
        while (moment := self._next_moment) is not None and moment.get(
            LEDGER_LOG, 0
        ) < ledger_position:
            self._activity.committed, self._next_moment = moment, next(self._moments, None)

    def _next_page(self, log: str) -> list[Entry]:
        page = next(self._pages[log], [])
        self.chains[log].check(page)
        return page

    def _check_next_page(self, log: str) -> bool:
        page = self._next_page(log)
        self.logs[log].check(page)
        return bool(page)

    def _check_control(self, page: list[Entry]) -> None:
        for entry in page:
            self.context.control.position = entry.position
            if event := self._decode(entry, ControlEvent):
                self.context.control.add(entry, event)
            self.context.observer.floor_event(entry, event)

    def _check_audit_log(self, page: list[Entry]) -> None:
        for entry in page:
            if event := self._decode(entry, AuditEvent):
                self.checkpoints_kept = max(self.checkpoints_kept, event.checkpoints_kept.count)
                self.findings_journalled += event.HasField("finding")
            self.context.observer.floor_event(entry, event)

    def _check_ledger(self, entry: Entry) -> None:
        if event := self._decode(entry, LedgerEvent):
            name, postings, cause = event.WhichOneof("fact") or "", posted(event), event.cause
            log = self.logs.get(cause.log)
            self._note_wallet_activity(entry, cause.log if log else None)
            if log:
                chain = self.chains[cause.log]
                while chain.head.position < cause.position and self._check_next_page(cause.log):
                    log.settlement.pass_over(cause.position)
                log.settlement.settle(entry, event, name, postings)
                if found := self.context.ignored_bans.answered(
                    cause, entry.time_ms, self._activity
                ):
                    self.context.report(found)
            elif name in NEED_A_CAUSE and cause.log not in TABLE_LOGS:
                self._check_uncaused(entry, event, name)
            self.books.check(entry, event, name, postings)
            if name != "hand_settled":
                self._check_omissions(entry, event, name)
                self._reversals.check(entry, event, name)
                self._staff.check_ledger(entry, event, name, self._activity.committed)
                if name == "calendar_set":
                    self.periods.append(event.calendar_set)
                elif name == "floor_restored":
                    self._check_restore(entry, event.floor_restored.checkpoint)
        elif entry.kind == LOG_TAKEN:
            self._ledger_taken_at = entry.position
        self.context.observer.floor_event(entry, event)
        if self._wallet_books and self._wallet_books.position == entry.position:
            self.books.compare(*self._wallet_books)

    def _note_wallet_activity(self, entry: Entry, answered_log: str | None) -> None:
        self._pass_moments_before(entry.position)
        if self._activity.note(
            entry.position, self.books.projection.steady_ms(entry), answered_log
        ):
            self._staff.minute_began(self._activity.committed | {LEDGER_LOG: entry.position})

    def _check_restore(self, entry: Entry, number: int) -> None:
        """Checks that a signed checkpoint stands behind a `floor_restored` entry.

        Otherwise a wallet could invent a restore, after which cash may pass limits and bars. A real
        restore writes its entry before any wallet takes the ledger.
        """
        ends = [
            heads_of(restore).get(LEDGER_LOG, START).position
            for restore in self.context.voids.restores
            if restore.number == number
        ]
        if not any(self._ledger_taken_at <= end < entry.position for end in ends):
            actual = f"checkpoint {number} signs no restore before this entry"
            self.context.report(finding(Check.CHECKPOINT, entry, "a signed restore", actual))

    def _check_omissions(self, entry: Entry, event: LedgerEvent, name: str) -> None:
        if name in CASH_KINDS and name == entry.kind:
            self.cash.check(entry, event)
        elif name == "receipt_reversed":
            self.cash.note_reversal(entry, event)
        elif due := self.context.control.left_out(entry, event, name):
            self.context.report(finding(Check.CONTROL, entry, f"{due} in the control log", "none"))

    def _check_uncaused(self, entry: Entry, event: LedgerEvent, name: str) -> None:
        chips = accounts.chips(event.table_id, event.cashed_out.sitting)
        if name != "cashed_out" or chips not in self.books.projection.released:
            found = finding(Check.CITATION, entry, f"a table event behind {name}", "none")
            self.context.report(found)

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
            self.context.report(finding(Check.COLUMNS, entry, expected, f"kind {entry.kind}"))
        return event if name else None
