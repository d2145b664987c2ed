"""An export of what follows a position, and the joining of such parts to a whole export."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import IO, Self

from croupier.journal import AUDIT_LOG, LOGS, START, Entry
from croupier.refusals import CallReason, Refused
from croupier.v1.audit_log_pb2 import AuditEvent
from croupier_auditor.checkpoints.format import readable
from croupier_auditor.checks.inputs import Pages
from croupier_auditor.offline.journal_file import ExportFile, write_sealed
from croupier_auditor.offline.source import DatabaseSource


class DoesNotFollow(Exception):
    """A part does not go on from the files before it."""


@dataclass(frozen=True)
class Since:
    """A `JournalSource` without the entries up to a position in each log."""

    whole: DatabaseSource | ExportFile
    positions: Mapping[str, int]

    @classmethod
    def of(cls, whole: DatabaseSource | ExportFile, positions: Mapping[str, int]) -> Self:
        for log, position in positions.items():
            if position > (end := whole.heads.get(log, START).position):
                detail = f"{log[:50]} ends at {end}, before {position}. Was the floor restored?"
                raise Refused(CallReason.BAD_FIELD, detail)
        return cls(whole, {log: position for log, position in positions.items() if position})

    heads = property(lambda self: self.whole.heads)
    checkpoint_count = property(lambda self: self.whole.checkpoint_count)
    vouching = property(lambda self: self.whole.vouching)
    seal = wallet_books = None

    def checkpoint_lines(self) -> Iterator[bytes]:
        """Those that an export up to the positions may lack."""
        if isinstance(self.whole, ExportFile) or AUDIT_LOG not in self.positions:
            return self.whole.checkpoint_lines()
        # The last that was counted may have been on its way to the folder during that export.
        return replace(self.whole, first_checkpoint=max(self._counted(), 1)).checkpoint_lines()

    @contextmanager
    def open(self) -> Iterator[Pages]:
        with self.whole.open() as pages:
            yield lambda log, after: filter(
                None, pages(log, max(after, self.positions.get(log, 0)))
            )

    def _counted(self) -> int:
        """The first count of checkpoints that the audit log gives after the position."""
        with self.open() as pages:
            for entry in (each for page in pages(AUDIT_LOG, 0) for each in page):
                if entry.kind == "checkpoints_kept":
                    return AuditEvent.FromString(entry.body).checkpoints_kept.count
        return self.whole.checkpoint_count


def join(out: IO[bytes], files: Sequence[ExportFile], progress: Callable[[int], None]) -> None:
    """Writes a whole export from one and the parts that follow it. It has the last one's seal."""

    def pages(log: str, after: int) -> Iterator[list[Entry]]:
        head = START
        for file in files:
            with file.open() as own_pages:
                for number, page in enumerate(filter(None, own_pages(log, head.position))):
                    if not (number or page[0].follows(head.hash)):
                        raise _broken_at(file, log, head.position)
                    head = page[-1].head
                    yield page
            if head != file.heads[log]:
                raise _broken_at(file, log, head.position)

    last = files[-1]
    write_sealed(out, last.public_keys, last.seal_line(), _checkpoints(files), pages, progress)


def _checkpoints(files: Sequence[ExportFile]) -> Iterator[bytes]:
    highest = 0

    def number_of(line: bytes) -> int:
        return max((each.number for each in readable([line])), default=0)

    for file in files:
        for line in dropwhile(
            lambda line, known=highest: 0 < number_of(line) <= known,  # type: ignore[misc]
            file.checkpoint_lines(),
        ):
            highest = max(highest, number_of(line))
            yield line


def _broken_at(file: ExportFile, log: str, position: int) -> DoesNotFollow:
    if (since := file.since.get(log, 0)) > position:
        why = f"it lacks {log} {position + 1} to {since}. Give a whole export, and then every part"
    elif file.heads[log].position < position:
        why = f"its {log} ends before {position}. Give the oldest file first"
    else:
        why = f"its {log} differs at {position}. It is another floor's, or history was changed"
    return DoesNotFollow(f"{file.path} does not follow what is before it: {why}")


def positions_of(source: DatabaseSource | ExportFile) -> dict[str, int]:
    return {log: source.heads[log].position for log in LOGS}
