"""Who watches a table, and what each of them is sent."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from croupier.games.deck import Deck
from croupier.games.game import Hand
from croupier.games.table.state import Table
from croupier.refusals import Refused
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.wire import refusal_of
from croupier_dealer.storage.group_commit import GroupCommit
from croupier_dealer.tables import updates
from croupier_dealer.tables.principals import Principals


class Subscriber(Protocol):
    party: Principals

    def send(self, update: bytes) -> None: ...

    def end_watch(self, ending: tuple[str, bytes]) -> None:
        """Takes the table's id and its last update."""


class Subscribers:
    def __init__(self, table: Table, commits: GroupCommit) -> None:
        self._table, self._commits = table, commits
        # With whether each wants every update to be a snapshot.
        self._watchers: dict[Subscriber, bool] = {}
        self._bodies: list[bytes] = []
        self._dealt: list[updates.Dealt] = []

    def note(self, body: bytes) -> None:
        if self._watchers:
            self._bodies.append(body)

    def note_deal(self, hand: Hand, sittings: Iterable[int], deck: bytes) -> None:
        """Now, since the hand may be over by the time of the update."""
        if self._watchers:
            table = self._table
            self._dealt += [
                (s, table.sittings[s].player_id, table.hand_number, hand.cards(s, deck))
                for s in sittings
            ]

    def tell(self, deck: Deck, now_ms: int) -> None:
        """Queues one update with all that was noted."""
        bodies, dealt = self._bodies, self._dealt
        if not bodies:
            return
        self._bodies, self._dealt = [], []
        public = updates.public(self._table, bodies, now_ms)
        view = updates.view(self._table) if True in self._watchers.values() else b""
        for watcher, wants_snapshots in self._watchers.items():
            update = public
            if wants_snapshots:
                ended = [cards for cards in dealt if not self._is_in_play(cards[2])]
                update += view + updates.dealt_to(self._table, watcher.party, ended)
                update += updates.own_sittings(self._table, deck, watcher.party, now_ms)
            elif dealt:
                update += updates.dealt_to(self._table, watcher.party, dealt)
            self._commits.after(watcher.send, update)

    def snapshot(
        self, deck: Deck, party: Principals, now_ms: int, missed: Sequence[bytes] = ()
    ) -> bytes:
        table = self._table
        own = updates.own_sittings(table, deck, party, now_ms)
        return updates.public(table, missed, now_ms) + updates.view(table) + own

    def join(
        self,
        watcher: Subscriber,
        missed: Sequence[bytes],
        deck: Deck,
        now_ms: int,
        *,
        snapshots: bool,
    ) -> None:
        # What was noted before now is in the newcomer's snapshot, and must not reach them again.
        self.tell(deck, now_ms)
        self._watchers[watcher] = snapshots
        self._commits.after(watcher.send, self.snapshot(deck, watcher.party, now_ms, missed))

    def leave(self, watcher: Subscriber) -> None:
        self._watchers.pop(watcher, None)

    def is_watched_by(self, player_id: str) -> bool:
        return any(watcher.party.speaks_for(player_id) for watcher in self._watchers)

    def dismiss(self, cause: Refused) -> None:
        """Ends every watch. What was noted and not told, a watcher gets on resuming."""
        last = TableUpdate(table_id=self._table.id, ended=refusal_of(cause)).SerializeToString()
        for watcher in self._watchers:
            self._commits.after(watcher.end_watch, (self._table.id, last))
        self._watchers, self._bodies, self._dealt = {}, [], []

    def _is_in_play(self, hand_number: int) -> bool:
        return self._table.hand is not None and self._table.hand_number == hand_number
