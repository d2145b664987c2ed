"""Turns the events that the checks read into the index's rows."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import permutations

from google.protobuf.message import Message

from croupier.games.registry import GAMES
from croupier.games.table.snapshot import dump_table
from croupier.games.table.state import Table
from croupier.jackpots.pools import PLAYED_FACTS
from croupier.journal import LEDGER_LOG, LOG_TAKEN, Entry
from croupier.ledger import accounts
from croupier.ledger.postings import posted
from croupier.ledger.receipts import CASH_KINDS
from croupier.narration.physical import dealing
from croupier.roles import OWNER
from croupier.tournament_ids import tournament_of
from croupier.tournaments.state import Tournament
from croupier.v1.audit_log_pb2 import AuditEvent
from croupier.v1.collusion_pb2 import RULING_CONFIRMED
from croupier.v1.events_pb2 import VOID_CAUSE_NO_BETS, TableEvent, TablePrivate
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.findings import finding_id
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.checks.observer import AuditObserver, TableEntry, TournamentEntry
from croupier_auditor.checks.table import RULE_ERRORS
from croupier_auditor.games.registry import game_name, reporting_for
from croupier_auditor.index.batch import (
    BOOKS,
    FLOOR,
    LINES,
    PROJECTION_JSON,
    RETURNS,
    TABLES,
    TOURNAMENTS,
    IndexBatch,
    NoteRow,
    PlayerSums,
    SnapshotRow,
)
from croupier_auditor.index.cage import add_cage_entry, cash_row
from croupier_auditor.index.columns import storable
from croupier_auditor.index.dealing import (
    CARDS_SEEN,
    DEALING,
    dealing_figures,
    packed_counts,
    return_figures,
)
from croupier_auditor.index.event_text import detail_of
from croupier_auditor.index.hands import hand_row
from croupier_auditor.index.jackpots import JackpotIndexer
from croupier_auditor.index.levels import Levels
from croupier_auditor.index.places import place_of
from croupier_auditor.index.players import ledger_sums, player_sums
from croupier_auditor.index.significant import AT_A_TABLE, is_significant, ledger_detail, subject_of
from croupier_auditor.index.tournaments import tournament_figures, tournament_note

# A dishonest id is cut to this, since Postgres refuses a long key.
_MOST_ID_CHARS = 100
HANDS_PER_SNAPSHOT = 20
_LEDGER_ENTRIES_PER_SNAPSHOT = 5_000

_UPKEEP = ("backup_taken", "backup_key_set", "keys_rotated")
# These change what a showdown gave the house: a rejected win comes back to it, and a progressive
# bet's contribution leaves it.
_AFTER_A_SHOWDOWN = ("win_rejected", *PLAYED_FACTS)
_GAME_BY_HOUSE_ACCOUNT = {game.house_account: name for name, game in GAMES.items()}


class Indexer(AuditObserver):
    def __init__(self, projection: LedgerProjection, batch: IndexBatch) -> None:
        self.batch = batch
        self.audit_began(projection)

    def audit_began(self, projection: LedgerProjection) -> None:
        self._projection = projection
        self._levels = Levels(projection.balances.items())
        self._jackpots = JackpotIndexer(projection)

    def hand_ended(self, table: Table, hand: Sequence[TableEntry], secret: bytes) -> None:
        batch, end = self.batch, hand[-1].fact.event
        if table.hand_number % HANDS_PER_SNAPSHOT == 0:
            mark, place = (
                (table.version, table.hand_number, table.time_ms),
                place_of(hand[-1].entry),
            )
            batch.snapshots.append(SnapshotRow(table.id, *mark, dump_table(table), place))
        if end.hand_voided.cause == VOID_CAUSE_NO_BETS:
            return
        row = hand_row(table, hand)
        batch.hands.append(row)
        tournament = tournament_of(table.id)
        sheet, subject = (TOURNAMENTS, tournament) if tournament else (TABLES, _subject(table))
        batch.tally(end.time_ms, sheet, subject, voids=row.voided, hands=not row.voided)
        if hand[0].fact.event.hand_started.settings.cards:
            self._tally_dealing(table, hand)
        if row.voided:
            return
        # A showdown that makes no sense, or is of an unknown game, has a finding already.
        with suppress(*RULE_ERRORS):
            if not tournament:
                self._tally_showdown(table, end)
            for player_id, sums in player_sums(table, hand):
                self._tally_player(end.time_ms, player_id, sums)

    def table_event(self, table: Table, recorded: TableEntry) -> None:
        entry, (event, private), name = recorded.entry, recorded.fact, recorded.name
        private = private or TablePrivate()
        # A tournament's chips are no drop, and its own events tell of what it orders at its tables.
        if tournament_of(table.id) and name != "hand_voided":
            return
        if name == "chips_bought":
            drop_cents = event.chips_bought.amount_cents
            self.batch.tally(entry.time_ms, TABLES, _subject(table), drop=drop_cents)
        elif event.hand_voided.cause == VOID_CAUSE_NO_BETS:
            return
        elif name in AT_A_TABLE or private.staff_id:
            about = f"hand: {event.hand}" if name == "hand_voided" else ""
            about += f"sitting: {event.sitting}" if event.sitting else ""
            fact = getattr(event, name)
            if line := dealing(event):
                fact, about = None, f"hand: {event.hand}, {line}" if event.hand else line
            detail = detail_of(fact, private.reason, private.approver_id, about)
            sitting = table.sittings.get(event.sitting)
            player_id = sitting.player_id if sitting else private.player_id
            staff_id = private.staff_id or private.croupier_id
            self._note(entry, name, entry.stream, staff_id, detail, player_id=player_id)

    def tournament_event(self, tournament: Tournament, recorded: TournamentEntry) -> None:
        event, order = recorded.fact.event, recorded.fact.private or TablePrivate()
        if note := tournament_note(event, order):
            kind, detail = note
            staff_id, player_id = order.staff_id, order.player_id
            self._note(recorded.entry, kind, tournament.id, staff_id, detail, player_id=player_id)

    def floor_event(self, entry: Entry, event: Message | None) -> None:
        if isinstance(event, LedgerEvent):
            self._ledger_event(entry, event)
        elif isinstance(event, AuditEvent):
            self._audit_event(entry, event)
        elif entry.kind == LOG_TAKEN:
            self._note(entry, entry.kind, entry.log, "", "a service started, or took over")
        if entry.log == LEDGER_LOG and entry.position % _LEDGER_ENTRIES_PER_SNAPSHOT == 0:
            state = PROJECTION_JSON.dump_json(self._projection)
            row = SnapshotRow(BOOKS, entry.position, 0, entry.time_ms, state, place_of(entry))
            self.batch.snapshots.append(row)

    def _tally_showdown(self, table: Table, end: TableEvent) -> None:
        """Raises `UnknownGame` before it tallies anything: the ledger posts no such showdown."""
        showdown, tally = end.showdown, self.batch.tally
        reporting = reporting_for(game := showdown.WhichOneof("game"))
        tally(end.time_ms, TABLES, _subject(table), house=showdown.house_cents)
        for pay_table, figures in reporting.returns(table.settings, showdown):
            tally(end.time_ms, RETURNS, pay_table, **figures)
        if category := reporting.category_dealt(showdown):
            tally(end.time_ms, LINES, f"{game}/{category}", dealt=1)

    def _tally_dealing(self, table: Table, hand: Sequence[TableEntry]) -> None:
        end, began = hand[-1].fact.event, hand[0].fact.private or TablePrivate()
        subject = f"{table.id}/{storable(began.croupier_id)[:_MOST_ID_CHARS]}"
        tally = partial(self.batch.tally, end.time_ms)
        tally(DEALING, subject, **dealing_figures(hand))
        # This passes over a void too, whose empty showdown is of no game.
        with suppress(*RULE_ERRORS):
            tally(CARDS_SEEN, subject, counts=packed_counts(end.showdown))
            tally(DEALING, subject, **return_figures(table.settings, end.showdown))

    def _tally_player(self, time_ms: int, player_id: str, sums: PlayerSums) -> None:
        self.batch.tally_player(time_ms, storable(player_id)[:_MOST_ID_CHARS], sums)

    def _ledger_event(self, entry: Entry, event: LedgerEvent) -> None:
        name = event.WhichOneof("fact") or ""
        fact = getattr(event, name)
        self._tally_postings(entry, event, name)
        self._jackpots.add(self.batch, entry, event, name)
        # The cage's entries are those that no table caused.
        if not event.HasField("cause"):
            add_cage_entry(self.batch, entry, event, name)
        if tournament := storable(event.tournament_id):
            figures = tournament_figures(event, name)
            self.batch.tally(entry.time_ms, TOURNAMENTS, tournament[:_MOST_ID_CHARS], **figures)
        if name in CASH_KINDS:
            self._cash(entry, event, name)
        elif name in ("hand_settled", "freeze_lifted", "jackpot_won"):
            for win in fact.held_wins:
                self._note(entry, "win_held", win.player_id, "", "", win.amount_cents)
        if is_significant(event, name):
            subject, detail = subject_of(event, name), ledger_detail(event, name)
            self._note(entry, name, subject, event.actor_id, detail, player_id=event.player_id)

    def _cash(self, entry: Entry, event: LedgerEvent, name: str) -> None:
        self.batch.cash.append(row := cash_row(entry, event, name, self._projection))
        if row.flagged:
            dated = entry._replace(time_ms=row.time_ms)
            self._note(dated, name, row.player_id, row.staff_id, "", row.amount_cents)

    def _tally_postings(self, entry: Entry, event: LedgerEvent, name: str) -> None:
        tally, postings = partial(self.batch.tally, entry.time_ms), posted(event)
        self._levels.post(postings)
        self.batch.note_levels(entry, self._levels.cents)
        for account, cents in postings:
            # What the house made good, or kept, at a table's release, a restore or a reversal.
            if account == accounts.ERRORS:
                tally(FLOOR, "", adjustments=-cents)
            elif name in _AFTER_A_SHOWDOWN and (game := _GAME_BY_HOUSE_ACCOUNT.get(account)):
                tally(TABLES, f"{event.table_id}/{game}", house=cents)
        for player_id, sums in ledger_sums(event, name, postings):
            self._tally_player(entry.time_ms, player_id, sums)

    def _audit_event(self, entry: Entry, event: AuditEvent) -> None:
        if event.HasField("finding"):
            found = event.finding
            detail = detail_of(found, about=f"id: {finding_id(found)}")
            self._note(entry, "finding", found.table_id or found.log, "", detail)
        elif event.HasField("cards_revealed"):
            reveal = event.cards_revealed
            detail = detail_of(None, reveal.reason, about=f"hand: {reveal.hand or 'all'}")
            self._note(entry, "cards_revealed", reveal.table_id, reveal.staff_id, detail)
        elif event.HasField("findings_acknowledged"):
            done = event.findings_acknowledged.acknowledgement
            for found in done.findings:
                detail = detail_of(None, done.reason, done.approver_id, f"id: {finding_id(found)}")
                subject = found.table_id or found.log
                self._note(entry, "finding_acknowledged", subject, done.staff_id, detail)
        elif event.HasField("collusion_verdict"):
            verdict = event.collusion_verdict
            ruling = "confirmed" if verdict.ruling == RULING_CONFIRMED else "cleared"
            for one, other in permutations(verdict.players[:2], 2):
                detail = detail_of(None, verdict.reason, about=f"{ruling}, with: {other}")
                self._note(entry, "collusion_verdict", one, verdict.staff_id, detail, player_id=one)
        elif event.HasField("entries_set_aside"):
            act = event.entries_set_aside
            for found in act.forgeries:
                about = f"entry {found.position}: {found.actual}, act: {act.id}"
                detail = detail_of(None, act.reason, act.approver_id, about)
                self._note(entry, "entries_set_aside", found.log, act.staff_id, detail)
        elif event.HasField("export_fetched"):
            since = event.export_fetched.since
            detail = f"since: {since}" if since else "the whole journal"
            self._note(entry, "export_fetched", "", event.export_fetched.staff_id, detail)
        elif (name := event.WhichOneof("fact")) in _UPKEEP:
            self._note(entry, name, "", OWNER, detail_of(getattr(event, name)))
        elif event.checkpoints_kept.HasField("restore"):
            self._note(entry, "restore", "", "", detail_of(event.checkpoints_kept.restore))

    def _note(
        self,
        entry: Entry,
        kind: str,
        subject: str,
        staff: str,
        detail: str,
        cents: int | None = None,
        player_id: str = "",
    ) -> None:
        subject, staff, detail, player_id = map(storable, (subject, staff, detail, player_id))
        about = kind, subject, staff, detail, cents, player_id, detail.casefold()
        self.batch.notes.append(NoteRow(entry.time_ms, entry.log, entry.position, *about))


def _subject(table: Table) -> str:
    return f"{table.id}/{game_name(table)}"
