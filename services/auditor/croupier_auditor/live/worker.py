"""The worker process, in which the service checks the journal at the lowest CPU priority.

It only reads. Given the heads, it replies with an `IndexBatch`, which the service commits.

It is a process because a starved thread would hold the interpreter's lock and delay checkpoints. A
process cannot raise its priority again, so it lowers it only after its first reply, and the service
starts a new one when a caller waits.
"""

import pickle
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import cast

import psycopg
from google.protobuf.message import DecodeError

from croupier.games.table.snapshot import load_table
from croupier.games.table.state import Table
from croupier.garbage_collection import collect_seldom
from croupier.journal import BlockingJournal, Entry, Head
from croupier.journal.archive import ArchiveError
from croupier.runtime.security.keys import Keys
from croupier.v1.audit_log_pb2 import Checkpoint
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checkpoints.format import in_force
from croupier_auditor.checks.audit import Audit, AuditCursor, PriorState
from croupier_auditor.checks.books import Statement
from croupier_auditor.checks.control import KINDS_THAT_BIND, ControlHistory
from croupier_auditor.checks.findings import Findings
from croupier_auditor.checks.table import CheckContext
from croupier_auditor.checks.voids import Voids
from croupier_auditor.index.batch import (
    CURSOR_JSON,
    READ_CURSOR,
    RELEASE,
    IndexBatch,
    stored_cursor,
)
from croupier_auditor.index.indexer import Indexer
from croupier_auditor.index.places import CUT
from croupier_auditor.live.priority import lower_priority
from croupier_auditor.offline.source import (
    connect,
    read_entries,
    read_pages,
)

LENGTH_BYTES = 4

_EVENTS_PER_BATCH = 50_000

_SNAPSHOT = """
    SELECT state FROM croupier.audit_snapshots WHERE subject = %s AND version < %s
    ORDER BY version DESC LIMIT 1
"""
# The subquery walks back only as far as that moment, however long the statement. Cash stays in the
# database when it is archived, as the control log does.
_KIND_SINCE = """
    SELECT * FROM croupier.journal
    WHERE stream = %(stream)s AND stream <> log AND kind = %(kind)s AND version < %(version)s
        AND version > coalesce((
            SELECT version FROM croupier.journal
            WHERE stream = %(stream)s AND stream <> log AND version < %(version)s
                AND time_ms <= %(since_ms)s
            ORDER BY version DESC LIMIT 1
        ), 0)
    ORDER BY version
"""
_CONTROL = (
    "SELECT * FROM croupier.control WHERE position <= %s AND kind = ANY(%s) ORDER BY position"
)


class StoredTables(PriorState):
    """For a start from nothing, which looks up only the tables that it has since forgotten."""

    def __init__(self, journal: BlockingJournal) -> None:
        self._journal, self._connection = journal, journal.connection

    def table_before(self, entry: Entry) -> tuple[Table | None, list[Entry]]:
        row = self._connection.execute(_SNAPSHOT, (entry.stream, entry.version)).fetchone()
        table = load_table(row[0]) if row else None
        return table, self._before(entry, table.version if table else 0)

    def _before(self, entry: Entry, after: int) -> list[Entry]:
        earlier = self._journal.stream(entry.stream, after, max(entry.version - 1 - after, 0))
        return [each for each in earlier if each.version < entry.version]


class StoredPriorState(StoredTables):
    """Reads earlier state from Postgres as it is needed, so that a start is always quick."""

    def stream_before(self, entry: Entry) -> list[Entry]:
        return self._before(entry, 0)

    def statement_before(self, entry: Entry) -> Statement:
        for line in self._before(entry, entry.version - 2):
            return Statement(line.version, LedgerEvent.FromString(line.body).available_cents)
        return Statement()

    def cash_before(self, entry: Entry, since_ms: int) -> Iterator[tuple[Entry, LedgerEvent]]:
        params = entry._asdict() | {"since_ms": since_ms}
        for line in read_entries(self._connection, _KIND_SINCE, params):
            # Skips an entry that cannot be decoded. The check of columns has reported it.
            with suppress(DecodeError):
                yield line, LedgerEvent.FromString(line.body)

    def entries_at(self, places: Sequence[tuple[str, int]]) -> list[Entry]:
        return self._journal.at(places)

    def binding_control(self, last_position: int) -> list[Entry]:
        return read_entries(self._connection, _CONTROL, (last_position, list(KINDS_THAT_BIND)))


class AuditWorker:
    def __init__(
        self, journal: BlockingJournal, keys: Keys, restores: Sequence[Checkpoint]
    ) -> None:
        stored = stored_cursor(journal.connection.execute(READ_CURSOR).fetchall())
        cursor = stored or AuditCursor()
        self._journal, self._findings = journal, Findings()
        self._indexer = Indexer(cursor.projection, IndexBatch(first=stored is None))
        self._context = CheckContext(
            self._findings.report,
            ControlHistory(),
            keys.auditor_seal().open,
            self._indexer,
            voids=Voids(in_force(restores)),
            met_unknown_version=bool(cursor.outdated_release),
        )
        prior = StoredPriorState(journal) if stored else StoredTables(journal)
        self._audit = Audit(self._context, cursor, prior)

    def check(self, heads: Mapping[str, Head]) -> IndexBatch:
        """Checks one batch of entries towards the heads, and gives its rows and findings."""
        enough = self._checked() + _EVENTS_PER_BATCH
        moment = {log: head.position for log, head in heads.items()}
        for _ in self._audit.run(partial(read_pages, self._journal, heads), [moment]):
            if self._checked() >= enough:
                break
        for log in self._audit.logs.values():
            log.forget_closed_tables()
        batch, self._indexer.batch = self._indexer.batch, IndexBatch()
        batch.leave_out_archived(dict(self._journal.connection.execute(CUT).fetchall()))
        batch.findings = self._findings.take()
        batch.heads = {log: chain.head for log, chain in self._audit.chains.items()}
        cursor, batch.is_too_old = self._audit.cursor(), self._context.met_unknown_version
        cursor.outdated_release = RELEASE if batch.is_too_old else ""
        batch.cursor, batch.freezes = CURSOR_JSON.dump_json(cursor), cursor.projection.freezes
        return batch

    def _checked(self) -> int:
        return sum(chain.head.position for chain in self._audit.chains.values())


def main() -> None:
    """Replies to the service's requests, until the service closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    requests = cast(BufferedReader, sys.stdin.buffer)
    if not requests.peek():
        return
    dsn, archive, keys, restores = pickle.load(requests)
    worker = AuditWorker(BlockingJournal(connect(dsn), archive), Keys(Path(keys)), restores)
    collect_seldom()
    while requests.peek():
        _reply(worker.check(pickle.load(requests)))
        lower_priority()


def _reply(outcome: IndexBatch | ArchiveError) -> None:
    reply = pickle.dumps(outcome)
    sys.stdout.buffer.write(len(reply).to_bytes(LENGTH_BYTES) + reply)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    # Exits quietly when Postgres is away. The service logs that, and starts another worker.
    with suppress(psycopg.OperationalError):
        try:
            main()
        except ArchiveError as error:
            _reply(error)
