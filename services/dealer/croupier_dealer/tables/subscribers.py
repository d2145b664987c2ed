"""Who watches a table, and what each of them is sent."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from croupier.games.deck import Deck
from croupier.games.game import Hand
from croupier.games.table.state import Table
from croupier.jackpots.tables import copy_at
from croupier.refusal_message import refusal_of
from croupier.refusals import Refused
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.jackpot_pb2 import JackpotMeter
from croupier_dealer.storage.group_commit import GroupCommit
from croupier_dealer.tables import updates
from croupier_dealer.tables.principals import Principals

# Takes the meter off the terminals of a table that names a jackpot and cannot offer it.
_NO_METER = TableUpdate(jackpot=JackpotMeter()).SerializeToString()


class Subscriber(Protocol):
    principals: Principals

    def send(self, update: bytes) -> None: ...

    def end_watch(self, ending: tuple[str, bytes]) -> None:
        """Ends the watch of one table. `ending` is the table's id and its last update."""


class Subscribers:
    def __init__(self, table: Table, commits: GroupCommit, meters: Mapping[str, bytes]) -> None:
        self._table, self._commits, self._meters = table, commits, meters
        self._shown_meter, self._metered_settings = b"", table.settings
        # The value is True for a subscriber that wants every update to be a snapshot.
        self._subscribers: dict[Subscriber, bool] = {}
        self._bodies: list[bytes] = []
        self._dealt: list[updates.Dealt] = []

    def buffer(self, body: bytes) -> None:
        if self._subscribers:
            self._bodies.append(body)

    def buffer_deal(self, hand: Hand, sittings: Iterable[int], deck: bytes) -> None:
        """Saves each player's hole cards for the next update.

        The hand may have ended by the time that the update is sent.
        """
        if self._subscribers:
            table = self._table
            self._dealt += [
                (s, table.sittings[s].player_id, table.hand_number, hand.cards(s, deck))
                for s in sittings
            ]

    def flush(self, deck: Deck, now_ms: int) -> None:
        """Queues one update for each subscriber, with all that was buffered."""
        bodies, dealt = self._bodies, self._dealt
        if not bodies:
            return
        self._bodies, self._dealt = [], []
        public = updates.public(self._table, bodies, now_ms)
        # Real cards can be replaced or corrected, which a snapshot spares terminals from applying.
        physical = self._table.settings.cards
        view = updates.view(self._table) if physical or True in self._subscribers.values() else b""
        for subscriber, wants_snapshots in self._subscribers.items():
            update = public
            if wants_snapshots or physical:
                ended = [cards for cards in dealt if not self._is_in_play(cards[2])]
                update += view + updates.dealt_to(self._table, subscriber.principals, ended)
                update += updates.own_sittings(self._table, deck, subscriber.principals, now_ms)
            elif dealt:
                update += updates.dealt_to(self._table, subscriber.principals, dealt)
            self._commits.after_commit(subscriber.send, update)

    def show_meter(self, deck: Deck, now_ms: int) -> None:
        """Sends everyone the table's jackpot, if it has changed, in an update with no events."""
        meter = self._meter()
        if self._table.settings is not self._metered_settings:
            # Terminals drop the meter when the table leaves its jackpot, and need it if it returns.
            self._metered_settings, self._shown_meter = self._table.settings, b""
        if meter == self._shown_meter or not (meter and self._subscribers):
            return
        self._shown_meter = meter
        self.flush(deck, now_ms)
        plain = updates.public(self._table, (), now_ms) + meter
        for subscriber, wants_snapshots in self._subscribers.items():
            update = plain
            if wants_snapshots or self._table.settings.cards:
                update = self.snapshot(deck, subscriber.principals, now_ms)
            self._commits.after_commit(subscriber.send, update)

    def snapshot(
        self, deck: Deck, principals: Principals, now_ms: int, missed: Sequence[bytes] = ()
    ) -> bytes:
        table = self._table
        own = updates.own_sittings(table, deck, principals, now_ms)
        return updates.public(table, missed, now_ms) + updates.view(table) + own + self._meter()

    def join(
        self,
        subscriber: Subscriber,
        missed: Sequence[bytes],
        deck: Deck,
        now_ms: int,
        *,
        snapshots: bool,
    ) -> None:
        # Flush first: the buffered events are in the new subscriber's snapshot, and must not reach
        # it twice.
        self.flush(deck, now_ms)
        self._subscribers[subscriber] = snapshots
        self._commits.after_commit(
            subscriber.send, self.snapshot(deck, subscriber.principals, now_ms, missed)
        )

    def leave(self, subscriber: Subscriber) -> None:
        self._subscribers.pop(subscriber, None)

    def has_any(self) -> bool:
        return bool(self._subscribers)

    def is_watched_by(self, player_id: str) -> bool:
        return any(subscriber.principals.includes(player_id) for subscriber in self._subscribers)

    def close_all(self, cause: Refused) -> None:
        """Ends every watch. A subscriber gets the events still buffered when it resumes."""
        last = TableUpdate(table_id=self._table.id, ended=refusal_of(cause)).SerializeToString()
        for subscriber in self._subscribers:
            self._commits.after_commit(subscriber.end_watch, (self._table.id, last))
        self._subscribers, self._bodies, self._dealt = {}, [], []

    def _meter(self) -> bytes:
        settings = self._table.settings
        if not settings.jackpot_id:
            return b""
        if copy_at(settings) is None:
            return _NO_METER
        return self._meters.get(settings.jackpot_id, b"")

    def _is_in_play(self, hand_number: int) -> bool:
        return self._table.hand is not None and self._table.hand_number == hand_number
