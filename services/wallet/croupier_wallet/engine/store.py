"""The wallet's reads and writes in Postgres, behind an interface that tests can replace."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

import structlog

from croupier.journal import LEDGER_LOG, Connection, Entry, Head, Journal, Page, Writer
from croupier.runtime.forgeries import FORGED_RECORDS
from croupier.runtime.security.keys import Tagger
from croupier_wallet.books.personal_data import PersonalDataChange
from croupier_wallet.books.state import LAYOUT_KEY
from croupier_wallet.engine.book_digests import ROOT_KEY, BookDigests, ForgedBooks, bucket_keys
from croupier_wallet.identity import people

log = structlog.get_logger()

# The most positions of each log that one read covers.
_SPAN = 5_000

_READ = "SELECT key, record FROM croupier.wallet_books WHERE key = ANY(%b)"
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
    """Writes only on the lease's connection, so a wallet that has lost its lease cannot write.

    If a saved record is not what it saved, it drops them all, and the wallet then rebuilds them.
    """

    def __init__(self, journal: Journal, writer: Writer, keys: Tagger) -> None:
        self._journal, self._writer, self._keys = journal, writer, keys
        # Read once. After that the database cannot go back to older books unnoticed.
        self._digests: BookDigests | None = None

    async def tail(self, cursors: Mapping[str, Head], skip: Collection[str]) -> dict[str, Page]:
        return await self._journal.tail(cursors, skip, _SPAN)

    async def answers(self, requests: Collection[str]) -> dict[str, Entry]:
        return await self._journal.requests(requests, [LEDGER_LOG])

    async def records(self, keys: Collection[str]) -> dict[str, str]:
        try:
            digests, saved = await self._saved([*keys, *bucket_keys(keys)])
            digests.check(keys, saved)
        except ForgedBooks as forged:
            await self._drop_forged(forged)
            return {}
        return {key: saved[key] for key in keys if key in saved}

    async def commit(
        self, entries: Sequence[Entry], personal_changes: Sequence[PersonalDataChange]
    ) -> None:
        async def apply_all(connection: Connection) -> None:
            for personal_change in personal_changes:
                await people.apply_change(connection, personal_change)

        await self._writer.append(entries, apply_all if personal_changes else None)

    async def save(self, records: Mapping[str, str]) -> None:
        try:
            digests, saved = await self._saved(bucket_keys(records))
            rows = {**records, **digests.add(records, saved)}
        except ForgedBooks as forged:
            await self._drop_forged(forged)
            return

        async def write(connection: Connection) -> None:
            await connection.execute(_SAVE, (list(rows), list(rows.values())))

        await self._writer.append([], write)

    async def drop_records(self) -> None:
        async def drop(connection: Connection) -> None:
            await connection.execute("DELETE FROM croupier.wallet_books")

        await self._writer.append([], drop)
        self._digests = BookDigests(self._keys)

    async def _saved(self, keys: list[str]) -> tuple[BookDigests, dict[str, str]]:
        wanted = keys if self._digests else [*keys, ROOT_KEY]
        saved = dict(await self._journal.rows(_READ, (wanted,)))
        # Confirm that this wallet still holds the lease. If it does not, its successor may have
        # saved these records, and they would be ahead of the books in memory.
        await self._writer.confirm()
        if self._digests is None:
            if ROOT_KEY not in saved:
                # They were dropped, or are those of release 0.1.0.
                await self.drop_records()
                return await self._saved(keys)
            self._digests = BookDigests.opened(self._keys, saved[ROOT_KEY])
        return self._digests, saved

    async def _drop_forged(self, forged: ForgedBooks) -> None:
        # Books that have no layout were only dropped, though a save may have come since.
        if await self._journal.rows(_READ, ([LAYOUT_KEY],)):
            log.error("forged books dropped, to be rebuilt from the ledger", key=str(forged))
            FORGED_RECORDS.labels("books").inc()
        await self.drop_records()
