"""What a verification reads: a journal as it stood at one moment, and its checkpoints."""

import asyncio
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, LiteralString, Protocol, Self

import psycopg
from psycopg.abc import Params

from croupier.journal import (
    TABLE_LOGS,
    BlockingJournal,
    Entry,
    Head,
    Journal,
    PooledConnection,
    check_direct,
)
from croupier.journal.entry import as_entries
from croupier.runtime.errors import SetupError
from croupier.runtime.security.keys import Keys
from croupier.v1.audit_log_pb2 import Checkpoint, Vouching
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checkpoints.format import heads_of
from croupier_auditor.checks.inputs import Pages, WalletBooks
from croupier_auditor.offline.vouched_ends import heads_to_audit

# Pages of a table log are long, which keeps its tables in the processor's cache. Those of the
# ledger are short, since an audit can pause only between them and each cites many table events.
_TABLE_PAGE_ENTRIES, _OTHER_PAGE_ENTRIES = 4_000, 1_000

ENTRIES_AT = """
    SELECT journal.* FROM unnest(%s::text[], %s::bigint[]) AS place (log, position)
    JOIN croupier.journal USING (log, position) ORDER BY log, position
"""
# One statement, so that the balances are those of the position. Unless the position is worked out
# first, Postgres parses all of the floor's books again for each account.
_WALLET_BOOKS = """
    WITH saved AS MATERIALIZED (SELECT position FROM croupier.wallet_position)
    SELECT position, account, cents FROM saved LEFT JOIN croupier.wallet_balances ON true
"""

Connection = psycopg.Connection[tuple[Any, ...]]


class JournalSource(Protocol):
    """A journal to verify or export. It must be picklable, to be sent to worker processes."""

    @property
    def heads(self) -> Mapping[str, Head]: ...

    @property
    def checkpoint_count(self) -> int:
        """How many checkpoints to use. Any later ones were signed after the heads were read."""

    @property
    def wallet_books(self) -> WalletBooks | None: ...

    @property
    def seal(self) -> Checkpoint | None:
        """A further signature, of the heads themselves."""

    @property
    def vouching(self) -> Vouching | None:
        """The heads' vouchers, and findings for what lies past them. None for release 0.1.0."""

    def checkpoint_lines(self) -> Iterator[bytes]: ...

    def open(self) -> AbstractContextManager[Pages]: ...


@dataclass(frozen=True)
class DatabaseSource:
    """The journal in Postgres and its archive, up to fixed heads.

    No other snapshot is needed, since entries are only added, or moved to a file.
    """

    dsn: str = field(repr=False)
    checkpoints: Path
    checkpoint_count: int
    wallet_books: WalletBooks | None
    heads: Mapping[str, Head]
    vouching: Vouching | None = None
    archive: Path | None = None
    # The checkpoints before this one are left out.
    first_checkpoint: int = 1
    seal = None

    @classmethod
    def now(cls, dsn: str, checkpoints: Path, keys: Keys, archive: Path | None = None) -> Self:
        try:
            asyncio.run(check_direct(dsn))
        except PooledConnection as error:
            raise SetupError(str(error)) from None
        # The heads are read last, so that they cover all that the checkpoints and balances refer
        # to.
        last = CheckpointFolder(checkpoints).highest()
        with connect(dsn) as connection:
            rows = connection.execute(_WALLET_BOOKS).fetchall()
        balances = {account: cents for _, account, cents in rows if account}
        books = WalletBooks(rows[0][0], balances) if rows else None
        heads, vouching = asyncio.run(_heads(dsn, keys, last))
        return cls(dsn, checkpoints, last.number, books, heads, vouching, archive)

    def checkpoint_lines(self) -> Iterator[bytes]:
        return CheckpointFolder(self.checkpoints).lines(self.first_checkpoint)

    @contextmanager
    def open(self) -> Iterator[Pages]:
        with connect(self.dsn) as connection:
            yield partial(read_pages, BlockingJournal(connection, self.archive), self.heads)


def count_events(source: JournalSource) -> int:
    return sum(max(head.position, 0) for head in source.heads.values())


def connect(dsn: str) -> Connection:
    # Forces index scans. With stale statistics, a plan might sort the rest of a log for each page.
    options = "-c enable_seqscan=off -c enable_bitmapscan=off -c jit=off"
    return psycopg.connect(
        dsn, autocommit=True, connect_timeout=5, tcp_user_timeout=10_000, options=options
    )


def read_entries(connection: Connection, query: LiteralString, params: Params) -> list[Entry]:
    return as_entries(connection.execute(query, params, binary=True).fetchall())


def read_pages(
    journal: BlockingJournal, heads: Mapping[str, Head], log: str, after: int
) -> Iterator[list[Entry]]:
    # A read from the start has no lower bound, so that an entry put below position 1 shows too.
    after, end = after or -(2**63), heads[log].position
    size = _TABLE_PAGE_ENTRIES if log in TABLE_LOGS else _OTHER_PAGE_ENTRIES

    def next_page() -> list[Entry]:
        nonlocal after
        limit = max(min(size, end - max(after, 0)), 1)
        page = journal.read(log, after, limit) if after < end else []
        del page[bisect_right(page, end, key=lambda entry: entry.position) :]
        after = page[-1].position if page else end
        return page

    # An iterator and not a generator, which would keep each log's last page in memory.
    return iter(next_page, [])


async def _heads(dsn: str, keys: Keys, last: Checkpoint) -> tuple[dict[str, Head], Vouching | None]:
    async with Journal.connect(dsn, connections=1) as journal:
        return await heads_to_audit(journal, keys, heads_of(last))
