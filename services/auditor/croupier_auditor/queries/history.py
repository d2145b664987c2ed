"""Any past moment of a table or of the books: the nearest snapshot, and the entries after it."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, LiteralString

from croupier.games.events import UnknownEvent
from croupier.games.registry import UnknownGame
from croupier.games.table.snapshot import load_table
from croupier.games.table.state import Table
from croupier.journal import LEDGER_LOG, LOG_TAKEN, Entry, Journal
from croupier.ledger import accounts
from croupier.ledger.postings import posted
from croupier.refusals import Refused
from croupier.v1.auditor_pb2 import GetPastBalanceResponse
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.checks.observer import HAND_ENDS, TableEntry
from croupier_auditor.checks.table_log import opened_by
from croupier_auditor.index.archive_parts import Mark
from croupier_auditor.index.batch import BOOKS, LAYOUT, PROJECTION_JSON
from croupier_auditor.queries.archived_index import ArchivedIndex
from croupier_auditor.reasons import HistoryReason

LATEST = 2**63 - 1
POLL_S = 0.25

_PAGE_ENTRIES = 500
# A few hands, so that a recall reads little that it does not need.
_SHORT_PAGE_ENTRIES = 100

_STORED = """
    FROM croupier.audit_snapshots WHERE subject = %(subject)s
        AND EXISTS (SELECT 1 FROM croupier.audit_place WHERE layout = %(layout)s)
"""
# Those in the database, and those that the caller found in archive files.
_MARKS = f"""
    WITH mark (version, hand, time_ms) AS (
        SELECT version, hand, time_ms {_STORED} UNION
        SELECT * FROM unnest(%(versions)s::bigint[], %(hands)s::bigint[], %(times)s::bigint[])
    )
"""
_SNAPSHOT = f"""
    SELECT version, state {_STORED} AND version <= %(version)s AND hand < %(hand)s
    ORDER BY version DESC LIMIT 1
"""
# A corrected clock puts times out of order. So the entries near a moment lie after the snapshot
# that is dated just before it, before the one that is dated just after it, or after the last.
_SPANS_NEAR = f"""
    {_MARKS}, span AS (
        SELECT version AS after, time_ms AS from_ms,
            lead(version, 1, 9223372036854775807) OVER by_version AS last,
            lead(time_ms) OVER by_version AS until_ms
        FROM (
            SELECT version, time_ms FROM mark UNION ALL SELECT 0, 0
        ) AS snapshot WINDOW by_version AS (ORDER BY version)
    )
    SELECT after - 1, last FROM span WHERE until_ms IS NULL OR after IN (
        (SELECT after FROM span WHERE from_ms <= %(ms)s ORDER BY from_ms DESC, after DESC LIMIT 1),
        (SELECT after FROM span WHERE until_ms > %(ms)s ORDER BY until_ms, after LIMIT 1)
    )
"""
_OF_TABLE = (
    "SELECT time_ms, version FROM croupier.journal WHERE stream = %(subject)s AND stream <> log"
)
_OF_LEDGER = "SELECT time_ms, position AS version FROM croupier.journal WHERE log = 'ledger'"
_LAST = "ORDER BY version DESC LIMIT 1"
_NEAREST = """
    WHERE version > %(after)s AND version <= %(last)s AND time_ms <= %(ms)s
    ORDER BY time_ms DESC, version DESC LIMIT 1
"""
# The snapshots that enclose all those which are dated within a span of time.
_VERSIONS_WITHIN = f"""
    {_MARKS} SELECT (
        SELECT max(version) FROM mark WHERE hand < %(hand)s AND version < coalesce(
            (SELECT min(version) FROM mark WHERE time_ms >= %(from_ms)s), 9223372036854775807
        )
    ), (
        SELECT min(version) FROM mark WHERE version > coalesce(
            (SELECT max(version) FROM mark WHERE time_ms < %(until_ms)s), 0
        )
    )
"""
_ARCHIVED_OF_STREAM = "SELECT max(last_version) FROM croupier.archive_streams WHERE stream = %s"
_ARCHIVED_OF_LEDGER = "SELECT max(last_position) FROM croupier.archive_ranges WHERE log = %s"
_LAST_OF_STATEMENT = """
    SELECT * FROM croupier.journal WHERE stream = %s AND stream <> log AND position + 0 <= %s
    ORDER BY version DESC LIMIT 1
"""


@contextmanager
def known_versions() -> Iterator[None]:
    """Refuses a call that meets what only a newer release can have written."""
    try:
        yield
    except (UnknownEvent, UnknownGame) as unknown:
        raise Refused(HistoryReason.NEWER_HISTORY, str(unknown)) from None


class History:
    def __init__(self, journal: Journal, archived: ArchivedIndex) -> None:
        self._journal, self._archived = journal, archived

    async def pages(
        self, table_id: str, after: int, *, follow: bool = False, size: int = _PAGE_ENTRIES
    ) -> AsyncIterator[list[Entry]]:
        while True:
            if page := await self._entries(table_id, after, size):
                yield page
                after = page[-1].version
            if len(page) < size:
                if not follow:
                    return
                await asyncio.sleep(POLL_S)

    async def table_before(
        self, table_id: str, *, version: int = LATEST, hand: int = LATEST
    ) -> Table:
        """The latest known state up to the version, and before the hand."""
        if snapshot := await self._snapshot(table_id, version, hand):
            return load_table(snapshot[1])
        for opening in await self._journal.stream(table_id, 0, limit=1):
            return opened_by(opening)
        raise Refused(HistoryReason.NO_SUCH_TABLE, table_id)

    async def table_at(self, table_id: str, version: int, time_ms: int) -> Table:
        version = min(version, await self._version_at(table_id, time_ms))
        table = await self.table_before(table_id, version=version)
        async for recorded in self._after(table):
            if recorded.entry.version > version:
                break
            with known_versions():
                table.evolve(recorded.fact)
        if not table.version:
            raise Refused(HistoryReason.NO_SUCH_TABLE, f"{table_id} was opened later")
        return table

    async def versions_within(
        self, table_id: str, hand: int, from_ms: int, until_ms: int
    ) -> tuple[int, int]:
        """Two versions that enclose a hand, or else a span of time: (after this, up to this)."""
        if not (end := await self._end(table_id)):
            raise Refused(HistoryReason.NO_SUCH_TABLE, table_id)
        span = {"from_ms": LATEST if hand else from_ms, "until_ms": until_ms}
        marks = await self._archived.marks(table_id, hand=hand, moments_ms=span.values())
        params = _with_marks(table_id, marks) | {"hand": hand or LATEST, **span}
        [(first, last)] = await self._journal.rows(_VERSIONS_WITHIN, params)
        return first or 0, last or end[1]

    async def hand(self, table_id: str, number: int) -> tuple[Table, list[TableEntry]]:
        """The table just before a finished hand, and that hand's events."""
        table = await self.table_before(table_id, hand=number)
        events: list[TableEntry] = []
        async for recorded in self._after(table):
            if events or (recorded.name == "hand_started" and recorded.fact.event.hand == number):
                events.append(recorded)
                if recorded.name in HAND_ENDS:
                    return table, events
            elif table.hand_number < number:
                with known_versions():
                    table.evolve(recorded.fact)
            else:
                break
        reason = HistoryReason.HAND_IN_PLAY if events else HistoryReason.HAND_NOT_FOUND
        raise Refused(reason, f"{table_id} hand {number}")

    async def hand_events(
        self, table_id: str, first_version: int, last_version: int
    ) -> list[TableEvent]:
        """The events of the finished hand between two versions, and its later shows."""
        count = last_version - first_version + 1
        entries = await self._entries(table_id, first_version - 1, count)
        events = [TableEvent.FromString(entry.body) for entry in entries]
        own = [event for event in events if not event.HasField("hand_shown")]
        return own + await self.shows_after(events[-1])

    async def shows_after(self, end: TableEvent) -> list[TableEvent]:
        """The events in which players showed, by choice, their cards of the hand that ended so."""
        shows: list[TableEvent] = []
        if not end.HasField("showdown"):
            return shows
        # A hand can be shown from its showdown until the table's next.
        async for page in self.pages(end.table_id, end.version, size=_SHORT_PAGE_ENTRIES):
            for entry in page:
                if entry.kind == "showdown":
                    return shows
                if entry.kind == "deal":
                    event = TableEvent.FromString(entry.body)
                    shows += [event] if event.hand_shown.hand == end.hand else []
        return shows

    async def balance_at(self, player_id: str, time_ms: int) -> GetPastBalanceResponse:
        statement = accounts.player(player_id)
        position = await self._version_at(BOOKS, time_ms)
        lines = await self._last_line(statement, position)
        if not (lines or await self._journal.stream(statement, 0, limit=1)):
            raise Refused(HistoryReason.NO_SUCH_PLAYER, player_id)
        projection = await self._projection_at(position)
        return GetPastBalanceResponse(
            available_cents=LedgerEvent.FromString(lines[0].body).available_cents if lines else 0,
            at_tables_cents=projection.owned_cents(player_id, accounts.CHIPS),
            held_cents=projection.owned_cents(player_id, accounts.HELD),
        )

    async def _entries(self, table_id: str, after: int, limit: int) -> list[Entry]:
        return await self._journal.stream(table_id, after, limit)

    async def _after(self, table: Table) -> AsyncIterator[TableEntry]:
        async for page in self.pages(table.id, table.version, size=_SHORT_PAGE_ENTRIES):
            for entry in page:
                yield TableEntry.of(entry)

    async def _snapshot(self, subject: str, version: int, hand: int) -> tuple[int, bytes] | None:
        params = {"subject": subject, "version": version, "hand": hand, "layout": LAYOUT}
        rows = await self._journal.rows(_SNAPSHOT, params)
        stored = (rows[0][0], rows[0][1]) if rows else None
        archived = await self._archived.snapshot(
            subject,
            lambda mark: mark.version <= version and mark.hand < hand,
            after=stored[0] if stored else 0,
        )
        return archived or stored

    async def _archived_until(self, subject: str) -> int:
        """The last version of a stream, or position of the ledger, that a file holds."""
        query = _ARCHIVED_OF_LEDGER if subject == BOOKS else _ARCHIVED_OF_STREAM
        [(last,)] = await self._journal.rows(query, (subject or LEDGER_LOG,))
        return last or 0

    async def _dated(self, subject: str, after: int, last: int) -> list[tuple[int, int]]:
        """The time and the version of each entry in a span of a table, or of the books."""
        dated: list[tuple[int, int]] = []
        while (limit := min(last - after, _PAGE_ENTRIES)) > 0:
            if subject == BOOKS:
                page = await self._journal.read(LEDGER_LOG, after, limit)
                dated += ((entry.time_ms, entry.position) for entry in page)
            else:
                page = await self._journal.stream(subject, after, limit)
                dated += ((entry.time_ms, entry.version) for entry in page)
            after = dated[-1][1] if page else last
        return dated

    async def _end(self, subject: str) -> tuple[int, int] | None:
        """The time and the version of the last entry of a table, or of the books."""
        rows = await self._journal.rows(f"{_entries_of(subject)} {_LAST}", {"subject": subject})
        if (last := await self._archived_until(subject)) > (rows[0][1] if rows else 0):
            return max(await self._dated(subject, last - 1, last), default=None)
        return (rows[0][0], rows[0][1]) if rows else None

    async def _version_at(self, subject: str, time_ms: int) -> int:
        """The last version if it is dated by that time, or else the one dated nearest before."""
        if (end := await self._end(subject)) and end[0] <= time_ms:
            return end[1]
        marks = await self._archived.marks(subject, moments_ms=[time_ms])
        params, nearest = _with_marks(subject, marks) | {"ms": time_ms}, [(0, 0)]
        query: LiteralString = f"SELECT * FROM ({_entries_of(subject)}) AS entry {_NEAREST}"
        for after, last in await self._journal.rows(_SPANS_NEAR, params):
            nearest += await self._journal.rows(query, params | {"after": after, "last": last})
            archived = max(after, 0), min(last, await self._archived_until(subject))
            nearest += (
                each for each in await self._dated(subject, *archived) if each[0] <= time_ms
            )
        return max(nearest)[1]

    async def _last_line(self, statement: str, position: int) -> list[Entry]:
        """A statement's last line up to a position of the ledger, if it has one."""
        lines = await self._journal.entries(_LAST_OF_STATEMENT, (statement, position))
        # A later line may be in a file. It is found by bisecting the versions.
        low, high = lines[0].version if lines else 0, await self._archived_until(statement)
        while low < high:
            middle = (low + high + 1) // 2
            found = await self._journal.stream(statement, middle - 1, limit=1)
            if found and found[0].position <= position:
                lines, low = found, middle
            else:
                high = middle - 1
        return lines

    async def _projection_at(self, last_position: int) -> LedgerProjection:
        position, projection = 0, LedgerProjection()
        if snapshot := await self._snapshot(BOOKS, last_position, LATEST):
            position, projection = snapshot[0], PROJECTION_JSON.validate_json(snapshot[1])
        while page := await self._journal.read(LEDGER_LOG, position):
            for entry in page:
                if entry.position > last_position:
                    return projection
                if entry.kind != LOG_TAKEN:
                    event = LedgerEvent.FromString(entry.body)
                    projection.follow(entry, event, entry.kind, posted(event))
            position = page[-1].position
        return projection


def _entries_of(subject: str) -> LiteralString:
    return _OF_LEDGER if subject == BOOKS else _OF_TABLE


def _with_marks(subject: str, marks: Sequence[Mark]) -> dict[str, Any]:
    """The parameters of `_MARKS`."""
    return {
        "subject": subject,
        "layout": LAYOUT,
        "versions": [mark.version for mark in marks],
        "hands": [mark.hand for mark in marks],
        "times": [mark.time_ms for mark in marks],
    }
