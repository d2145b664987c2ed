"""The auditor's part in archiving: it audits what is to leave, and makes the file's other parts.

The audit starts from the previous file's state and trusts nothing that is derived in the database.
So a routine audit can start from the state that this one ends with.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf.message import Message
from psycopg import Connection

from croupier.journal import (
    AUDIT_LOG,
    CONTROL_LOG,
    LOGS,
    START,
    TABLE_LOGS,
    BlockingJournal,
    Entry,
    Head,
)
from croupier.journal.archive.checks import check_records
from croupier.journal.queries import ACKNOWLEDGEMENTS
from croupier.runtime.security.keys import Keys
from croupier.v1.audit_log_pb2 import Checkpoint, Finding
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checkpoints.format import heads_of, readable
from croupier_auditor.checks.acknowledgements import FindingsOnRecord
from croupier_auditor.checks.audit import Audit
from croupier_auditor.checks.commitments import Commitments
from croupier_auditor.checks.control import KINDS_THAT_BIND
from croupier_auditor.checks.findings import (
    NEGLECTED,
    Check,
    Findings,
    causes_first,
    finding_in_log,
    with_id,
)
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.checks.observer import AuditObserver
from croupier_auditor.checks.saved_audit import Place, encoded, save_audit
from croupier_auditor.checks.signatures import check_signatures, report_missing
from croupier_auditor.index.archive_parts import index_parts
from croupier_auditor.index.batch import HandRow, IndexBatch, SnapshotRow
from croupier_auditor.index.indexer import Indexer
from croupier_auditor.index.places import DROP_ARCHIVED, is_after
from croupier_auditor.offline.archived import COMMITMENTS_PART, Archived
from croupier_auditor.offline.partition import Partition, report_reuses
from croupier_auditor.offline.source import DatabaseSource, connect, read_entries
from croupier_auditor.offline.state_part import STATE_JSON, STATE_PART

_RECORDS = {CONTROL_LOG: KINDS_THAT_BIND, AUDIT_LOG: ("finding", "findings_acknowledged")}


class NotAudited(Exception):
    """The history up to the cut has open findings, so it must stay in the database."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        first = self.findings[0]
        place = f"{first.log} position {first.position}" if first.log else f"the {first.check}s"
        return (
            f"The audit has an open finding at {place}: expected {first.expected}, and found"
            f" {first.actual}. Run `croupier audit verify`"
        )


class AuditedCut(NamedTuple):
    parts: dict[str, bytes]
    # For the record's `index_summary`.
    summary: bytes
    hands: int
    # The entries that wait for their match, such as a showdown for its settlement.
    unfinished: list[Place]


@dataclass(frozen=True)
class _UpToCheckpoint(DatabaseSource):
    def checkpoint_lines(self) -> Iterator[bytes]:
        def is_early(line: bytes) -> bool:
            return all(each.number <= self.checkpoint_count for each in readable([line]))

        return takewhile(is_early, super().checkpoint_lines())


class _Collector(Indexer):
    """Keeps the hands and snapshots after the previous cut, and the entries of `_RECORDS`."""

    def __init__(self, projection: LedgerProjection, cut: Mapping[str, Head]) -> None:
        super().__init__(projection, IndexBatch())
        self.hands: list[HandRow] = []
        self.snapshots: list[SnapshotRow] = []
        self.records: list[Entry] = []
        self._cut = {log: head.position for log, head in cut.items()}

    def floor_event(self, entry: Entry, event: Message | None) -> None:
        super().floor_event(entry, event)
        if event and event.WhichOneof("fact") in _RECORDS.get(entry.log, ()):
            self.records.append(entry)

    def take_batch(self) -> None:
        batch, self.batch = self.batch, IndexBatch()
        self.hands += (row for row in batch.hands if is_after(row.place, self._cut))
        self.snapshots += (row for row in batch.snapshots if is_after(row.place, self._cut))


def audit_cut(
    dsn: str, checkpoints: Path, keys: Keys, archive: Path, checkpoint: Checkpoint
) -> AuditedCut:
    """Audits from the last file to a checkpoint. Raises `NotAudited` or `ArchiveError`."""
    public_keys, on_record = keys.checkpoint_public_keys(), FindingsOnRecord()
    with connect(dsn) as connection:
        journal = BlockingJournal(connection, archive)
        check_records(files := journal.files(), public_keys)
        # A later acknowledgement counts too. It is signed, and the audit reports any that is not.
        on_record.read(read_entries(connection, ACKNOWLEDGEMENTS, ()), public_keys, lambda _: None)
    findings = Findings(on_record.acknowledged_ids)
    archived = Archived.if_resumable(journal.archive, files)
    previous = Archived(journal.archive, files)
    heads = dict.fromkeys(LOGS, START) | heads_of(checkpoint)
    source = _UpToCheckpoint(
        dsn=dsn,
        checkpoints=checkpoints,
        checkpoint_count=checkpoint.number,
        wallet_books=None,
        heads=heads,
        archive=archive,
        first_checkpoint=archived.checkpoint,
    )
    first = max(archived.checkpoint, 1)
    last = check_signatures(source.checkpoint_lines(), public_keys, findings.report, first).last
    if last.number < checkpoint.number:
        report_missing(findings.report, max(last.number + 1, first), checkpoint.number)
    restores = CheckpointFolder(checkpoints).restores(public_keys)

    def report(found: Finding) -> None:
        # The state carries a freeze or a neglected log, so later audits go on reporting it.
        if found.check != Check.FREEZE and found.actual != NEGLECTED:
            findings.report(found)

    partition = Partition(source, TABLE_LOGS, restores, keys.folder, (), archived)
    audit = partition.begin(report, AuditObserver(), commitments := Commitments())
    collector = audit.context.observer = _Collector(audit.books.projection, previous.heads)
    for _ in partition.run(audit, last=False):
        collector.take_batch()
    collector.take_batch()
    _check_ends(audit, heads, findings)
    report_reuses(source, archived, [commitments], findings.report)

    before = archived.saved_audit()
    saved = save_audit(audit, before.records + collector.records)
    on_record.read((e for e in saved.records if e.kind == "finding"), public_keys, report)
    for found in on_record.unacknowledged.values():
        report(found)
    if open_findings := findings.take():
        raise NotAudited(causes_first(map(with_id, open_findings)))
    saved.hands, saved.blind_hands = (
        saved.hands + before.hands,
        saved.blind_hands + before.blind_hands,
    )
    saved.restores = encoded([each for each in restores if each.number <= checkpoint.number])
    parts, summary = index_parts(collector.hands, collector.snapshots)
    parts |= {STATE_PART: STATE_JSON.dump_json((saved,)), COMMITMENTS_PART: commitments.encode()}
    hands = saved.hands - sum(listed.record.hands for listed in files)
    return AuditedCut(parts, summary.encode(), hands, saved.cursor.open_entries)


def drop_archived_rows(connection: Connection[Any], heads: Mapping[str, Head]) -> None:
    """Deletes the index's hands and snapshots up to the heads, in the caller's transaction."""
    connection.execute(DROP_ARCHIVED, {"cut": [heads[log].position for log in LOGS]}, prepare=False)


def _check_ends(audit: Audit, heads: Mapping[str, Head], findings: Findings) -> None:
    for log, chain in audit.chains.items():
        # An audit stops reading a log when too much of it waits for the wallet.
        if log in audit.logs and audit.logs[log].settlement.claims and chain.head != heads[log]:
            texts = "the wallet's answers", "too many events that wait for them"
            findings.report(finding_in_log(Check.CITATION, log, chain.head.position, *texts))
        else:
            chain.finish()
        if chain.head != heads[log]:
            texts = (
                f"hash {heads[log].hash.hex()}, where the file is to end",
                "another entry or none",
            )
            findings.report(finding_in_log(Check.CHECKPOINT, log, heads[log].position, *texts))
