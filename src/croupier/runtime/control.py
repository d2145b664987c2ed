"""What the control log says now: who is signed out, barred or waiting, and what is frozen."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

import psycopg

from croupier.journal import CONTROL_LOG, LOG_TAKEN, REFUSAL, START, Entry, Journal, JournalError
from croupier.outage import Outage
from croupier.runtime import limits, metrics
from croupier.runtime.security.revocations import Revocations
from croupier.v1.control_pb2 import ControlEvent, TableFrozen
from croupier.v1.jackpot_pb2 import JackpotTerms
from croupier.v1.waiting_list_pb2 import ListJoined

_POLL_S = 1.0

# Reads the entry at the cursor, to check it, and all that follow. Sign-ins and sign-outs that
# `Revocations` would forget at once are left unread.
_NEW_ENTRIES = """
    SELECT * FROM croupier.control
    WHERE position >= %(after)s AND (
        kind NOT IN ('session_started', 'session_ended') OR position = %(after)s
        OR position > %(forgotten)s
    )
    ORDER BY position
"""


class Ticket(NamedTuple):
    """A place on a waiting list, and the position of the control log at which it was taken."""

    place: ListJoined
    position: int


class Control:
    def __init__(self, journal: Journal) -> None:
        self.frozen: dict[str, TableFrozen] = {}
        # True from a restore until someone reopens the floor.
        self.shut = False
        # When the latest restore was made.
        self.restored_ms = 0
        # Every waiting list's places, by ticket, oldest first.
        self.tickets: dict[int, Ticket] = {}
        # Every jackpot's present terms, by id. Retired ones stay.
        self.jackpots: dict[str, JackpotTerms] = {}
        self.revocations = Revocations()
        self._journal = journal
        self._cursor = START
        self._barred: set[str] = set()
        self._banned: set[str] = set()
        self._listeners: list[Callable[[ControlEvent], None]] = []
        # Two readers at once would apply the same entries twice.
        self._reading = asyncio.Lock()

    @property
    def position(self) -> int:
        return self._cursor.position

    def is_barred(self, player_id: str) -> bool:
        """Whether the player is barred or banned. Only the wallet lifts either, by its clock."""
        return player_id in self._barred or player_id in self._banned

    def is_banned(self, player_id: str) -> bool:
        return player_id in self._banned

    def on_change(self, callback: Callable[[ControlEvent], None]) -> None:
        """Calls back with each later event, once it and its position show here."""
        self._listeners.append(callback)

    async def catch_up(self) -> None:
        async with self._reading:
            # Only the first read is long enough to have anything to leave out.
            end = START if self.position else await self._journal.head(CONTROL_LOG)
            span = {"after": self.position, "forgotten": end.position - limits.SESSION_POSITIONS}
            anchors = [(CONTROL_LOG, self.position)] if self.position else []
            entries = await self._journal.entries(_NEW_ENTRIES, span, anchors)
            if self.position and (not entries or entries.pop(0).head != self._cursor):
                raise JournalError(f"control no longer holds what was read at {self.position}")
            for entry in entries:
                self._read(entry)
        metrics.CONTROL_POSITION.set(self.position)
        metrics.CONTROL_READ_AT.set_to_current_time()

    async def follow(self) -> None:
        """Polls the control log for ever. While Postgres is down, what was last read stands."""
        outage = Outage("cannot read the control log", max_causes=1)
        while True:
            await asyncio.sleep(_POLL_S)
            try:
                await self.catch_up()
                outage.end()
            except psycopg.OperationalError as error:
                outage.report(str(error))
                # Replace the pool's dead connections, or each would fail one more call.
                await self._journal.pool.check()

    def _read(self, entry: Entry) -> None:
        self.revocations.reach(entry.position)
        if entry.kind in (LOG_TAKEN, REFUSAL):
            self._cursor = entry.head
            return
        event = ControlEvent.FromString(entry.body)
        if event.WhichOneof("fact") is None:
            raise JournalError(
                f"control {entry.position} is a {entry.kind!r}, which this release does not know"
            )
        if event.HasField("floor_shut"):
            self.restored_ms = entry.time_ms
        self._apply(event, entry.position)
        self.revocations.apply(event, entry.hash)
        self._cursor = entry.head
        for listener in self._listeners:
            listener(event)

    def _apply(self, event: ControlEvent, position: int) -> None:
        match event.WhichOneof("fact"):
            case "player_barred" if event.player_barred.ban:
                self._banned.add(event.player_barred.player_id)
            case "bar_lifted" if event.bar_lifted.ban:
                self._banned.discard(event.bar_lifted.player_id)
            case "player_barred":
                self._barred.add(event.player_barred.player_id)
            case "bar_lifted":
                self._barred.discard(event.bar_lifted.player_id)
            case "table_frozen":
                self.frozen[event.table_frozen.table_id] = event.table_frozen
            case "table_released":
                self.frozen.pop(event.table_released.table_id, None)
            case "floor_shut" | "floor_reopened":
                self.shut = event.HasField("floor_shut")
                self.tickets.clear()
            case "list_joined":
                self.tickets[event.list_joined.ticket] = Ticket(event.list_joined, position)
            case "list_left":
                self.tickets.pop(event.list_left.ticket, None)
            case "jackpot_terms":
                self.jackpots[event.jackpot_terms.jackpot_id] = event.jackpot_terms
