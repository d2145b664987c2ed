"""The database's list of closed tables, so that a dealer need not keep them in memory.

It is derived, and never says what a table's state is: a command loads the table from the journal.
A row changes in the same commit as its table, so a table that has a row is closed. A tournament
that has ended has one too. A page of tables leaves out tournaments and their tables.
"""

import re
from functools import partial
from typing import NamedTuple

from croupier.games.table.state import Table
from croupier.games.table.view import public_view
from croupier.journal import Connection, Journal, table_log
from croupier.names import plain_words
from croupier.tournament_ids import own_stream
from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN
from croupier.v1.tournament_service_pb2 import TournamentView
from croupier_dealer.storage.group_commit import GroupCommit

_DELETE = "DELETE FROM croupier.closed_tables WHERE table_id = ANY(%b)"
_INSERT = """
    INSERT INTO croupier.closed_tables (table_id, log, game, words, by_floor, summary)
    SELECT * FROM unnest(%b::text[], %b::text[], %b::text[], %b::text[], %b::bool[], %b::bytea[])
"""
_NOT_CLOSED = """
    SELECT stream FROM croupier.journal WHERE log = %s AND stream <> log AND version = 1
    EXCEPT SELECT table_id FROM croupier.closed_tables
    ORDER BY 1
"""
_OPENED = """
    SELECT stream FROM croupier.journal WHERE stream = ANY(%s) AND stream <> log AND version = 1
"""
_PAGE = """
    SELECT table_id, summary FROM croupier.closed_tables
    WHERE log = ANY(%(logs)s) AND table_id > %(after)s AND by_floor >= %(by_floor)s
        AND strpos(table_id, '_') = 0 AND %(game)s IN ('', game) AND words LIKE ALL(%(patterns)s)
    ORDER BY table_id LIMIT %(limit)s
"""
_TOURNAMENT = "tournament"
_TOURNAMENTS = """
    SELECT summary FROM croupier.closed_tables WHERE game = 'tournament' AND log = ANY(%s)
    ORDER BY words DESC LIMIT %s
"""


class _Row(NamedTuple):
    table_id: str
    log: str
    game: str
    words: str
    by_floor: bool
    summary: bytes


class ClosedIndex:
    def __init__(self, journal: Journal, commits: GroupCommit) -> None:
        self._journal, self._commits = journal, commits
        # What the next commit writes. None deletes the table's row.
        self._changes: dict[str, _Row | None] = {}

    def add(self, table: Table) -> None:
        summary = TableSummary(table_id=table.id, version=table.version, view=public_view(table))
        row = _Row(
            table.id,
            table_log(table.id),
            table.settings.WhichOneof("game") or "",
            search_text(table.id, table.settings.name),
            table.orders.floor != TABLE_STATUS_OPEN,
            summary.SerializeToString(),
        )
        self._change(table.id, row)

    def add_tournament(self, view: TournamentView) -> None:
        """Lists a tournament that has ended. In place of words it has its time, to sort by."""
        stream, summary = own_stream(view.tournament_id), view.SerializeToString()
        row = _Row(stream, table_log(stream), _TOURNAMENT, f"{view.time_ms:020}", False, summary)
        self._change(stream, row)

    async def tournaments(self, logs: list[str], limit: int) -> list[TournamentView]:
        """Those that ended last, the latest first."""
        rows = await self._journal.rows(_TOURNAMENTS, (logs, limit))
        return [TournamentView.FromString(summary) for (summary,) in rows]

    def remove(self, table_id: str) -> None:
        self._change(table_id, None)

    async def not_closed(self, log: str) -> list[str]:
        """The ids of a log's tables that are not listed here."""
        return [table_id for (table_id,) in await self._journal.rows(_NOT_CLOSED, (log,))]

    async def ever_opened(self, table_ids: list[str]) -> set[str]:
        """Those of the ids that are taken. It asks the journal, since this list may lack some."""
        return {table_id for (table_id,) in await self._journal.rows(_OPENED, (table_ids,))}

    async def page(
        self,
        logs: list[str],
        after: str,
        limit: int,
        *,
        game: str = "",
        words: list[str] | None = None,
        by_floor: bool = False,
    ) -> dict[str, bytes]:
        """Encoded summaries by id, in order. `by_floor` takes only those under a floor order."""
        await self._commits.committed()
        patterns = ["%" + re.sub(r"[\\%_]", r"\\\g<0>", word) + "%" for word in words or [""]]
        sought = {"logs": logs, "game": game, "patterns": patterns, "by_floor": by_floor}
        return dict(await self._journal.rows(_PAGE, sought | {"after": after, "limit": limit}))

    def _change(self, table_id: str, row: _Row | None) -> None:
        if not self._changes:
            self._commits.before_commit(self._join_commit)
        self._changes[table_id] = row

    def _join_commit(self) -> None:
        changes, self._changes = self._changes, {}
        self._commits.write_too(partial(_write, changes))


def search_text(table_id: str, name: str) -> str:
    """What a search looks in."""
    return " ".join(plain_words(f"{table_id} {name}"))


async def _write(changes: dict[str, _Row | None], connection: Connection) -> None:
    await connection.execute(_DELETE, (list(changes),))
    if rows := list(filter(None, changes.values())):
        await connection.execute(_INSERT, tuple(map(list, zip(*rows, strict=True))))
