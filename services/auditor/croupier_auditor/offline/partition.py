"""One process's share of a verification, from the first entry or from the archive's last cut."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, takewhile
from pathlib import Path

from croupier.journal import LEDGER_LOG, TABLE_LOGS, Entry
from croupier.journal.archive import ArchiveError
from croupier.runtime.security.keys import Keys
from croupier.v1.audit_log_pb2 import Checkpoint
from croupier_auditor.checkpoints.format import in_force, readable
from croupier_auditor.checks.audit import Audit
from croupier_auditor.checks.commitments import Commitments, repeated_prefixes, reuses
from croupier_auditor.checks.control import ControlHistory
from croupier_auditor.checks.findings import Report
from croupier_auditor.checks.observer import AuditObserver
from croupier_auditor.checks.saved_audit import SavedPriorState, load_audit
from croupier_auditor.checks.signatures import moments, signed_heads
from croupier_auditor.checks.table import CheckContext
from croupier_auditor.checks.voids import Voids
from croupier_auditor.offline.archived import Archived, damage_finding
from croupier_auditor.offline.journal_file import DamagedFile
from croupier_auditor.offline.source import JournalSource


@dataclass(frozen=True)
class Partition:
    """The table logs that one process checks. Each also reads the three other logs, all small."""

    source: JournalSource
    table_logs: Sequence[str]
    restores: Sequence[Checkpoint]
    # The folder of the auditor's key, if it is to be had.
    keys: Path | None
    acknowledged_ids: Collection[str]
    archived: Archived

    def begin(self, report: Report, observer: AuditObserver, commitments: Commitments) -> Audit:
        open_seal = Keys(self.keys).auditor_seal().open if self.keys else None
        voids, saved = Voids(in_force(self.restores)), self.archived.saved_audit()
        audit = Audit(
            CheckContext(report, ControlHistory(), open_seal, observer, commitments, voids=voids),
            saved.cursor,
            SavedPriorState(saved, self.archived),
            self.table_logs,
            lambda log: signed_heads(log, self._checkpoints(), self.restores),
            self.source.wallet_books,
        )
        load_audit(audit, saved)
        observer.audit_began(audit.books.projection)
        return audit

    def run(self, audit: Audit, *, last: bool) -> Iterator[None]:
        """Checks up to the source's heads, and yields after each page."""
        for log in audit.chains.values():
            log.check_start(self.archived.entries_at)
        books = self.source.wallet_books
        if books and books.position == audit.chains[LEDGER_LOG].head.position > 0:
            audit.books.compare(*books)
        with self.source.open() as pages:
            yield from audit.run(pages, moments(self._checkpoints(), self.restores), last=last)

    def _checkpoints(self) -> Iterator[Checkpoint]:
        kept = readable(self.source.checkpoint_lines())
        earlier = takewhile(lambda each: each.number <= self.source.checkpoint_count, kept)
        return chain(earlier, filter(None, [self.source.seal]))


def report_reuses(
    source: JournalSource, archived: Archived, recent: Sequence[Commitments], report: Report
) -> None:
    """Reports each hand that has the secret of an earlier one, archived or not."""
    shared = archived.shared_prefixes(recent, report)
    if not (prefixes := shared | repeated_prefixes(recent)):
        return
    files, cut = list(archived.files_with(shared)) if shared else [], archived.heads
    # The check of a partition has reported the damage.
    with suppress(DamagedFile), source.open() as pages:

        def entries_of(log: str) -> Iterator[Entry]:
            in_files = (page for file in files for page in file.pages(log))
            return chain.from_iterable(chain(in_files, pages(log, cut[log].position)))

        try:
            for found in reuses(chain.from_iterable(map(entries_of, TABLE_LOGS)), prefixes):
                report(found)
        except ArchiveError as error:
            report(damage_finding(error))
