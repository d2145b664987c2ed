"""What the control log says now: who is signed out, revoked or barred, and what is frozen."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable

import psycopg
import structlog

from croupier.journal import LOG_TAKEN, REFUSAL, START, Entry, Journal, JournalError
from croupier.runtime import limits, metrics
from croupier.runtime.identity import Caller, now_ms
from croupier.v1.control_pb2 import ControlEvent, TableFrozen

log = structlog.get_logger()

_POLL_S = 1.0

# The first row proves the cursor and the last becomes it. Between them, a sign-out that is older
# than any token of its session can be is left unread.
_NEWS = """
    SELECT * FROM croupier.control
    WHERE position >= %(after)s AND (
        kind <> 'session_ended' OR time_ms > %(oldest_ms)s
        OR position IN (%(after)s, (SELECT max(position) FROM croupier.control))
    )
    ORDER BY position
"""


class Control:
    def __init__(self, journal: Journal) -> None:
        self.frozen: dict[str, TableFrozen] = {}
        # From a restore until someone reopens the floor.
        self.shut = False
        self._journal = journal
        self._cursor = START
        self._ended_sessions: OrderedDict[str, int] = OrderedDict()
        self._revoked_until_ms: dict[str, int] = {}
        self._barred_until_ms: dict[str, int] = {}
        self._listeners: list[Callable[[ControlEvent], None]] = []
        # Two readers at once would apply the same entries twice.
        self._reading = asyncio.Lock()

    @property
    def position(self) -> int:
        return self._cursor.position

    def barred_until_ms(self, player_id: str) -> int:
        """The end of the player's longest bar, or 0. A later bar never shortens an earlier one."""
        return self._barred_until_ms.get(player_id, 0)

    def is_revoked(self, caller: Caller) -> bool:
        revoked = self._revoked_until_ms
        return (
            (caller.session in self._ended_sessions and caller.session != "")
            or revoked.get(caller.subject, -1) >= caller.issued_ms
            or (revoked.get(caller.terminal, -1) >= caller.issued_ms and caller.terminal != "")
        )

    def on_change(self, callback: Callable[[ControlEvent], None]) -> None:
        """Calls back with each later event, once it and its position show here."""
        self._listeners.append(callback)

    async def catch_up(self) -> None:
        async with self._reading:
            oldest_ms = now_ms() - limits.MAX_SESSION_TOKEN_MS
            news = await self._journal.entries(
                _NEWS, {"after": self.position, "oldest_ms": oldest_ms}
            )
            if self.position and (not news or news.pop(0).head != self._cursor):
                raise JournalError(f"control no longer holds what was read at {self.position}")
            for entry in news:
                self._read(entry)
        metrics.CONTROL_POSITION.set(self.position)
        metrics.CONTROL_READ_AT.set_to_current_time()

    async def follow(self) -> None:
        """Keeps up for ever. While Postgres is away, what was last read stands."""
        in_touch = True
        while True:
            await asyncio.sleep(_POLL_S)
            try:
                await self.catch_up()
                in_touch = True
            except psycopg.OperationalError as error:
                if in_touch:
                    log.warning("cannot read the control log", cause=str(error))
                in_touch = False
                # Otherwise each of the pool's dead connections would fail one more call.
                await self._journal.pool.check()

    def _read(self, entry: Entry) -> None:
        if entry.kind in (LOG_TAKEN, REFUSAL):
            self._cursor = entry.head
            return
        event = ControlEvent.FromString(entry.body)
        if event.WhichOneof("fact") is None:
            raise JournalError(
                f"control {entry.position} is a {entry.kind!r}, which this release does not know"
            )
        self._apply(event)
        self._cursor = entry.head
        for listener in self._listeners:
            listener(event)

    def _apply(self, event: ControlEvent) -> None:
        match event.WhichOneof("fact"):
            case "session_ended":
                self._forget_expired_sessions()
                self._ended_sessions[event.session_ended.session] = event.session_ended.expires_ms
            case "subject_revoked":
                revoked = event.subject_revoked
                _extend(self._revoked_until_ms, revoked.subject, revoked.issued_until_ms)
            case "player_barred":
                barred = event.player_barred
                _extend(self._barred_until_ms, barred.player_id, barred.until_ms)
            case "table_frozen":
                self.frozen[event.table_frozen.table_id] = event.table_frozen
            case "table_released":
                self.frozen.pop(event.table_released.table_id, None)
            case "floor_shut" | "floor_reopened":
                self.shut = event.HasField("floor_shut")

    def _forget_expired_sessions(self) -> None:
        sessions, now = self._ended_sessions, now_ms()
        while sessions and sessions[oldest := next(iter(sessions))] < now:
            del sessions[oldest]


def _extend(times_ms: dict[str, int], key: str, time_ms: int) -> None:
    times_ms[key] = max(time_ms, times_ms.get(key, 0))
