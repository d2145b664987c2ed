"""One table's events, each decided again by the rules that dealt it.

A hand's secret comes with its last event, so its events are held until then.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Self

from google.protobuf.message import DecodeError

from croupier.cards.shuffle import SECRET_BYTES
from croupier.games.deck import Deck
from croupier.games.events import UnknownEvent, UnknownVersion, seal_context
from croupier.games.table import play, showing
from croupier.games.table.replay import expected_event
from croupier.games.table.snapshot import dump_table, load_table
from croupier.games.table.state import Table
from croupier.games.versions import Versions
from croupier.journal.entry import Entry
from croupier.refusals import Refused
from croupier.runtime.errors import MissingKey
from croupier.runtime.security.seals import BrokenSeal
from croupier.tournament_ids import tournament_of
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED
from croupier_auditor.checks.commitments import Commitments
from croupier_auditor.checks.control import ControlHistory
from croupier_auditor.checks.findings import Check, Report, differences, finding, in_brief
from croupier_auditor.checks.ignored_bans import IgnoredBans
from croupier_auditor.checks.observer import HAND_ENDS, AuditObserver, Recorded, TableEntry
from croupier_auditor.checks.voids import Voids
from croupier_auditor.checks.without_secret import PLACES, SecretlessReplay

# What the rules may raise when they are given an event that no honest dealer writes.
RULE_ERRORS = (Refused, LookupError, ValueError, ArithmeticError, TypeError)

_ABOUT_PEOPLE = frozenset(("hand_started", "hand_voided", "buy_in_requested", "player_left"))

OpenSeal = Callable[[bytes, bytes], bytes]


@dataclass
class CheckContext:
    """What the checks of all tables share. Without `open_seal`, no sealed secret is known."""

    report: Report
    control: ControlHistory
    open_seal: OpenSeal | None
    observer: AuditObserver
    # Set only for an audit from the first hand to the last, which can find a reused secret.
    commitments: Commitments | None = None
    ignored_bans: IgnoredBans = field(default_factory=IgnoredBans)
    voids: Voids = field(default_factory=Voids)
    # Events of tables and tournaments that name staff, until the ledger has been read.
    staff_acts: list[Recorded] = field(default_factory=list)
    # Whether a hand named a version that this release lacks. Its table is unchecked from there.
    met_unknown_version: bool = False
    hands: int = 0
    blind_hands: int = 0


@dataclass
class SavedTable:
    """A `TableCheck` at rest: the table between two hands, and the events of any hand in play."""

    snapshot: bytes
    held: list[Entry]
    lost: bool
    is_too_new: bool
    unchecked: Entry | None


class TableCheck:
    def __init__(self, table: Table, context: CheckContext) -> None:
        self.table, self._context = table, context
        self.in_tournament = bool(tournament_of(table.id))
        self._held: list[TableEntry] = []
        # After a finding the rest of its hand is bound to differ too, and goes unreported.
        self._in_doubt = False
        # After an event that cannot be applied, the table's state is unknown for good.
        self._lost = self._is_too_new = False
        # The latest event that went unchecked for that reason.
        self._unchecked: Entry | None = None

    @classmethod
    def load(cls, saved: SavedTable, context: CheckContext) -> Self:
        check = cls(load_table(saved.snapshot), context)
        check._held, check._unchecked = list(map(TableEntry.of, saved.held)), saved.unchecked
        check._lost, check._is_too_new = saved.lost, saved.is_too_new
        return check

    @property
    def is_closed_and_sound(self) -> bool:
        is_at_rest = self.table.hand is None and not self._held
        is_sound = not (self._lost or self._is_too_new or self._unchecked)
        return self.table.status == TABLE_STATUS_CLOSED and is_at_rest and is_sound

    def save(self) -> SavedTable:
        # Only a fault leaves the table in the middle of a hand, since a hand is applied at its end.
        lost = self._lost or self.table.hand is not None
        snapshot, held = dump_table(replace(self.table, hand=None)), [e.entry for e in self._held]
        return SavedTable(snapshot, held, lost, self._is_too_new, self._unchecked)

    def add(self, recorded: TableEntry) -> None:
        name = recorded.name
        if name == "hand_started":
            self.finish()
            commitment = recorded.fact.event.hand_started.commitment
            if commitment and (commitments := self._context.commitments):
                commitments.add(commitment)
        elif not self._held:
            self._replay([recorded], PLACES)
            return
        self._held.append(recorded)
        if name in HAND_ENDS:
            self._end_hand()

    def finish(self) -> None:
        """Checks a hand that is still in play."""
        if self._held:
            held, self._held = self._held, []
            self._replay(held, None)

    def report_unchecked(self) -> None:
        """Reports the last event that went unchecked after one that could not be applied.

        Otherwise acknowledging the first fault would cover all that the table does later.
        """
        if self._unchecked and not self._is_too_new:
            actual = "none up to this one, since an earlier event cannot be applied"
            expected = "events that can be checked"
            self._context.report(finding(Check.RULES, self._unchecked, expected, actual))

    def resume(self, checked: Iterable[Entry]) -> None:
        """Goes through entries that an earlier run checked, up to the hand that it still held."""
        try:
            for entry in checked:
                recorded = TableEntry.of(entry)
                self._held.append(recorded)
                if self._held[0].name != "hand_started" or recorded.name in HAND_ENDS:
                    for held in self._held:
                        self.table.evolve(held.fact)
                    self._held = []
        except (*RULE_ERRORS, DecodeError, UnknownEvent):
            self._lost = True

    def _end_hand(self) -> None:
        held, self._held = self._held, []
        secret = self._secret(held[-1])
        self._replay(held, Deck(secret) if secret else None)
        self._context.hands += 1
        # A keyed hand has no hidden card, so it is checked in full without its secret.
        self._context.blind_hands += not secret and self.table.settings.cards != CARD_SOURCE_KEYED
        # The observer is not told of a hand whose numbers overflow the index's columns. Storing it
        # would fail, and its finding would be lost in the same transaction.
        fits = max(self.table.hand_number, self.table.version) < 2**63
        if fits and not self._lost and self.table.hand is None:
            self._context.observer.hand_ended(self.table, held, secret)

    def _secret(self, end: TableEntry) -> bytes:
        event, private = end.fact
        if self._context.open_seal is None:
            secret = event.showdown.secret or event.hand_voided.secret
            if not play.reveals_secret(self.table) or len(secret) == SECRET_BYTES:
                return secret
            fault = f"one of {len(secret)} bytes"
        else:
            sealed = private.sealed_secret if private else b""
            try:
                return self._context.open_seal(sealed, seal_context(event.table_id, event.hand))
            except (BrokenSeal, MissingKey) as error:
                fault = str(error) if sealed else "none"
        self._context.report(
            finding(Check.SECRET, end.entry, "the hand's secret", fault, event.hand)
        )
        return b""

    def _replay(self, events: list[TableEntry], deck: Deck | None) -> None:
        table, secretless = self.table, SecretlessReplay()
        self._in_doubt = False
        if self._lost:
            self._unchecked = events[-1].entry
            return
        if events[0].name == "hand_started" and not self._knows_versions(events[0]):
            self._lost = self._is_too_new = self._context.met_unknown_version = True
            return
        for recorded in events:
            fact, name = recorded.fact, recorded.name
            try:
                due = (
                    expected_event(table, fact, deck)
                    if deck
                    else secretless.expected_event(table, fact)
                )
            except RULE_ERRORS as error:
                self._fault(Check.RULES, recorded, f"a refusal: {error}", in_brief(fact.event))
            else:
                if due is None or due.SerializeToString() != recorded.entry.body:
                    self._compare(recorded, due)
            if name in _ABOUT_PEOPLE:
                self._check_people(recorded, events[-1])
            elif name == "hand_shown":
                self._check_shown(recorded)
            try:
                table.evolve(fact, name)
            except RULE_ERRORS:
                self._fault(Check.RULES, recorded, "a possible event", in_brief(fact.event))
                self._lost = True
                return

    def _knows_versions(self, start: TableEntry) -> bool:
        try:
            Versions.named_by(start.fact.event, self.table.game)
        except UnknownVersion as unknown:
            self._fault(Check.VERSION, start, "a hand that this release can replay", str(unknown))
            return False
        return True

    def _compare(self, recorded: TableEntry, due: TableEvent | None) -> None:
        event = recorded.fact.event
        if due is None:
            self._fault(Check.RULES, recorded, "no event", in_brief(event))
        elif due.hand_started.commitment not in (b"", event.hand_started.commitment):
            self._fault(Check.SECRET, recorded, *differences(due, event))
        # Protobuf is not canonical, so other bytes may yet be the same event.
        elif due != event:
            self._fault(Check.RULES, recorded, *differences(due, event))

    def _check_shown(self, recorded: TableEntry) -> None:
        """Checks cards that were shown by choice, by the secret that their entry holds."""
        (event, private), hand = recorded.fact, self.table.finished
        if self._context.open_seal is None or hand is None:
            return
        try:
            context = seal_context(event.table_id, hand.number)
            secret = self._context.open_seal(private.sealed_secret if private else b"", context)
            due = showing.cards_of(hand, event.sitting, secret)
        except (BrokenSeal, MissingKey, *RULE_ERRORS) as error:
            self._fault(Check.SECRET, recorded, f"the secret of hand {hand.number}", str(error))
        else:
            if due != event.hand_shown.cards:
                actual = f"cards {event.hand_shown.cards.hex()}"
                self._fault(Check.RULES, recorded, f"the cards dealt in hand {hand.number}", actual)

    def _check_people(self, recorded: TableEntry, last: TableEntry) -> None:
        event, private = recorded.fact
        if recorded.name == "hand_started":
            if (dealt_by := private.croupier_id if private else "") != self.table.croupier_id:
                expected = f"a hand dealt by {self.table.croupier_id or 'no croupier'}"
                self._fault(Check.RULES, recorded, expected, f"one by {dealt_by or 'none'}")
            bans = self._context.control.bans_on(self.table, event)
            if objection := self._context.control.objection(event, bans):
                self._fault(Check.CONTROL, recorded, "no such hand", objection)
            # The wallet settles no tournament's hand, so nothing shows how late a ban was read.
            elif bans and last.name == "showdown" and not self.table.settings.tournament_id:
                self._context.ignored_bans.add(recorded, last.entry, bans)
        elif recorded.name == "hand_voided":
            if texts := self._context.voids.objection(recorded):
                self._fault(Check.RULES, recorded, *texts)
        elif recorded.name in ("buy_in_requested", "player_left"):
            sitting, named = self.table.sittings.get(event.sitting), private and private.player_id
            if sitting and sitting.player_id != named:
                self._fault(Check.RULES, recorded, f"player {sitting.player_id}", f"player {named}")

    def _fault(self, check: Check, recorded: TableEntry, expected: str, actual: str) -> None:
        if not self._in_doubt:
            hand = recorded.fact.event.hand
            self._context.report(finding(check, recorded.entry, expected, actual, hand))
        self._in_doubt = True
