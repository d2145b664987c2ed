"""The hands that are not yet settled at a cut. They stay in the database until a later one."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from croupier.journal import LEDGER_LOG, TABLE_LOGS, BlockingJournal, Entry, Head
from croupier.journal.archive.checks import rows_between
from croupier.journal.archive.lookups import Place
from croupier.ledger.postings import held_account
from croupier.tournament_ids import is_own_stream
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.ledger_pb2 import HeldWin, LedgerEvent

_HANDS_IN_PLAY = """
    SELECT stream, body FROM (
        SELECT DISTINCT ON (stream) stream, kind, body FROM croupier.journal
        WHERE log = %s AND position <= %s AND kind IN ('hand', 'showdown', 'void')
        ORDER BY stream, version DESC
    ) AS last WHERE kind = 'hand'
"""
_REVIEW_KINDS = ("hand_settled", "event_set_aside", "freeze_lifted", "win_approved", "win_rejected")


class Holds:
    """A hand is held while it is in play, or waits for the wallet or for a supervisor.

    So is any single entry that waits for its answer, such as a tournament's purchase.
    """

    def __init__(
        self, journal: BlockingJournal, heads: Mapping[str, Head], unanswered: Collection[Place]
    ) -> None:
        self._hands: defaultdict[str, set[int]] = defaultdict(set)
        self._places = set(unanswered)
        self._hold_reviews(journal, heads[LEDGER_LOG].position)
        for entry in journal.at(self._places):
            if entry.log in TABLE_LOGS and not is_own_stream(entry.stream):
                self._hold_hand(entry.stream, entry.body)
        for log in TABLE_LOGS:
            for table_id, body in journal.connection.execute(
                _HANDS_IN_PLAY, (log, heads[log].position)
            ):
                self._hold_hand(table_id, body)

    @property
    def hands(self) -> int:
        return sum(map(len, self._hands.values()))

    def covers(self, entry: Entry) -> bool:
        if (entry.log, entry.position) in self._places:
            return True
        hands = self._hands.get(entry.stream) if entry.log in TABLE_LOGS else None
        return hands is not None and TableEvent.FromString(entry.body).hand in hands

    def _hold_hand(self, table_id: str, body: bytes) -> None:
        if hand := TableEvent.FromString(body).hand:
            self._hands[table_id].add(hand)

    def _hold_reviews(self, journal: BlockingJournal, last: int) -> None:
        """Holds wins that nobody has decided, and what was set aside at tables still frozen."""
        wins: dict[str, tuple[int, HeldWin]] = {}
        set_aside: defaultdict[str, list[Place]] = defaultdict(list)
        for entry in rows_between(journal.connection, LEDGER_LOG, 0, last):
            if entry.kind not in _REVIEW_KINDS:
                continue
            event = LedgerEvent.FromString(entry.body)
            fact = getattr(event, entry.kind)
            if isinstance(fact, HeldWin):
                wins.pop(held_account(fact), None)
            elif entry.kind == "event_set_aside":
                set_aside[event.table_id].append((event.cause.log, event.cause.position))
            else:
                wins |= {held_account(win): (entry.position, win) for win in fact.held_wins}
            if entry.kind == "freeze_lifted":
                set_aside.pop(event.table_id, None)
        for position, win in wins.values():
            self._places.add((LEDGER_LOG, position))
            self._hands[win.table_id].add(win.hand)
        self._places.update(*set_aside.values())
