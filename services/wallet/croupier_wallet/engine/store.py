"""All that the clerk asks of Postgres. A simulator can stand in for it."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from croupier.journal import LEDGER_LOG, Connection, Entry, Head, Journal, Page, Writer
from croupier_wallet.books.personal_data import PersonalDataChange
from croupier_wallet.identity import people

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
        """All or nothing. After an error it is not known which."""

    async def save(self, records: Mapping[str, str]) -> None: ...

    async def drop_records(self) -> None: ...


class PostgresStore:
    """It writes through the writer's session alone, so a wallet that lost its lease cannot."""

    def __init__(self, journal: Journal, writer: Writer) -> None:
        self._journal, self._writer = journal, writer

    async def tail(self, cursors: Mapping[str, Head], skip: Collection[str]) -> dict[str, Page]:
        return await self._journal.tail(cursors, skip, _SPAN)

    async def answers(self, requests: Collection[str]) -> dict[str, Entry]:
        return await self._journal.requests(requests, [LEDGER_LOG])

    async def records(self, keys: Collection[str]) -> dict[str, str]:
        query = "SELECT key, record FROM croupier.wallet_books WHERE key = ANY(%b)"
        records = dict(await self._journal.rows(query, (list(keys),)))
        # Otherwise they could be a successor's, and ahead of the books in memory.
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
