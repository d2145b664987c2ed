"""Adding to the journal: one database session that holds logs by lease and commits batches.

After any error from a writer its last commit is in doubt. Close it, drop what was built on it in
memory, and start again with a new one.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from functools import cache
from itertools import count
from typing import Any, LiteralString, NamedTuple, Self

from psycopg import AsyncConnection, AsyncRawCursor
from psycopg.abc import Params
from psycopg.adapt import PyFormat
from psycopg.types.numeric import Int8BinaryDumper

from croupier.journal.entry import LOG_TAKEN, Chain, Entry
from croupier.journal.leases import LEASE_SECONDS, LeaseWatch
from croupier.journal.proofs import Proofs
from croupier.journal.queries import LAST_POSITION
from croupier.journal.timeouts import (
    TIMEOUTS,
    check_standby,
    hanging_up_on_silence,
    notice_hang_ups,
)
from croupier.journal.vouchers import Forgery, Row, VoucherKeys, vouch_together
from croupier.v1.journal_pb2 import LogTaken

_COLUMN_TYPES = ["text", "int8", "text", "int8", "text", "int8", "text", *["bytea"] * 4]
_NO_VOUCHER = (b"",)

# COPY takes two round trips, so up to this many rows an INSERT is cheaper.
_MOST_INSERTED = 16

# Nothing compares `expires` with a clock. It is the stamp that `leases.py` watches.
_RENEW = """
    INSERT INTO croupier.leases (writer, address, expires)
    VALUES (%(writer)s, %(address)s, now() + make_interval(secs => %(seconds)s))
    ON CONFLICT (writer) DO UPDATE SET expires = excluded.expires
"""

_LEASES = """
    SELECT writer, address, array(SELECT log FROM croupier.logs WHERE writer = leases.writer),
        extract(epoch FROM expires), writer IN (SELECT application_name FROM pg_stat_activity)
    FROM croupier.leases
"""

_END_LAPSED = """
    WITH lapsed AS (
        DELETE FROM croupier.leases WHERE writer = %s AND extract(epoch FROM expires) = %s
        RETURNING writer
    )
    SELECT pg_terminate_backend(pid, 1000)
    FROM pg_stat_activity JOIN lapsed ON application_name = writer
"""

_TAKE = """
    UPDATE croupier.logs SET writer = %(writer)s
    WHERE log = ANY(%(logs)s) AND writer <> ALL(array(
        SELECT application_name FROM pg_stat_activity WHERE application_name <> ''
    ))
    RETURNING log
"""


Connection = AsyncConnection[tuple[Any, ...]]


class Peer(NamedTuple):
    """A living writer of the same service, this one included."""

    writer: str
    address: str
    logs: list[str]


class Writer:
    def __init__(self, connection: Connection, keys: VoucherKeys, name: str, address: str) -> None:
        self.name = name
        # The logs that it holds and cannot add to, each with the entries that are in the way.
        self.forgeries: dict[str, Forgery] = {}
        self._connection, self._keys = connection, keys
        self._address = address
        # Kept, since a cursor reuses what it worked out for its last statement.
        self._inserts = AsyncRawCursor(connection)
        # By default a number's size picks its type, and each mix of types is prepared anew.
        self._inserts.adapters.register_dumper(int, Int8BinaryDumper)
        self._lock = asyncio.Lock()
        self._watch = LeaseWatch()

    @classmethod
    @asynccontextmanager
    async def connect(cls, dsn: str, keys: VoucherKeys, address: str = "") -> AsyncIterator[Self]:
        """Opens a writer. Closing it frees its logs at once."""
        name = f"croupier-writer-{secrets.token_hex(8)}"
        connection = await AsyncConnection.connect(
            dsn, autocommit=True, application_name=name, **TIMEOUTS
        )
        try:
            with hanging_up_on_silence(connection):
                await connection.execute("SET synchronous_commit = on")
                await notice_hang_ups(connection)
                await check_standby(connection)
            # Use the fast binary dumper for bytes. COPY's default is written in Python, and costs
            # as much as the rest of a row.
            adapters = connection.adapters
            adapters.register_dumper(None, adapters.get_dumper(bytes, PyFormat.BINARY))
            yield cls(connection, keys, name, address)
        finally:
            await connection.close()

    @classmethod
    def in_transaction(cls, connection: Connection, keys: VoucherKeys) -> Self:
        """A writer with no lease, which appends within the caller's transaction. For restores."""
        return cls(connection, keys, "restore", "")

    async def renew(self) -> list[Peer]:
        """Extends the lease, and ends the sessions of peers whose lease ran out."""
        lease = {"writer": self.name, "address": self._address, "seconds": LEASE_SECONDS}
        async with self._exclusive():
            self._watch.begin_poll()
            await self._connection.execute(_RENEW, lease)
            rows = await (await self._connection.execute(_LEASES)).fetchall()
            stamps = {writer: stamp for writer, _, _, stamp, _ in rows if writer != self.name}
            lapsed = self._watch.lapsed(stamps)
            for writer in lapsed:
                await self._connection.execute(_END_LAPSED, (writer, stamps[writer]))
        return sorted(
            Peer(writer, address, logs)
            for writer, address, logs, _, has_session in rows
            if has_session and writer not in lapsed
        )

    async def take(self, logs: Collection[str], now_ms: int) -> list[Chain]:
        """Takes those of the logs that no living writer holds. Renew first.

        A log that ends in a forged entry is held, and listed in `forgeries`, but not given: an
        entry on top would vouch for the forgery. Ask for it again to see whether that has gone.
        """
        async with self._exclusive():
            taken = await self._connection.execute(_TAKE, {"writer": self.name, "logs": list(logs)})
            held = [log for (log,) in await taken.fetchall()]
            held += [log for log in logs if log in self.forgeries]
            chains = [chain for log in held if (chain := await self._vouched_chain(log))]
        if chains:
            body = LogTaken(writer=self.name).SerializeToString()
            await self.append([chain.add(LOG_TAKEN, now_ms, body) for chain in chains])
        return chains

    async def confirm(self) -> None:
        """Returns only if the session lives, which proves that it still holds its logs."""
        async with self._exclusive():
            await self._connection.execute("SELECT")

    async def release(self, log: str) -> None:
        self.forgeries.pop(log, None)
        async with self._exclusive():
            await self._connection.execute(
                "UPDATE croupier.logs SET writer = '' WHERE log = %s AND writer = %s",
                (log, self.name),
            )

    async def append(
        self,
        entries: Sequence[Entry],
        derive: Callable[[Connection], Awaitable[None]] | None = None,
    ) -> None:
        """Vouches for the entries and commits them, together with whatever `derive` writes."""
        async with self._exclusive():
            if derive is None:
                await self._store(entries)
                return
            async with self._connection.transaction():
                await self._store(entries)
                await derive(self._connection)

    @asynccontextmanager
    async def _exclusive(self) -> AsyncIterator[None]:
        """Gives one task the connection, so that no renewal lands in another's transaction."""
        async with self._lock:
            with hanging_up_on_silence(self._connection):
                yield

    async def _store(self, entries: Sequence[Entry]) -> None:
        last_of = {entry[0]: entry for entry in entries}
        vouchers = vouch_together(self._keys, {log: last.head for log, last in last_of.items()})
        rows = (
            entry + ((vouchers[entry[0]],) if last_of[entry[0]] is entry else _NO_VOUCHER)
            for entry in entries
        )
        if 0 < len(entries) <= _MOST_INSERTED:
            values = [each for row in rows for each in row]
            await self._inserts.execute(_insert(len(entries)), values, prepare=True)
            return
        cursor = self._connection.cursor()
        async with cursor.copy("COPY croupier.journal FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(_COLUMN_TYPES)
            for row in rows:
                await copy.write_row(row)

    async def _vouched_chain(self, log: str) -> Chain | None:
        proofs = Proofs(self._rows, self._keys)
        [(end,)] = await self._rows(LAST_POSITION, (log,))
        head = await proofs.vouched_head(log, end)
        if end > head.position and (forgery := await proofs.forgery(log, head, end)):
            self.forgeries[log] = forgery
            return None
        self.forgeries.pop(log, None)
        return Chain(log, head)

    async def _rows(self, query: LiteralString, params: Params) -> list[Row]:
        # Not prepared: a plan that was made while the journal was small would scan it whole.
        found = await self._connection.execute(query, params, prepare=False, binary=True)
        return await found.fetchall()


@cache
def _insert(rows: int) -> bytes:
    columns, numbers = len(_COLUMN_TYPES), count(1)
    values = (f"({', '.join(f'${next(numbers)}' for _ in range(columns))})" for _ in range(rows))
    return f"INSERT INTO croupier.journal VALUES {', '.join(values)}".encode()
