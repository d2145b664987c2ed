"""Checkpoints as signed lines of text, with no I/O. docs/formats.md specifies the format."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from google.protobuf.message import DecodeError

from croupier.journal.entry import Head
from croupier.runtime.security.signatures import verify_checkpoint
from croupier.v1.audit_log_pb2 import Checkpoint
from croupier.v1.journal_pb2 import Citation

# Signed in front of the message, so that an export's signature cannot pass for a checkpoint's.
CHECKPOINT_LABEL = b"croupier/checkpoint/1"
EXPORT_LABEL = b"croupier/export/1"
MAX_LINE_BYTES = 64 << 10

_VERSION = 1


class Signer(Protocol):
    """Holds the checkpoint key, as `Keys` does."""

    def sign_checkpoint(self, data: bytes) -> tuple[str, bytes]: ...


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


def signed_line(checkpoint: Checkpoint, keys: Signer, label: bytes = CHECKPOINT_LABEL) -> bytes:
    message = checkpoint.SerializeToString()
    key_id, signature = keys.sign_checkpoint(label + message)
    signed = {"checkpoint": _base64(message), "signature": _base64(signature)}
    return json.dumps({"version": _VERSION, "key": key_id, **signed}).encode() + b"\n"


def read_line(
    line: bytes, public_keys: Mapping[str, bytes] | None, label: bytes = CHECKPOINT_LABEL
) -> Checkpoint:
    """Decodes a line and checks its signature, unless `public_keys` is None."""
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


def in_force(restores: Sequence[Checkpoint]) -> list[Checkpoint]:
    """The restores that belong to the current history: those that no later restore abandoned."""
    kept: list[Checkpoint] = []
    for restore in reversed(restores):
        if not any(abandons(later, restore) for later in kept):
            kept.append(restore)
    return kept


def abandons(restore: Checkpoint, checkpoint: Checkpoint) -> bool:
    """Whether a restore went back to a backup that left out this checkpoint's history."""
    return 0 < restore.restore.abandoned_from <= checkpoint.number < restore.number


def _base64(data: bytes) -> str:
    return b64encode(data).decode()
