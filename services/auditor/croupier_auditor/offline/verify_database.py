"""Verifies a floor's database together with its archive, as a routine audit or a full one."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from google.protobuf.message import DecodeError

from croupier.journal import LEDGER_LOG, LOG_TAKEN, BlockingJournal
from croupier.journal.archive import ArchiveError, Listed
from croupier.journal.archive.checks import check_file, check_kept, check_records
from croupier.ledger.postings import posted
from croupier.v1.audit_log_pb2 import Finding
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.inputs import WalletBooks
from croupier_auditor.offline.archived import NOTHING_ARCHIVED, Archived, damage_finding
from croupier_auditor.offline.source import DatabaseSource, connect
from croupier_auditor.offline.verify import ArchivedSpan, Progress, Verdict, verify


def verify_database(
    source: DatabaseSource,
    public_keys: Mapping[str, bytes],
    keys: Path | None,
    progress: Progress = lambda events: None,
    *,
    full: bool = False,
    processes: int = 0,
) -> Verdict:
    """A routine audit starts from the state that the last file holds. A full one reads them all."""
    known: list[Finding] = []

    def passes(check: Callable[[], object]) -> bool:
        try:
            check()
        except ArchiveError as error:
            known.append(damage_finding(error))
            return False
        return True

    with connect(source.dsn) as connection:
        journal = BlockingJournal(connection, source.archive)
        with connection.transaction():
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            files = journal.files()
            is_signed = passes(partial(check_records, files, public_keys))
            if files and is_signed:
                passes(partial(check_kept, connection, files[-1]))
        folder = journal.archive
        check = partial(check_file, connection, folder) if full else folder.check_present
        are_sound = [passes(partial(check, listed)) for listed in files]
    # A file that was added after the heads were read is left to the next audit.
    files = [listed for listed in files if is_signed and _ends_by(listed, source)]
    archived = NOTHING_ARCHIVED
    # After a damaged file a full audit goes on as a routine one, so that the rest is checked.
    if not (full and all(are_sound)):
        try:
            archived = Archived.if_resumable(folder, files)
            books = source.wallet_books and _rolled_forward(source.wallet_books, archived)
            source = replace(source, first_checkpoint=archived.checkpoint, wallet_books=books)
        except ArchiveError as error:
            known.append(damage_finding(error))
            archived = NOTHING_ARCHIVED
    verdict = verify(
        source, public_keys, keys, progress, processes=processes, archived=archived, known=known
    )
    verdict.relied_on = _spans(archived.files)
    verdict.reread = [] if archived.files or known else _spans(files)
    return verdict


def _ends_by(listed: Listed, source: DatabaseSource) -> bool:
    return all(head.position <= source.heads[log].position for log, head in listed.heads.items())


def _rolled_forward(books: WalletBooks, archived: Archived) -> WalletBooks:
    """Brings balances that were saved before the cut up to it, where they can be compared."""
    balances, position = Counter(books.balances), books.position
    for entry in archived.entries_after(LEDGER_LOG, position):
        position = entry.position
        if entry.kind != LOG_TAKEN:
            # Skips an entry that cannot be decoded. Its finding was acknowledged.
            with suppress(DecodeError):
                for account, cents in posted(LedgerEvent.FromString(entry.body)):
                    balances[account] += cents
    return WalletBooks(position, balances)


def _spans(files: Sequence[Listed]) -> list[ArchivedSpan]:
    records = ((listed.name, listed.record) for listed in files)
    return [ArchivedSpan(name, r.entries, r.hands, r.checkpoint_ms) for name, r in records]
