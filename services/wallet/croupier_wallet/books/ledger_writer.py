"""Turns decisions into journal entries, and gives a retry its first answer."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from croupier.jackpots.pools import TERMS_FACTS
from croupier.journal.entry import Chain, Entry, Head
from croupier.ledger import accounts
from croupier.ledger.postings import Postings, posted, postings_of
from croupier.refusal_message import refusal_of, refused_by
from croupier.refusals import CallReason, Refused
from croupier.v1.ledger_pb2 import ClockReading, LedgerEvent
from croupier_wallet.books import drawer_state, jackpots, waiting_lists
from croupier_wallet.books.control_events import ANNOUNCED_FACTS, control_event, departing_player
from croupier_wallet.books.evolve import evolve
from croupier_wallet.books.personal_data import (
    NewPerson,
    NewSecret,
    PersonalDataChange,
    secret_digest,
)
from croupier_wallet.books.state import Books
from croupier_wallet.books.timeline import TOLERANCE_MS

Decision = Callable[[Books, int], Sequence[LedgerEvent]]


class Command(NamedTuple):
    """A decision to run, with what is needed to recognise a retry of it."""

    # "<caller>/<request id>", or empty if it is not to be remembered.
    request: str
    digest: bytes
    actor_id: str
    decide: Decision
    # Written with the command's entries, unless it is refused.
    personal_change: PersonalDataChange | None = None


class LedgerRecord(NamedTuple):
    """A ledger entry with its decoded event."""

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
    """Applies events to the books, and collects their entries for the next commit."""

    def __init__(self, books: Books, ledger: Chain, control: Chain) -> None:
        self.books, self.ledger, self.control = books, ledger, control
        self.batch = PendingCommit()
        self.now_ms = books.floor.time_ms
        self.changes = 0

    def begin(self, now_ms: int, reading: ClockReading | None = None) -> PendingCommit:
        """Starts a new batch, and records the clock reading if there is one.

        The batch's time is never before the last batch's, unless a reading says how far it went
        back.
        """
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
        """Decides and records a command, or returns its first answer if it is a retry.

        Its request and its players must have been looked up. A recorded refusal is raised.
        """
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
        """Applies an event to the books, and adds it and any control event to the batch."""
        books, batch, now_ms = self.books, self.batch, self.now_ms
        fact = event.WhichOneof("fact") or ""
        if postings is None:
            postings = postings_of(event)
        self.changes += 1
        if event.drawer:
            event.drawer_previous = drawer_state.last_position(books, event)
        evolve(books, fact, event, postings, self.ledger.position + 1, now_ms)
        books.floor.time_ms = now_ms
        stream, version, moved_cents, post = "", 0, 0, event.postings.add
        for account, cents in postings:
            posting = post()
            posting.account, posting.amount_cents = account, cents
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
        if fact in ANNOUNCED_FACTS:
            self._announce(fact, event)
        outcome = LedgerRecord(entry, event)
        if request:
            batch.outcomes[request] = outcome
        return outcome

    def replay(self, entry: Entry, event: LedgerEvent) -> None:
        """Applies an entry that is in the ledger already."""
        evolve(self.books, entry.kind, event, posted(event), entry.position, entry.time_ms)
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
            if change := command.personal_change:
                self.batch.personal_changes.append(change)
                if isinstance(change, NewPerson | NewSecret):
                    first.secret_digest = secret_digest(change.id, change.secret_hash)
        first.actor_id, first.digest = command.actor_id, command.digest
        outcome = self.record(first, command.request)
        for event in rest:
            event.actor_id = command.actor_id
            self.record(event)
        return outcome

    def _announce(self, fact: str, event: LedgerEvent) -> None:
        floor = self.books.floor
        is_terms = fact in TERMS_FACTS
        if (
            announcement := jackpots.announcement(floor, event)
            if is_terms
            else control_event(fact, event)
        ):
            kind, body = announcement.WhichOneof("fact") or "", announcement.SerializeToString()
            self.batch.entries.append(self.control.add(kind, self.now_ms, body))
            self.batch.has_control = True
            if floor.waiting and (player_id := departing_player(announcement)):
                for left in waiting_lists.leave_all(floor, player_id):
                    self.record(left)
