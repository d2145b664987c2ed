"""Refusing a connection pooler, such as PgBouncer, between Croupier and Postgres.

A writer holds its logs for as long as its database session lives, and a pooler shares sessions out
and keeps them alive.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from psycopg import AsyncConnection, OperationalError

from croupier.journal.reader import READER_SETTINGS
from croupier.journal.writer import Connection


class PooledConnection(Exception):
    def __init__(self, evidence: str) -> None:
        super().__init__(
            "Croupier needs a direct connection to Postgres, and this one goes through a pooler"
            f" such as PgBouncer ({evidence}). Put Postgres's own host and port in the DSN"
        )


async def check_direct(dsn: str) -> None:
    async with connect_directly(dsn):
        pass


@asynccontextmanager
async def connect_directly(dsn: str) -> AsyncIterator[Connection]:
    """A connection with a reader's settings. Raises `PooledConnection` if it leads to a pooler."""
    try:
        connection = await AsyncConnection.connect(dsn, **READER_SETTINGS)
    except OperationalError as error:
        if "unsupported startup parameter" in str(error):
            raise PooledConnection("it refuses a session's settings") from None
        raise
    async with connection:
        # A pooler greets its client with a process id of its own making.
        session = await connection.execute("SELECT pg_backend_pid()")
        if await session.fetchone() != (connection.info.backend_pid,):
            raise PooledConnection("the session is not the one that answered")
        yield connection
