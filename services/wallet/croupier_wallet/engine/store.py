"""The wallet's reads and writes in Postgres, behind an interface that tests can replace."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from croupier.journal import LEDGER_LOG, Connection, Entry, Head, Journal, Page, Writer
from croupier_wallet.books.personal_data import PersonalDataChange
from croupier_wallet.identity import people

# The most positions of each log that one read covers.
_SPAN = 5_000

_SAVE = """
    INSERT INTO croupier.wallet_books SELECT * FROM unnest(%b::text[], %b::text[])
    ON CONFLICT (key) DO UPDATE SET record = excluded.record
"""


class Store(Protocol):
    async def tail(self, cursors: Mapping[str, Head], skip: Collection[str]) -> dict[str, Page]: ...

    async def answers(self, requests: Collection[str]) -> dict[str, Entry]:
        """The ledger entries that these requests caused."""

    async def records(self, keys: Collection[str]) -> dict[str, str]:
        """Those of the books' records that have been saved."""

    async def commit(
        self, entries: Sequence[Entry], personal_changes: Sequence[PersonalDataChange]
    ) -> None:
        """Stores all of it or none. After an error it is not known which."""

    async def save(self, records: Mapping[str, str]) -> None: ...

    async def drop_records(self) -> None: ...


class PostgresStore:
    """Writes only on the lease's connection, so a wallet that has lost its lease cannot write."""

    def __init__(self, journal: Journal, writer: Writer) -> None:
        self._journal, self._writer = journal, writer

    async def tail(self, cursors: Mapping[str, Head], skip: Collection[str]) -> dict[str, Page]:
        return await self._journal.tail(cursors, skip, _SPAN)

    async def answers(self, requests: Collection[str]) -> dict[str, Entry]:
        return await self._journal.requests(requests, [LEDGER_LOG])

    async def records(self, keys: Collection[str]) -> dict[str, str]:
        query = "SELECT key, record FROM croupier.wallet_books WHERE key = ANY(%b)"
        records = dict(await self._journal.rows(query, (list(keys),)))
        # Confirm that this wallet still holds the lease. If it does not, its successor may have
        # saved these records, and they would be ahead of the books in memory.
        await self._writer.confirm()
        return records

    async def commit(
        self, entries: Sequence[Entry], personal_changes: Sequence[PersonalDataChange]
    ) -> None:
        async def apply_all(connection: Connection) -> None:
            for personal_change in personal_changes:
                await people.apply_change(connection, personal_change)

        await self._writer.append(entries, apply_all if personal_changes else None)

    async def save(self, records: Mapping[str, str]) -> None:
        async def write(connection: Connection) -> None:
            await connection.execute(_SAVE, (list(records), list(records.values())))

        await self._writer.append([], write)

    async def drop_records(self) -> None:
        async def drop(connection: Connection) -> None:
            await connection.execute("DELETE FROM croupier.wallet_books")

        await self._writer.append([], drop)
