"""The bookkeeper: turns decisions into journal entries, and gives a retry its first answer."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from croupier.journal import Chain, Entry, Head
from croupier.ledger import accounts
from croupier.ledger.postings import Postings, posted, postings_of
from croupier.refusals import CallReason, Refused
from croupier.v1.control_pb2 import (
    BarLifted,
    ControlEvent,
    FloorReopened,
    FloorShut,
    PlayerBarred,
    TableFrozen,
    TableReleased,
)
from croupier.v1.ledger_pb2 import ClockReading, LedgerEvent
from croupier.wire import refusal_of, refused_by
from croupier_wallet.books import sessions
from croupier_wallet.books.evolve import evolve
from croupier_wallet.books.personal_data import PersonalDataChange
from croupier_wallet.books.state import Books
from croupier_wallet.books.timeline import TOLERANCE_MS

Decision = Callable[[Books, int], Sequence[LedgerEvent]]


class Command(NamedTuple):
    # "<caller>/<request id>", or empty if it is not to be remembered.
    request: str
    digest: bytes
    actor_id: str
    decide: Decision
    # Written with the command's entries, unless it is refused.
    personal_change: PersonalDataChange | None = None


class LedgerRecord(NamedTuple):
    entry: Entry
    event: LedgerEvent

    @classmethod
    def of(cls, entry: Entry) -> "LedgerRecord":
        return cls(entry, LedgerEvent.FromString(entry.body))


class PendingCommit:
    """What one commit holds."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.personal_changes: list[PersonalDataChange] = []
        # By request: those found in the ledger, and those decided in this batch.
        self.outcomes: dict[str, LedgerRecord] = {}
        self.moved_cents: Counter[str] = Counter()
        self.has_control = False


class LedgerWriter:
    def __init__(self, books: Books, ledger: Chain, control: Chain) -> None:
        self.books, self.ledger, self.control = books, ledger, control
        self.batch = PendingCommit()
        self.now_ms = books.floor.time_ms
        self.changes = 0

    def begin(self, now_ms: int, reading: ClockReading | None = None) -> PendingCommit:
        """Time goes back only with a reading of the clocks that says by how much."""
        self.batch = PendingCommit()
        if reading is None:
            self.now_ms = max(now_ms, self.now_ms)
        else:
            self.now_ms = now_ms
            is_step = abs(reading.step_ms) > TOLERANCE_MS
            self.record(
                LedgerEvent(clock_stepped=reading)
                if is_step
                else LedgerEvent(clock_started=reading)
            )
        return self.batch

    def execute(self, command: Command) -> LedgerRecord:
        """Its request and its players must have been looked up."""
        outcome = self.batch.outcomes.get(command.request)
        if outcome is None:
            outcome = self._decide(command)
        elif outcome.event.digest != command.digest:
            raise Refused(CallReason.REQUEST_CONFLICT)
        if outcome.entry.kind == "command_refused":
            raise refused_by(outcome.event.command_refused)
        return outcome

    def record(
        self, event: LedgerEvent, request: str = "", postings: Postings | None = None
    ) -> LedgerRecord:
        books, batch, now_ms = self.books, self.batch, self.now_ms
        fact = event.WhichOneof("fact") or ""
        if postings is None:
            postings = postings_of(event)
        self.changes += 1
        evolve(books, fact, event, postings, now_ms)
        books.floor.time_ms = now_ms
        stream, version, moved_cents, post = "", 0, 0, event.postings.add
        for account, cents in postings:
            post(account=account, amount_cents=cents)
            if cents > 0:
                moved_cents += cents
            if account.startswith(accounts.PLAYER):
                player = books.player(event.player_id)
                stream, version = account, player.statement_lines
                event.available_cents = player.available_cents
                event.receipt_number = books.floor.receipts.last
        if moved_cents:
            batch.moved_cents[fact] += moved_cents
        body = event.SerializeToString()
        entry = self.ledger.add(fact, now_ms, body, b"", request, stream, version)
        batch.entries.append(entry)
        if fact in _ANNOUNCED:
            self._announce(fact, event)
        outcome = LedgerRecord(entry, event)
        if request:
            batch.outcomes[request] = outcome
        return outcome

    def replay(self, entry: Entry, event: LedgerEvent) -> None:
        """Applies an entry that is in the ledger already."""
        evolve(self.books, entry.kind, event, posted(event), entry.time_ms)
        floor, cause = self.books.floor, event.cause
        self.now_ms = floor.time_ms = entry.time_ms
        if cause.position:
            floor.cursors[cause.log] = Head(cause.position, cause.hash)

    def _decide(self, command: Command) -> LedgerRecord:
        try:
            first, *rest = command.decide(self.books, self.now_ms)
        except Refused as refused:
            if not command.request:
                raise
            first, rest = LedgerEvent(command_refused=refusal_of(refused)), []
        else:
            if command.personal_change:
                self.batch.personal_changes.append(command.personal_change)
        first.actor_id, first.digest = command.actor_id, command.digest
        outcome = self.record(first, command.request)
        for event in rest:
            event.actor_id = command.actor_id
            self.record(event)
        return outcome

    def _announce(self, fact: str, event: LedgerEvent) -> None:
        if news := _control_event(fact, event):
            kind, body = news.WhichOneof("fact") or "", news.SerializeToString()
            self.batch.entries.append(self.control.add(kind, self.now_ms, body))
            self.batch.has_control = True


_ANNOUNCED = frozenset(
    {
        *sessions.FACTS,
        *("self_excluded", "time_limit_reached", "event_set_aside", "freeze_lifted"),
        *("bar_lifted", "bar_reinstated", "floor_restored", "floor_reopened"),
    }
)


def _control_event(fact: str, event: LedgerEvent) -> ControlEvent | None:
    """What the other services must hear of it."""
    if fact in sessions.FACTS:
        return sessions.control_event(fact, event)
    detail = getattr(event, fact)
    match fact:
        case "self_excluded" | "time_limit_reached" | "bar_reinstated":
            barred = PlayerBarred(
                player_id=event.player_id, until_ms=detail.until_ms, until_lifted=True
            )
            return ControlEvent(player_barred=barred)
        case "bar_lifted":
            return ControlEvent(bar_lifted=BarLifted(player_id=event.player_id))
        case "floor_restored":
            return ControlEvent(floor_shut=FloorShut())
        case "floor_reopened":
            return ControlEvent(floor_reopened=FloorReopened())
        case "event_set_aside" if detail.fault:
            frozen = TableFrozen(table_id=event.table_id, hand=detail.hand, cause=detail.fault)
            return ControlEvent(table_frozen=frozen)
        case "freeze_lifted":
            return ControlEvent(table_released=TableReleased(table_id=event.table_id))
    return None
