"""Checks that checkpoints are signed and none is missing, and reads what each proves."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from croupier.journal.entry import START
from croupier.v1.audit_log_pb2 import Checkpoint
from croupier_auditor.checkpoints.format import (
    BadCheckpoint,
    abandons,
    heads_of,
    in_force,
    read_line,
)
from croupier_auditor.checks.chain import SignedHead
from croupier_auditor.checks.findings import Check, Report, finding_in_log
from croupier_auditor.checks.settlement_lag import Moment


@dataclass
class Signatures:
    last: Checkpoint = field(default_factory=Checkpoint)
    restores: list[Checkpoint] = field(default_factory=list)


def check_signatures(
    lines: Iterable[bytes], public_keys: Mapping[str, bytes], report: Report, first: int = 1
) -> Signatures:
    found, due = Signatures(), first
    for line in lines:
        try:
            checkpoint = read_line(line, public_keys)
        except BadCheckpoint as bad:
            report(finding_in_log(Check.CHECKPOINT, "", 0, f"checkpoint {due}", str(bad)))
            due += 1
            continue
        if checkpoint.number > due:
            report_missing(report, due, checkpoint.number - 1)
        if checkpoint.HasField("restore"):
            found.restores.append(checkpoint)
        # An auditor that froze and lost its lease may wake and repeat a number.
        if checkpoint.number > max(found.last.number, first - 1):
            found.last, due = checkpoint, checkpoint.number + 1
    return found


def report_missing(report: Report, first: int, last: int) -> None:
    expected = f"checkpoint {first}" if first == last else f"checkpoints {first} to {last}"
    report(finding_in_log(Check.CHECKPOINT, "", 0, expected, "missing from the checkpoint files"))


def signed_heads(
    log: str, checkpoints: Iterable[Checkpoint], restores: Sequence[Checkpoint]
) -> Iterator[SignedHead]:
    """What the checkpoints signed of one log, less what a later restore says was lost."""
    restores = in_force(restores)
    cuts = [(cut.number, heads_of(cut).get(log, START).position) for cut in restores]
    for checkpoint in checkpoints:
        if any(abandons(restore, checkpoint) for restore in restores):
            continue
        for head in checkpoint.heads:
            if head.log == log and not any(
                number > checkpoint.number and head.position > end for number, end in cuts
            ):
                yield SignedHead(head.position, head.hash, f"checkpoint {checkpoint.number}")


def moments(checkpoints: Iterable[Checkpoint], restores: Sequence[Checkpoint]) -> Iterator[Moment]:
    """The heads of each checkpoint that signed this history, and nothing that a restore lost."""
    restores = in_force(restores)
    cuts = [(cut.number, heads_of(cut)) for cut in restores]
    for checkpoint in checkpoints:
        is_lost = any(
            head.position > heads.get(head.log, START).position
            for number, heads in cuts
            if number > checkpoint.number
            for head in checkpoint.heads
        )
        if not (is_lost or any(abandons(restore, checkpoint) for restore in restores)):
            yield {head.log: head.position for head in checkpoint.heads}
