"""Verifies a journal, or all that follows its archive, in this process or split among several."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from croupier.gaming_days import Calendar
from croupier.journal import AUDIT_LOG, LEDGER_LOG, LOGS, TABLE_LOGS
from croupier.journal.archive import ArchiveError
from croupier.ledger import accounts
from croupier.runtime.calendars import calendar_from
from croupier.v1.audit_log_pb2 import Acknowledgement, Checkpoint, Finding
from croupier_auditor.checks.acknowledgements import FindingsOnRecord
from croupier_auditor.checks.commitments import Commitments
from croupier_auditor.checks.findings import Check, Findings, causes_first, finding_in_log, with_id
from croupier_auditor.checks.observer import AuditObserver
from croupier_auditor.checks.saved_audit import SavedAudit
from croupier_auditor.checks.signatures import (
    check_signatures,
    report_missing,
)
from croupier_auditor.offline.archived import NOTHING_ARCHIVED, Archived, damage_finding
from croupier_auditor.offline.journal_file import DamagedFile
from croupier_auditor.offline.partition import Partition, report_reuses
from croupier_auditor.offline.processes import process_pool
from croupier_auditor.offline.source import JournalSource, count_events

# The fewest events worth a process. Starting one costs about two thirds of checking them.
_EVENTS_PER_PROCESS = 25_000

# Told how many events have been checked, now and then.
Progress = Callable[[int], None]


@dataclass
class ArchivedSpan:
    file: str
    events: int
    hands: int
    until_ms: int


@dataclass
class Verdict:
    # The likeliest cause first.
    findings: list[Finding] = field(default_factory=list)
    # Open in the audit log, and not found again now.
    logged_findings: list[Finding] = field(default_factory=list)
    acknowledgements: list[Acknowledgement] = field(default_factory=list)
    events: int = 0
    hands: int = 0
    # Hands checked without their secret, which leaves out their shuffle and mucked cards.
    blind_hands: int = 0
    # Table events that the wallet has yet to answer.
    unsettled: int = 0
    findings_journalled: int = 0
    checkpoints: int = 0
    signed_until_ms: int = 0
    # False for a journal of release 0.1.0, whose writers signed nothing.
    vouched: bool = False
    unsigned_events: int = 0
    restores: list[Checkpoint] = field(default_factory=list)
    # The latest freezes that were released. One that is still in force is among the findings.
    released_freezes: list[Finding] = field(default_factory=list)
    owed_to_players_cents: int = 0
    house_cents: int = 0
    cage_cents: int = 0
    calendar: Calendar = field(default_factory=lambda: calendar_from([]))
    # The signed files that stood for their history, and those that were read again.
    relied_on: list[ArchivedSpan] = field(default_factory=list)
    reread: list[ArchivedSpan] = field(default_factory=list)

    @property
    def clean(self) -> bool:
        return not (self.findings or self.logged_findings)


@dataclass
class _Outcome:
    verdict: Verdict
    signed_positions: dict[str, int]
    checkpoints_kept: int
    commitments: Commitments


def verify(
    source: JournalSource,
    public_keys: Mapping[str, bytes],
    keys: Path | None,
    progress: Progress = lambda events: None,
    *,
    observer: AuditObserver | None = None,
    new_observer: Callable[[], AuditObserver] = AuditObserver,
    processes: int = 0,
    archived: Archived = NOTHING_ARCHIVED,
    known: Iterable[Finding] = (),
) -> Verdict:
    """Checks all that follows the archived files. `known` are findings that the caller has made.

    A large journal is split among processes, unless it has an `observer`. `new_observer` makes one
    for each process instead, which must be picklable, and is told only of that process's tables.
    """
    on_record, events, saved = FindingsOnRecord(), count_events(source), archived.saved_audit()
    findings = Findings(closed_ids := on_record.acknowledged_ids)
    for found in chain(known, _read_audit_log(source, public_keys, saved, on_record)):
        findings.report(found)
    first = max(archived.checkpoint, 1)
    signed = check_signatures(source.checkpoint_lines(), public_keys, findings.report, first)
    restores = list(map(Checkpoint.FromString, saved.restores))
    restores += (
        cut
        for cut in signed.restores
        if archived.checkpoint < cut.number <= source.checkpoint_count
    )
    sizes = {
        log: source.heads[log].position - head.position for log, head in archived.heads.items()
    }
    processes = processes or min(os.cpu_count() or 1, sum(sizes.values()) // _EVENTS_PER_PROCESS)
    if observer or processes < 2:
        partition = Partition(source, TABLE_LOGS, restores, keys, closed_ids, archived)
        outcomes = [_check_partition(partition, progress, observer or new_observer())]
    else:
        partitions = [
            Partition(source, logs, restores, keys, closed_ids, archived)
            for logs in _partition_logs(sizes, processes)
        ]
        outcomes = _check_in_processes(partitions, progress, new_observer)

    verdict, signed_positions = outcomes[0].verdict, outcomes[0].signed_positions
    for other in outcomes[1:]:
        verdict.hands += other.verdict.hands
        verdict.blind_hands += other.verdict.blind_hands
        verdict.unsettled += other.verdict.unsettled
        signed_positions |= other.signed_positions
    verdict.hands += saved.hands
    verdict.blind_hands += saved.blind_hands
    due = max(
        outcomes[0].checkpoints_kept, source.checkpoint_count, archived.checkpoint, events > 0
    )
    if due > signed.last.number:
        report_missing(findings.report, max(signed.last.number + 1, first), due)
    in_partitions = (found for outcome in outcomes for found in outcome.verdict.findings)
    for found in chain(_unexpected_data(source), in_partitions):
        findings.report(found)
    report_reuses(source, archived, [each.commitments for each in outcomes], findings.report)
    verdict.findings = causes_first(map(with_id, findings.take()))
    for found in verdict.findings:
        on_record.unacknowledged.pop(found.id, None)
    verdict.logged_findings = list(map(with_id, on_record.unacknowledged.values()))
    verdict.acknowledgements = on_record.acknowledgements
    verdict.events, verdict.unsigned_events = events, events - sum(signed_positions.values())
    verdict.checkpoints, verdict.restores = signed.last.number, restores
    verdict.vouched = source.vouching is not None
    verdict.signed_until_ms = (source.seal or signed.last).time_ms
    return verdict


def _read_audit_log(
    source: JournalSource,
    public_keys: Mapping[str, bytes],
    saved: SavedAudit,
    on_record: FindingsOnRecord,
) -> list[Finding]:
    """Reads findings and acknowledgements into `on_record`, and reports forged ones.

    It runs before the checks, which must know what is acknowledged.
    """
    forged: list[Finding] = []
    on_record.read((e for e in saved.records if e.log == AUDIT_LOG), public_keys, forged.append)
    # The check of a partition will report the damage.
    with suppress(DamagedFile, ArchiveError), source.open() as pages:
        for page in pages(AUDIT_LOG, saved.cursor.head(AUDIT_LOG).position):
            on_record.read(page, public_keys, forged.append)
    return forged


def _unexpected_data(source: JournalSource) -> Iterator[Finding]:
    yield from source.vouching.forgeries if source.vouching else ()
    for log in source.heads.keys() - LOGS:
        yield finding_in_log(Check.CHAIN, log, 1, "only the journal's own logs", "another log")
    books, end = source.wallet_books, source.heads[LEDGER_LOG].position
    if books and books.position > end:
        expected = f"entries up to {books.position}, where the wallet's books stand"
        yield finding_in_log(Check.BALANCE, LEDGER_LOG, end + 1, expected, f"the log ends at {end}")


def _partition_logs(sizes: Mapping[str, int], processes: int) -> list[list[str]]:
    partitions: list[list[str]] = [[] for _ in range(processes)]
    for log in sorted(TABLE_LOGS, key=sizes.__getitem__, reverse=True):
        min(partitions, key=lambda logs: sum(map(sizes.__getitem__, logs))).append(log)
    return list(filter(None, partitions))


def _check_partition(partition: Partition, progress: Progress, observer: AuditObserver) -> _Outcome:
    findings, commitments = Findings(partition.acknowledged_ids), Commitments()
    audit = partition.begin(findings.report, observer, commitments)
    context = audit.context
    # Only one partition counts the logs that all of them read.
    counted = audit.chains if TABLE_LOGS[0] in partition.table_logs else partition.table_logs
    try:
        for _ in partition.run(audit, last=True):
            progress(sum(audit.chains[log].head.position for log in counted))
    except DamagedFile as damage:
        findings.report(damage.finding)
    except ArchiveError as error:
        findings.report(damage_finding(error))
    observer.audit_ended()
    verdict = Verdict(
        findings.take(),
        hands=context.hands,
        blind_hands=context.blind_hands,
        unsettled=audit.unsettled,
    )
    verdict.findings_journalled = audit.findings_journalled
    verdict.released_freezes = list(audit.books.released_freezes)
    verdict.calendar = calendar_from(audit.periods)
    _add_up(audit.books.balances(), verdict)
    signed = {log: each.signed_position for log, each in audit.chains.items()}
    return _Outcome(verdict, signed, audit.checkpoints_kept, commitments)


def _add_up(balances: Mapping[str, int], verdict: Verdict) -> None:
    for account, cents in balances.items():
        if accounts.is_cash(account) or account == accounts.PLAY_MONEY:
            verdict.cage_cents += cents
        elif accounts.may_go_negative(account):
            verdict.house_cents += cents
        else:
            verdict.owed_to_players_cents += cents


def _check_in_processes(
    partitions: Sequence[Partition], progress: Progress, new_observer: Callable[[], AuditObserver]
) -> list[_Outcome]:
    counts = multiprocessing.RawArray("q", len(partitions))
    with process_pool(len(partitions), _share_counts, counts) as pool:
        jobs = [
            pool.submit(_work, number, partition, new_observer())
            for number, partition in enumerate(partitions)
        ]
        while wait(jobs, timeout=0.2).not_done:
            progress(sum(counts))
    return [job.result() for job in jobs]


# Each partition's count of checked events. Shared memory can reach a worker only as it starts.
_counts: Any = None


def _share_counts(counts: Any) -> None:
    global _counts
    _counts = counts


def _work(number: int, partition: Partition, observer: AuditObserver) -> _Outcome:
    return _check_partition(partition, lambda events: _counts.__setitem__(number, events), observer)
