"""One run of the archiver.

For each file it audits the history, writes the file, reads it back and waits for its copies in the
mirror and the bucket. Then one transaction lists the file and deletes its rows. A kill before that
commit changes nothing.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import psycopg

from croupier.bus import BusError
from croupier.journal import LEDGER_LOG, TABLE_LOGS, BlockingJournal, JournalError
from croupier.journal.archive import Listed
from croupier.journal.archive.moving import Written, add_file, write_file
from croupier.journal.archive.records import heads_of
from croupier.journal.entry import as_entries
from croupier.journal.queries import ACKNOWLEDGEMENTS, LAST_POSITION
from croupier.journal.schema import migrations
from croupier.runtime.errors import SetupError
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import make_private_folder, private_draft
from croupier.runtime.wall_clock import now_ms
from croupier.v1.archive_pb2 import ArchiveRecord
from croupier.v1.audit_log_pb2 import Checkpoint
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checkpoints.format import readable
from croupier_auditor.checks.acknowledgements import FindingsOnRecord
from croupier_auditor.checks.findings import Check
from croupier_auditor.offline.archive_step import NotAudited, audit_cut, drop_archived_rows
from croupier_ops.archiving import drafts
from croupier_ops.archiving.copies import copy_to_bucket
from croupier_ops.archiving.cuts import Published, due, is_history, next_cut
from croupier_ops.archiving.holds import Holds
from croupier_ops.archiving.space import reclaim_space
from croupier_ops.errors import UsageError

_LOCK = 0x41524348
# How long to wait on a running floor for a checkpoint, and then for the relay.
_CATCH_UP_S = 15.0

_SET_STATUS = """
    WITH last AS (DELETE FROM croupier.archive_status RETURNING caught_up_ms)
    INSERT INTO croupier.archive_status
    VALUES (coalesce(%s, (SELECT max(caught_up_ms) FROM last)), %s)
"""
_FAILURES = (psycopg.Error, JournalError, NotAudited, BusError, OSError, SetupError, UsageError)


@dataclass(frozen=True)
class Site:
    """All that the archiver needs of a floor."""

    # As the role `croupier_archiver`.
    dsn: str = field(repr=False)
    nats_url: str = field(repr=False)
    keys: Keys
    checkpoints: Path
    archive: Path
    is_running: bool = True
    # As the tables' owner, who alone may vacuum them.
    owner_dsn: str = field(default="", repr=False)
    # Returns once the floor's mirror holds the file, or raises.
    await_mirror: Callable[[Path], None] = lambda file: None
    # The URL of a bucket that must hold the file too, if any.
    copy_to: str = field(default="", repr=False)


@dataclass
class Outcome:
    files: list[Listed] = field(default_factory=list)
    deleted_rows: int = 0
    held_hands: int = 0
    # Why some history that is old enough stays in the database.
    failure: str = ""


def archive_until(site: Site, until_ms: int | None) -> Outcome:
    """Archives the history up to a time, or all that is ready. Files before a failure stand."""
    outcome = Outcome()
    try:
        # As the owner if it can, since an older release's database lacks the archiver's role.
        _check_migrated(site.owner_dsn or site.dsn)
        with psycopg.connect(site.dsn, autocommit=True, connect_timeout=5) as connection:
            connection.execute("SELECT pg_advisory_lock(%s)", (_LOCK,))
            try:
                _Run(site, BlockingJournal(connection, site.archive), outcome).archive(until_ms)
            except _FAILURES as error:
                outcome.failure = _describe(error)
            connection.execute(
                _SET_STATUS, (None if outcome.failure else now_ms(), outcome.failure)
            )
            if outcome.files and site.owner_dsn:
                reclaim_space(site.owner_dsn, outcome.deleted_rows, is_running=site.is_running)
    except _FAILURES as error:
        outcome.failure = outcome.failure or _describe(error)
    return outcome


class _Run:
    def __init__(self, site: Site, journal: BlockingJournal, outcome: Outcome) -> None:
        self._site, self._journal, self._outcome = site, journal, outcome
        self._connection, self._checkpoints = journal.connection, CheckpointFolder(site.checkpoints)
        self._files = journal.files()

    def archive(self, until_ms: int | None) -> None:
        if not self._site.archive.exists():
            make_private_folder(self._site.archive)
        drafts.clear_up(self._site.archive, [listed.name for listed in self._files])
        # A folder that lacks the last file is not the one that the services read.
        for listed in self._files[-1:]:
            self._journal.archive.check_present(listed)
        until_ms = self._await_checkpoint() if until_ms is None else until_ms
        if not any(True for _ in self._due(until_ms)):
            return
        published = self._await_relay(until_ms)
        while cut := next_cut(
            self._journal, heads_of(self._last), filter(published.covers, self._due(until_ms))
        ):
            self._add_file(cut)
        if next_cut(self._journal, heads_of(self._last), self._due(until_ms)):
            raise UsageError(
                "Some table events have not reached NATS. A running dealer publishes them"
            )

    @property
    def _last(self) -> ArchiveRecord:
        return self._files[-1].record if self._files else ArchiveRecord()

    def _due(self, until_ms: int) -> Iterator[Checkpoint]:
        last = self._last.checkpoint
        later = (each for each in readable(self._checkpoints.lines(last)) if each.number > last)
        return due(later, until_ms)

    def _await_checkpoint(self) -> int:
        """Waits for a checkpoint of all the play so far, and gives its time."""
        ends = {
            log: position
            for log in (*TABLE_LOGS, LEDGER_LOG)
            for (position,) in self._connection.execute(LAST_POSITION, (log,))
        }
        for _ in self._tries():
            last = self._checkpoints.last() or Checkpoint()
            signed = {head.log: head.position for head in last.heads}
            if all(signed.get(log, 0) >= end for log, end in ends.items()):
                break
        return max(last.time_ms, now_ms())

    def _await_relay(self, until_ms: int) -> Published:
        last = max(self._due(until_ms), key=lambda checkpoint: checkpoint.number)
        for _ in self._tries():
            published = Published.read(self._site.nats_url, self._journal)
            if published.covers(last) or not is_history(self._journal, last):
                break
        return published

    def _tries(self) -> Iterator[None]:
        give_up_at = time.monotonic() + _CATCH_UP_S
        yield
        while self._site.is_running and time.monotonic() < give_up_at:
            time.sleep(0.2)
            yield

    def _add_file(self, cut: Checkpoint) -> None:
        site, journal = self._site, self._journal
        audited = audit_cut(site.dsn, site.checkpoints, site.keys, site.archive, cut)
        record = ArchiveRecord(
            checkpoint=cut.number,
            checkpoint_ms=cut.time_ms,
            heads=cut.heads,
            hands=audited.hands,
            index_summary=audited.summary,
        )
        draft = drafts.new_draft(site.archive)
        with self._connection.transaction(), private_draft(draft) as out:
            self._connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            holds = Holds(journal, heads_of(record), audited.unfinished)
            written = write_file(journal, out, record, audited.parts, holds.covers, site.keys)
            self._check_breaks(written)
        drafts.put_in_place(draft, written.listed.name)
        rows = written.read_back(journal)
        site.await_mirror(site.archive / written.listed.name)
        if site.copy_to:
            copy_to_bucket(site.copy_to, site.archive / written.listed.name)
        with self._connection.transaction():
            deleted = add_file(self._connection, rows, written)
            drop_archived_rows(self._connection, written.listed.heads)
        self._files.append(written.listed)
        self._outcome.files.append(written.listed)
        self._outcome.deleted_rows += deleted
        self._outcome.held_hands = holds.hands
        drafts.clear_up(site.archive, [written.listed.name])

    def _check_breaks(self, written: Written) -> None:
        """Refuses an entry that was changed after the audit read it.

        A chain may break only where two people have acknowledged that: at an entry, or in the gap
        before it.
        """
        on_record = FindingsOnRecord()
        entries = as_entries(self._connection.execute(ACKNOWLEDGEMENTS))
        on_record.read(entries, self._site.keys.checkpoint_public_keys(), lambda found: None)
        known = {
            (entry.log, entry.position)
            for acknowledgement in on_record.acknowledgements
            for found in acknowledgement.findings
            if found.check == Check.CHAIN
            for entry in self._journal.read(found.log, found.position - 1, 1)
        }
        for log, position in set(written.breaks) - known:
            raise UsageError(f"{log} position {position} was changed while it was being archived")


def _check_migrated(dsn: str) -> None:
    with psycopg.connect(dsn, connect_timeout=5) as connection:
        applied = connection.execute("SELECT number FROM croupier.migrations").fetchall()
    if {number for (number,) in applied} != migrations().keys():
        raise UsageError("The database is another release's. Start the floor with this one first")


def _describe(error: Exception) -> str:
    if isinstance(error, BusError):
        return f"Cannot ask NATS what has been published: {error}"
    if isinstance(error, psycopg.Error):
        # Only the first line, since Postgres's detail may quote a row.
        return "Postgres: " + str(error).partition("\n")[0]
    return str(error)
