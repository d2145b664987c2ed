"""All that an audit knows at one moment, so that a later one can go on with no earlier entry.

A live audit stores only its cursor, and looks up the rest in the database. This is whole, so that
it can be signed and trusted in place of the history behind it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from google.protobuf.message import Message

from croupier.games.table.state import Table
from croupier.journal.entry import CONTROL_LOG, Entry
from croupier.v1.audit_log_pb2 import Finding
from croupier.v1.calendar_pb2 import CalendarPeriod
from croupier_auditor.checks.audit import Audit, AuditCursor, PriorState
from croupier_auditor.checks.books import Statement
from croupier_auditor.checks.cash import CashDay
from croupier_auditor.checks.control import Bans
from croupier_auditor.checks.observer import TableEntry
from croupier_auditor.checks.table import SavedTable

Place = tuple[str, int]


@dataclass
class UnreadBans:
    """A hand that began with bans unread, and that the wallet has yet to settle."""

    showdown: Place
    start: Entry
    # The control position of the first ban on a player, table or floor, and `Bans.how`.
    bans: list[tuple[int, str]]


@dataclass
class SavedAudit:
    cursor: AuditCursor = field(default_factory=AuditCursor)
    # The entries that the cursor names.
    open_entries: list[Entry] = field(default_factory=list)
    # The control log's bans, and the audit log's findings and acknowledgements.
    records: list[Entry] = field(default_factory=list)
    # By log, and then by table.
    tables: dict[str, dict[str, SavedTable | None]] = field(default_factory=dict)
    # By log, and then by tournament.
    tournaments: dict[str, dict[str, bytes | None]] = field(default_factory=dict)
    statements: dict[str, Statement] = field(default_factory=dict)
    cash_days: list[tuple[tuple[str, str], CashDay]] = field(default_factory=list)
    unread_bans: list[UnreadBans] = field(default_factory=list)
    hands: int = 0
    blind_hands: int = 0
    checkpoints_kept: int = 0
    findings_journalled: int = 0
    # Encoded `CalendarPeriod`s, `Finding`s, and the `Checkpoint`s of the restores so far.
    periods: list[bytes] = field(default_factory=list)
    released_freezes: list[bytes] = field(default_factory=list)
    restores: list[bytes] = field(default_factory=list)


class EarlierEntries(Protocol):
    """The history behind a saved audit."""

    def entries_at(self, places: Sequence[Place]) -> list[Entry]: ...

    def stream(self, name: str) -> list[Entry]: ...


class SavedPriorState(PriorState):
    """Answers from a saved audit.

    `archived` has the rest: a receipt that is reversed late, or a tournament's closed table that
    records a step of the clock.
    """

    def __init__(self, saved: SavedAudit, archived: EarlierEntries) -> None:
        self._saved, self._archived = saved, archived
        self._open = {(entry.log, entry.position): entry for entry in saved.open_entries}

    def table_before(self, entry: Entry) -> tuple[Table | None, list[Entry]]:
        return None, self._archived.stream(entry.stream) if entry.version > 1 else []

    def entries_at(self, places: Sequence[Place]) -> list[Entry]:
        head = self._saved.cursor.head
        others = [at for at in places if at not in self._open and at[1] <= head(at[0]).position]
        known = [self._open[place] for place in places if place in self._open]
        return sorted(known + (self._archived.entries_at(others) if others else []))

    def binding_control(self, last_position: int) -> list[Entry]:
        return [entry for entry in self._saved.records if entry.log == CONTROL_LOG]


def save_audit(audit: Audit, records: list[Entry]) -> SavedAudit:
    """Saves an audit of all logs, after a run that was not its last."""
    context = audit.context
    waiting = [entry for log in audit.logs.values() for entry in log.settlement.open_entries()]
    return SavedAudit(
        cursor=audit.cursor(),
        open_entries=waiting + [act.entry for act in context.staff_acts],
        records=records,
        tables={name: log.save() for name, log in audit.logs.items()},
        tournaments={name: log.tournaments.save() for name, log in audit.logs.items()},
        statements=audit.books.statements,
        cash_days=list(audit.cash.days.items()),
        unread_bans=[
            UnreadBans(place, start.entry, [(each.in_order[0].position, each.how) for each in bans])
            for place, (start, bans) in context.ignored_bans.unsettled.items()
        ],
        hands=context.hands,
        blind_hands=context.blind_hands,
        checkpoints_kept=audit.checkpoints_kept,
        findings_journalled=audit.findings_journalled,
        periods=encoded(audit.periods),
        released_freezes=encoded(list(audit.books.released_freezes)),
    )


def load_audit(audit: Audit, saved: SavedAudit) -> None:
    """Completes an audit that was made from `saved.cursor` and a `SavedPriorState`.

    Its counts of hands start from 0, since several audits may share the table logs.
    """
    for name, log in audit.logs.items():
        log.load(saved.tables.get(name, {}))
        log.tournaments.load(saved.tournaments.get(name, {}))
    audit.books.statements.update(saved.statements)
    audit.books.released_freezes.extend(map(Finding.FromString, saved.released_freezes))
    audit.cash.days.update(saved.cash_days)
    audit.periods.extend(map(CalendarPeriod.FromString, saved.periods))
    audit.checkpoints_kept = saved.checkpoints_kept
    audit.findings_journalled = saved.findings_journalled
    in_order = audit.context.control.by_first_position()
    for hand in saved.unread_bans:
        bans = [Bans(in_order[first], how) for first, how in hand.bans]
        audit.context.ignored_bans.unsettled[hand.showdown] = TableEntry.of(hand.start), bans


def encoded(messages: Sequence[Message]) -> list[bytes]:
    return [message.SerializeToString() for message in messages]
