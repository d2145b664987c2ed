"""Settling a page of each table log, each in its own order.

A player may leave one table and at once buy in at another, whose log is a different one. So a
buy-in that would be declined waits until the logs of that player's other tables have been read.
Likewise, a move waits for the log of the table that it goes to, which may have only just opened.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import filterfalse

from croupier.games.events import UnknownEvent
from croupier.journal.entry import LOG_TAKEN, REFUSAL, Entry, JournalError, Page, table_log
from croupier.ledger import accounts
from croupier.tournament_ids import own_stream, tournament_of
from croupier.tournaments.events import KINDS as TOURNAMENT_KINDS
from croupier.tournaments.events import PURSE
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier.v1.ledger_pb2 import LedgerEvent, TermsNoted
from croupier.v1.tournament_pb2 import TournamentEvent
from croupier_wallet.books import jackpots, settlement, tournaments, waiting_lists
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.state import table_keys

# The kinds of entry that move no money. All others are read, so a new kind cannot pass unseen.
SKIPPED_KINDS = (
    *("hand", "deal", "bet", "withdraw", "void", "seat", REFUSAL, LOG_TAKEN),
    *sorted({*TOURNAMENT_KINDS.values()} - {PURSE}),
)
DECLINED = ("buy_in_declined", "purchase_declined")


def buy_in_key(log: str, position: int) -> str:
    return f"{log}/{position}"


def records_in(pages: Mapping[str, Page]) -> Iterator[str]:
    """The records that must be read before the pages are settled."""
    for page in pages.values():
        yield from table_keys(*filterfalse(tournament_of, {each.stream for each in page.entries}))
        for entry in page.entries:
            if entry.kind in ("chips", PURSE):
                yield accounts.player(_player_id(entry))
            if entry.kind == "chips" and not tournament_of(entry.stream):
                yield from table_keys(waiting_lists.destination(TableEvent.FromString(entry.body)))


class SettlementMerge:
    def __init__(self, ledger_writer: LedgerWriter, pages: Mapping[str, Page]) -> None:
        self._ledger_writer, self._books = ledger_writer, ledger_writer.books
        self._pages = pages
        self._unread = {log: deque(page.entries) for log, page in pages.items()}

    def settle(self) -> bool:
        """Settles all that it can, and returns whether it reached the end of every log."""
        at_ends = all(page.caught_up for page in self._pages.values())
        while True:
            if any(self._advance(log) for log in self._unread):
                continue
            waiting = [unread[0] for unread in self._unread.values() if unread]
            if not waiting:
                return at_ends
            if not self._all_read_or_waiting():
                return False
            # The entries that are left all wait for each other, so answer the oldest.
            first = min(waiting, key=lambda entry: entry.time_ms)
            self._settle(first, may_wait=False)
            self._unread[first.log].popleft()

    def _advance(self, log: str) -> bool:
        unread, moved = self._unread[log], False
        while unread and self._settle(unread[0], may_wait=True):
            unread.popleft()
            moved = True
        if not unread:
            self._books.floor.cursors[log] = self._pages[log].cursor
        return moved

    def _all_read_or_waiting(self) -> bool:
        return all(page.caught_up or self._unread[log] for log, page in self._pages.items())

    def _settle(self, entry: Entry, *, may_wait: bool) -> bool:
        """Settles one entry. Returns False if it must wait for another log."""
        if tournament_id := tournament_of(entry.stream):
            return self._settle_tournament(tournament_id, entry, may_wait=may_wait)
        books, table_id = self._books, entry.stream
        event, request, postings = TableEvent.FromString(entry.body), "", None
        answer: LedgerEvent | None
        match fact := event.WhichOneof("fact"):
            case "showdown":
                answer, postings = settlement.settle_hand(books, table_id, event)
            case "buy_in_requested":
                player_id, now_ms = _player_id(entry), self._ledger_writer.now_ms
                answer = settlement.answer_buy_in(books, table_id, event, player_id, now_ms)
                if may_wait and self._may_yet_be_granted(answer, entry.log):
                    return False
                request = buy_in_key(entry.log, entry.position)
            case "player_left":
                if may_wait and self._may_yet_move(event, entry.log):
                    return False
                answer = settlement.cash_out(books, table_id, event, _player_id(entry))
            case "table_opened" | "settings_changed":
                answer = LedgerEvent(terms_noted=TermsNoted(settings=getattr(event, fact).settings))
            case None:
                where = f"{entry.log} {entry.position}, of the kind {entry.kind!r}"
                raise JournalError(f"{UnknownEvent(event)} ({where})")
            case _:
                answer = None
        if answer is not None:
            answer.table_id, cause = table_id, answer.cause
            cause.log, cause.position, cause.hash = entry.log, entry.position, entry.hash
            self._ledger_writer.record(answer, request, postings)
            if answer.hand_settled.HasField("jackpot"):
                self._ledger_writer.record(jackpots.after_hand(books, answer))
        if entry.kind == "chips":
            self._update_lists(entry, event, answer or LedgerEvent())
        books.floor.cursors[entry.log] = entry.head
        return True

    def _settle_tournament(self, tournament_id: str, entry: Entry, *, may_wait: bool) -> bool:
        """The same for a tournament's event, or one at its tables, where no money moves."""
        books, player_id = self._books, _player_id(entry) if entry.private else ""
        if entry.kind == PURSE:
            event = TournamentEvent.FromString(entry.body)
            event.tournament_id = tournament_id
            answer = tournaments.answer(books, event, player_id, self._ledger_writer.now_ms)
            if may_wait and self._may_yet_be_granted(answer, entry.log):
                return False
            is_asked = event.HasField("purchase_requested")
            cause = answer.cause
            cause.log, cause.position, cause.hash = entry.log, entry.position, entry.hash
            self._ledger_writer.record(
                answer, buy_in_key(entry.log, entry.position) if is_asked else ""
            )
        elif entry.kind == "chips":
            at_table = TableEvent.FromString(entry.body)
            if noted := tournaments.time_at_play(books, tournament_id, at_table, player_id):
                self._ledger_writer.record(noted)
        elif entry.kind not in ("showdown", "table"):
            raise JournalError(
                f"{entry.log} {entry.position} is of the unknown kind {entry.kind!r}"
            )
        books.floor.cursors[entry.log] = entry.head
        return True

    def _update_lists(self, entry: Entry, event: TableEvent, answer: LedgerEvent) -> None:
        """Ends a called player's place on their list, or gives a moving player one."""
        floor, private = self._books.floor, TablePrivate.FromString(entry.private)
        changes = []
        if answer.HasField("buy_in_granted") or event.HasField("player_left"):
            changes += waiting_lists.end_call(floor, private.ticket, private.player_id)
        if answer.HasField("cashed_out") and event.player_left.moving_to:
            changes += waiting_lists.move(self._books, event, private.player_id)
        for change in changes:
            self._ledger_writer.record(change)

    def _may_yet_be_granted(self, answer: LedgerEvent, log: str) -> bool:
        books, player_id = self._books, answer.player_id
        if not (answer.WhichOneof("fact") in DECLINED and books.has_player(player_id)):
            return False
        entered = map(own_stream, books.floor.tournaments_of(player_id))
        return self._has_unread([*books.player(player_id).sittings, *entered], log)

    def _may_yet_move(self, left: TableEvent, log: str) -> bool:
        to_table_id = left.player_left.moving_to
        if not to_table_id or waiting_lists.shared_list(self._books, left):
            return False
        return self._has_unread([to_table_id], log)

    def _has_unread(self, table_ids: Iterable[str], own_log: str) -> bool:
        """Whether another log, which holds one of these tables, has more to read."""
        others = set(map(table_log, table_ids)) - {own_log}
        return any(self._unread[other] or not self._pages[other].caught_up for other in others)


def _player_id(entry: Entry) -> str:
    player_id = TablePrivate.FromString(entry.private).player_id
    # Treat an unprintable id as no player's. Postgres refuses to look up one with a NUL.
    return player_id if player_id.isprintable() else ""
