"""Signed checkpoints, and the folder that keeps them. docs/audit.md specifies the format."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from google.protobuf.message import DecodeError

from croupier.journal import START, Head
from croupier.runtime.security.keys import Keys, verify_checkpoint
from croupier.runtime.security.private_files import make_private_folder, sync_file, write_private
from croupier.v1.audit_log_pb2 import Checkpoint, Restore
from croupier.v1.journal_pb2 import Citation

# Signed in front of the message, so that an export's signature cannot pass for a checkpoint's.
CHECKPOINT_LABEL = b"croupier/checkpoint/1"
EXPORT_LABEL = b"croupier/export/1"
MAX_LINE_BYTES = 64 << 10

_VERSION = 1
_CHECKPOINTS_PER_FILE = 10_000


class BadCheckpoint(Exception):
    """A line is not a checkpoint that the floor signed."""


def new_checkpoint(number: int, now_ms: int, heads: Mapping[str, Head]) -> Checkpoint:
    cited = [
        Citation(log=log, position=head.position, hash=head.hash)
        for log, head in sorted(heads.items())
        if head.position > 0
    ]
    return Checkpoint(number=number, time_ms=now_ms, heads=cited)


def heads_of(checkpoint: Checkpoint) -> dict[str, Head]:
    return {head.log: Head(head.position, head.hash) for head in checkpoint.heads}


def signed_line(checkpoint: Checkpoint, keys: Keys, label: bytes = CHECKPOINT_LABEL) -> bytes:
    message = checkpoint.SerializeToString()
    key_id, signature = keys.sign_checkpoint(label + message)
    signed = {"checkpoint": _base64(message), "signature": _base64(signature)}
    return json.dumps({"version": _VERSION, "key": key_id, **signed}).encode() + b"\n"


def read_line(
    line: bytes, public_keys: Mapping[str, bytes] | None, label: bytes = CHECKPOINT_LABEL
) -> Checkpoint:
    """With None for the keys, the signature goes unchecked."""
    try:
        fields = json.loads(line)
        if fields["version"] != _VERSION:
            raise BadCheckpoint("a line of another version, which a newer release may read")
        key_id = str(fields["key"])
        message, signature = (b64decode(fields[name]) for name in ("checkpoint", "signature"))
        checkpoint = Checkpoint.FromString(message)
    except (ValueError, KeyError, TypeError, RecursionError, DecodeError):
        raise BadCheckpoint("a line that cannot be read") from None
    if public_keys is None or verify_checkpoint(public_keys, key_id, label + message, signature):
        return checkpoint
    if key_id in public_keys:
        raise BadCheckpoint("a signature that does not fit")
    raise BadCheckpoint(f"a signature by the unknown key {key_id[:16]!a}")


def readable(lines: Iterable[bytes]) -> Iterator[Checkpoint]:
    """Passes over bad lines and checks no signature, so it is for finding things, not for proof."""
    for line in lines:
        try:
            yield read_line(line, None)
        except BadCheckpoint:
            continue


class CheckpointFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: Path | None = None

    def lines(self) -> Iterator[bytes]:
        for file in self._files():
            yield from _whole_lines(file)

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
        """The signed ones. Each is the first line of a file, since a restore begins its own."""
        firsts = []
        for file in self._files():
            with suppress(BadCheckpoint):
                firsts += [read_line(line, public_keys) for line in islice(_whole_lines(file), 1)]
        return [checkpoint for checkpoint in firsts if checkpoint.HasField("restore")]

    def add(self, checkpoint: Checkpoint, keys: Keys) -> None:
        """Adds only to a file that this object began, so a line that a crash tore stays last."""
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


def in_force(restores: Sequence[Checkpoint]) -> list[Checkpoint]:
    """Those that are part of the history which the last of them went on with."""
    standing: list[Checkpoint] = []
    for restore in reversed(restores):
        if not any(abandons(later, restore) for later in standing):
            standing.append(restore)
    return standing


def abandons(restore: Checkpoint, checkpoint: Checkpoint) -> bool:
    return 0 < restore.restore.abandoned_from <= checkpoint.number < restore.number


def _whole_lines(file: Path) -> Iterator[bytes]:
    with file.open("rb") as lines:
        while line := lines.readline(MAX_LINE_BYTES):
            # A last line with no end is being written, or was cut short by a crash.
            if line.endswith(b"\n") or len(line) == MAX_LINE_BYTES:
                yield line


def _base64(data: bytes) -> str:
    return b64encode(data).decode()
