"""Giving up on a Postgres that takes a request and never answers, and leaving no session behind.

That happens when its host loses power, a lock is held, or its synchronous standbys are gone.
"""

import asyncio
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from psycopg import AsyncConnection, OperationalError
from psycopg.errors import InvalidParameterValue

# Connection settings that notice a dead host. Once a request is acknowledged, only a keep-alive
# probe can start the user time-out, and by default the first is sent after two hours.
TIMEOUTS: dict[str, Any] = {
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 3,
    "keepalives_interval": 2,
}

# How long to wait for an answer from a host that still answers probes. It is far longer than a
# lease, so no slow commit meets it.
SILENCE_SECONDS = 30
STANDBY_SECONDS = 2
_STANDBY_POLL_S = 0.02

_AWAITING_STANDBY = """
    SELECT backend_xid::text FROM pg_stat_activity
    WHERE wait_event = 'SyncRep' AND usename = current_user AND datname = current_database()
"""


async def notice_hang_ups(connection: AsyncConnection[Any]) -> None:
    """Has the session end with its client even in mid-statement, as when it waits for a lock."""
    # A server on Windows cannot do this, and refuses the setting.
    with suppress(InvalidParameterValue):
        await connection.execute("SET client_connection_check_interval = '2s'")


async def check_standby(connection: AsyncConnection[Any]) -> None:
    """Raises unless this role's commits that now wait for a standby get through.

    A session in that wait notices no hang-up, whatever its settings, so each new try at a commit
    would use up one more connection. To end it would show readers a commit that no standby has.
    """

    async def waiting() -> set[Any]:
        return set(await (await connection.execute(_AWAITING_STANDBY)).fetchall())

    give_up_at = time.monotonic() + STANDBY_SECONDS
    commits = await waiting()
    while commits:
        if time.monotonic() > give_up_at:
            raise OperationalError("an earlier commit still waits for a synchronous standby")
        await asyncio.sleep(_STANDBY_POLL_S)
        commits &= await waiting()


@contextmanager
def hanging_up_on_silence(connection: AsyncConnection[Any]) -> Iterator[None]:
    """Closes the connection's socket if the block takes longer than `SILENCE_SECONDS`.

    Cancelling the task would not do, since psycopg then waits for the server to confirm it.
    """
    timer = asyncio.get_running_loop().call_later(SILENCE_SECONDS, _hang_up, connection)
    try:
        yield
    finally:
        timer.cancel()


def _hang_up(connection: AsyncConnection[Any]) -> None:
    with (
        suppress(OSError, OperationalError),
        socket.socket(fileno=os.dup(connection.fileno())) as duplicate,
    ):
        duplicate.shutdown(socket.SHUT_RDWR)
