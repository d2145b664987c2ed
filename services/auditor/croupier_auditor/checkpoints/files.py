"""The folder that keeps the signed checkpoints, outside the database."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path

from croupier.journal import START, Head
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import make_private_folder, sync_file, write_private
from croupier.v1.audit_log_pb2 import Checkpoint, Restore
from croupier_auditor.checkpoints.format import (
    MAX_LINE_BYTES,
    BadCheckpoint,
    heads_of,
    in_force,
    new_checkpoint,
    read_line,
    readable,
    signed_line,
)

_CHECKPOINTS_PER_FILE = 10_000


class CheckpointFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: Path | None = None

    def lines(self, first: int = 1) -> Iterator[bytes]:
        """The lines from that checkpoint on. A file's are numbered in a row, from its name."""
        for file in self._files():
            if (earlier := max(first - _first_number(file), 0)) < _CHECKPOINTS_PER_FILE:
                yield from islice(_whole_lines(file), earlier if first > 1 else 0, None)

    def highest(self) -> Checkpoint:
        """The one with the highest number. An old line that is appended again is not taken."""
        highest = Checkpoint()
        for file in reversed(self._files()):
            if highest.number >= _first_number(file) + _CHECKPOINTS_PER_FILE:
                break
            highest = max([highest, *readable(_whole_lines(file))], key=lambda each: each.number)
        return highest

    def lines_after(self, number: int) -> Iterator[tuple[Path, list[bytes]]]:
        """Each file's lines that hold a checkpoint after that number. No signature is checked."""
        for file in self._files():
            lines = [
                line
                for line in _whole_lines(file)
                if any(checkpoint.number > number for checkpoint in readable([line]))
            ]
            if lines:
                yield file, lines

    def last(self) -> Checkpoint | None:
        for file in reversed(self._files()):
            if found := list(readable(_whole_lines(file))):
                return found[-1]
        return None

    def restores(self, public_keys: Mapping[str, bytes]) -> list[Checkpoint]:
        """The signed restores. Only first lines are read, since each restore begins a file."""
        firsts = []
        for file in self._files():
            with suppress(BadCheckpoint):
                firsts += [read_line(line, public_keys) for line in islice(_whole_lines(file), 1)]
        return [checkpoint for checkpoint in firsts if checkpoint.HasField("restore")]

    def add(self, checkpoint: Checkpoint, keys: Keys) -> None:
        """Signs a checkpoint and writes it to disk.

        It appends only to a file that this object began, so a line that a crash tore stays last.
        """
        line = signed_line(checkpoint, keys)
        file, self._file = self._file, None
        if file and file.exists() and checkpoint.number % _CHECKPOINTS_PER_FILE:
            with file.open("ab") as out:
                out.write(line)
                sync_file(out)
        else:
            if not self.path.exists():
                make_private_folder(self.path)
            file = self.path / f"{checkpoint.number:012}-{checkpoint.time_ms}.jsonl"
            write_private(file, line)
        self._file = file

    def _files(self) -> list[Path]:
        return sorted(self.path.glob("[0-9]*.jsonl"))


def record_restore(
    folder: Path,
    keys: Keys,
    heads: Mapping[str, Head],
    reason: str,
    now_ms: int,
    backup_checkpoint: int,
) -> Checkpoint:
    """Signs that the journal went back to these heads. Call it before any service starts.

    `backup_checkpoint` is the number of the last checkpoint in the backup.
    """
    kept = CheckpointFolder(folder)
    last = kept.last() or Checkpoint()
    restores = [each for each in readable(kept.lines()) if each.HasField("restore")]
    since = [each.number for each in restores if each.number > backup_checkpoint]
    ours, theirs = in_force(restores), in_force(restores[: len(restores) - len(since)])
    # The two histories are the same up to the earliest restore that only one of them has.
    forks = [heads, *(heads_of(each) for each in restores if (each in ours) != (each in theirs))]
    losses = [
        Restore.Loss(log=signed.log, first_position=end + 1, last_position=signed.position)
        for signed in last.heads
        if signed.position > (end := min(fork.get(signed.log, START).position for fork in forks))
    ]
    checkpoint = new_checkpoint(last.number + 1, now_ms, heads)
    restore = Restore(losses=losses, reason=reason, abandoned_from=min(since, default=0))
    checkpoint.restore.CopyFrom(restore)
    kept.add(checkpoint, keys)
    return checkpoint


def _first_number(file: Path) -> int:
    return int("".join(takewhile(str.isdecimal, file.name)))


def _whole_lines(file: Path) -> Iterator[bytes]:
    with file.open("rb") as lines:
        while line := lines.readline(MAX_LINE_BYTES):
            # A last line with no end is being written, or was cut short by a crash.
            if line.endswith(b"\n") or len(line) == MAX_LINE_BYTES:
                yield line
