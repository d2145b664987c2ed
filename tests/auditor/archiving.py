"""Archives and verifies what a `JournalBuilder` has written, on a real database."""

from dataclasses import replace
from functools import partial

import psycopg

from croupier.journal import BlockingJournal
from croupier.journal.archive.moving import add_file, write_file
from croupier.v1.archive_pb2 import ArchiveRecord
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checkpoints.format import new_checkpoint
from croupier_auditor.offline.archive_step import audit_cut, drop_archived_rows
from croupier_auditor.offline.verify_database import verify_database
from croupier_cli.connect.journal import records_at
from tests.support.archiving import as_archiver


class StoredJournal:
    def __init__(self, builder, database):
        self.builder, self.database, self.keys = builder, database, builder.keys
        self.checkpoints = builder.checkpoints.path
        self.folder = self.checkpoints.parent / "archive"
        self.folder.mkdir(exist_ok=True)

    def store(self):
        """Signs all that has been written, and stores it."""
        self.builder.sign()
        self.builder.store(self.database)

    def archive(self, checkpoint=None):
        """Moves all up to a checkpoint, by default a new one, into a file. Gives the file."""
        if checkpoint is None:
            self.store()
            checkpoint = self.builder.checkpoints.last()
        dsn = as_archiver(self.database.dsn())
        cut = audit_cut(dsn, self.checkpoints, self.keys, self.folder, checkpoint)
        record = ArchiveRecord(
            checkpoint=checkpoint.number,
            checkpoint_ms=checkpoint.time_ms,
            heads=checkpoint.heads,
            hands=cut.hands,
            index_summary=cut.summary,
        )
        with psycopg.connect(dsn, autocommit=True) as connection:
            journal, draft = BlockingJournal(connection, self.folder), self.folder / ".draft"
            with draft.open("wb") as out:
                written = write_file(journal, out, record, cut.parts, lambda _: False, self.keys)
            file = draft.rename(self.folder / written.listed.name)
            with connection.transaction():
                add_file(connection, written.read_back(journal), written)
                drop_archived_rows(connection, written.listed.heads)
        return file

    def verifier(self, checkpoints=None, wallet_books=None):
        """Audits the journal up to its present heads, as often as it is called."""
        with self._records(checkpoints) as records:
            source = replace(records.source, wallet_books=wallet_books)
        return partial(
            verify_database, source, self.keys.checkpoint_public_keys(), self.keys.folder
        )

    def verify(self, checkpoints=None, wallet_books=None, **options):
        return self.verifier(checkpoints, wallet_books)(**options)

    def verdict(self, **options):
        """That of a routine audit, which must be that of a full one."""
        verify = self.verifier()
        routine, full = verify(**options), verify(full=True, **options)
        assert routine.relied_on == full.reread != []
        assert replace(routine, relied_on=[], calendar=full.calendar) == replace(full, reread=[])
        return routine

    def findings(self, **options):
        return self.verdict(**options).findings

    def sign_database(self):
        """Signs the database's heads, as a service may have added to the builder's."""
        last = self.builder.checkpoints.last()
        with self._records() as records:
            checkpoint = new_checkpoint(last.number + 1, last.time_ms, records.source.heads)
        CheckpointFolder(self.checkpoints).add(checkpoint, self.keys)

    def unpacked(self):
        """All that the files hold, uncompressed."""
        with psycopg.connect(self.database.dsn()) as connection:
            journal = BlockingJournal(connection, self.folder)
            files = list(map(journal.archive.open, journal.files()))
        parts = [file.part(name) for file in files for name in file.part_names]
        pages = [page for file in files for log in file.logs for page in file.pages(log)]
        return b"".join([*parts, *(e.body + e.private for page in pages for e in page)])

    def _records(self, checkpoints=None):
        dsn = self.database.dsn("auditor")
        return records_at(dsn, self.keys.folder, checkpoints or self.checkpoints, self.folder)

    def tamper(self, statements):
        self.database.run(f"ALTER TABLE croupier.journal DISABLE TRIGGER USER; {statements}")
