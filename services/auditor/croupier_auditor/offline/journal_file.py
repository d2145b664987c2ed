"""The journal as one file, to verify elsewhere. docs/formats.md specifies the format."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Self
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from google.protobuf.message import DecodeError

from croupier.journal import LOGS, START, Entry, Head
from croupier.journal.vouchers import VoucherChecker
from croupier.runtime.security.keys import Keys, read_checkpoint_key
from croupier.v1.audit_log_pb2 import Checkpoint, JournalPage, Vouching
from croupier_auditor.checkpoints.format import (
    EXPORT_LABEL,
    MAX_LINE_BYTES,
    BadCheckpoint,
    heads_of,
    new_checkpoint,
    read_line,
    signed_line,
)
from croupier_auditor.checks.findings import Check, finding_in_log
from croupier_auditor.checks.inputs import Pages
from croupier_auditor.checks.vouchers import check_seal
from croupier_auditor.offline.source import JournalSource

FORMAT, PART_FORMAT = "croupier-journal/1", "croupier-journal-part/1"
MAX_PAGE_BYTES, MAX_PAGE_ENTRIES = 4 << 20, 1_000

_ABOUT, _SEAL, _CHECKPOINTS = "about.json", "seal.json", "checkpoints.jsonl"
_LENGTH_BYTES = 4
# All that zipfile raises for damage. It takes some damage for a feature that it lacks.
ZIP_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)


class NotAnExport(Exception):
    """The file is something else, or is of a newer format."""


class DamagedFile(Exception):
    def __init__(self, part: str, cause: object) -> None:
        super().__init__(part, cause)
        self.finding = finding_in_log(Check.FILE, "", 0, f"{part} as it was exported", str(cause))


def write_export(
    out: IO[bytes],
    source: JournalSource,
    keys: Keys,
    now_ms: int,
    progress: Callable[[int], None],
    since: Mapping[str, int] | None = None,
) -> None:
    """With `since`, the source has only what follows those positions, and the file is a part."""
    seal = new_checkpoint(source.checkpoint_count, now_ms, source.heads)
    if source.vouching is not None:
        seal.vouching.CopyFrom(source.vouching)
    public_keys, seal_line = keys.checkpoint_public_keys(), signed_line(seal, keys, EXPORT_LABEL)
    with source.open() as pages:
        write_sealed(out, public_keys, seal_line, source.checkpoint_lines(), pages, progress, since)


def write_sealed(
    out: IO[bytes],
    public_keys: Mapping[str, bytes],
    seal_line: bytes,
    checkpoint_lines: Iterable[bytes],
    pages: Pages,
    progress: Callable[[int], None],
    since: Mapping[str, int] | None = None,
) -> None:
    about: dict[str, object] = {
        "format": FORMAT,
        "public_keys": {key_id: key.hex() for key_id, key in public_keys.items()},
    }
    if since:
        about |= {"format": PART_FORMAT, "since": dict(since)}
    with ZipFile(out, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_ABOUT, json.dumps(about))
        archive.writestr(_SEAL, seal_line)
        with archive.open(_CHECKPOINTS, "w", force_zip64=True) as part:
            part.writelines(checkpoint_lines)
        written = 0
        for log in LOGS:
            with archive.open(f"logs/{log}", "w", force_zip64=True) as part:
                for page in pages(log, 0):
                    for start in range(0, len(page), MAX_PAGE_ENTRIES):
                        part.write(_encode(page[start : start + MAX_PAGE_ENTRIES]))
                    progress(written := written + len(page))


@dataclass(frozen=True)
class ExportFile:
    path: Path
    public_keys: Mapping[str, bytes]
    seal: Checkpoint
    vouching: Vouching | None
    # For a part: the positions that it follows.
    since: Mapping[str, int]
    wallet_books = None

    @classmethod
    def signed_by(cls, path: Path, keys: Path | None, *, or_part: bool = False) -> Self:
        """As `read`, given the file of the floor's public key, or a folder of keys."""
        if keys is None or keys.is_file():
            return cls.read(path, read_checkpoint_key(keys) if keys else None, or_part=or_part)
        folder = Keys(keys)
        writers = None if folder.predates_vouchers else folder
        return cls.read(path, folder.checkpoint_public_keys(), writers, or_part=or_part)

    @classmethod
    def read(
        cls,
        path: Path,
        public_keys: Mapping[str, bytes] | None = None,
        writers: VoucherChecker | None = None,
        *,
        or_part: bool = False,
    ) -> Self:
        """Opens an export and checks its seal, by the file's own public keys if none are given.

        `writers` checks the heads' vouchers. Without it, their keys are the seal's word.
        """
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                raise NotAnExport(f"{path} is not from `croupier audit export --format journal`")
        with _part(path, _ABOUT) as part:
            about = dict(json.loads(part.read(MAX_LINE_BYTES)))
            if about.get("format") == PART_FORMAT and not or_part:
                how = "Add it to the export that it follows, with `croupier audit join`"
                raise NotAnExport(f"{path} is only a part of an export. {how}")
            if about.get("format") not in (FORMAT, PART_FORMAT):
                raise NotAnExport(f"{path} is not in the format {FORMAT}, which this release reads")
            own_keys = {str(id_): bytes.fromhex(key) for id_, key in about["public_keys"].items()}
            since = {str(log): int(at) for log, at in about.get("since", {}).items()}
        public_keys = public_keys or own_keys
        with _part(path, _SEAL) as part:
            seal = read_line(part.read(MAX_LINE_BYTES), public_keys, EXPORT_LABEL)
        if not seal.HasField("vouching"):
            return cls(path, public_keys, seal, None, since)
        forgeries = [*seal.vouching.forgeries, *check_seal(seal, writers)]
        vouching = Vouching(vouchers=seal.vouching.vouchers, forgeries=forgeries)
        return cls(path, public_keys, seal, vouching, since)

    @property
    def heads(self) -> dict[str, Head]:
        return dict.fromkeys(LOGS, START) | heads_of(self.seal)

    @property
    def checkpoint_count(self) -> int:
        return self.seal.number

    def seal_line(self) -> bytes:
        with _part(self.path, _SEAL) as part:
            return part.read(MAX_LINE_BYTES)

    def checkpoint_lines(self) -> Iterator[bytes]:
        with _part(self.path, _CHECKPOINTS) as part:
            yield from iter(partial(part.readline, MAX_LINE_BYTES), b"")

    @contextmanager
    def open(self) -> Iterator[Pages]:
        yield self._pages

    def _pages(self, log: str, after: int) -> Iterator[list[Entry]]:
        end = self.heads[log].position
        with _part(self.path, f"logs/{log}") as part:
            while length := int.from_bytes(part.read(_LENGTH_BYTES)):
                if length > MAX_PAGE_BYTES:
                    raise ValueError(f"a page of {length} bytes")
                page = _decode(log, part.read(length))
                if not page or page[-1].position > end:
                    raise ValueError(f"an empty page, or an entry past {end}, where the seal ends")
                yield [entry for entry in page if entry.position > after] if after else page


@contextmanager
def _part(path: Path, name: str) -> Iterator[IO[bytes]]:
    try:
        with ZipFile(path) as archive:
            # zipfile expands other methods without bound, however few bytes are asked for.
            if archive.getinfo(name).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise ValueError("it is not compressed with Deflate")
            with archive.open(name) as part:
                yield part
    except (*ZIP_DAMAGE, DecodeError, BadCheckpoint, TypeError, AttributeError) as cause:
        raise DamagedFile(name, cause) from None


def _encode(entries: list[Entry]) -> bytes:
    page = JournalPage()
    add = page.entries.add
    for _, position, stream, version, kind, time_ms, request, body, private, hash_ in entries:
        add(
            position=position, stream=stream, version=version, kind=kind, time_ms=time_ms,
            request=request, body=body, private=private, hash=hash_,
        )  # fmt: skip
    encoded, half = page.SerializeToString(), len(entries) // 2
    if half and len(encoded) > MAX_PAGE_BYTES:
        return _encode(entries[:half]) + _encode(entries[half:])
    return len(encoded).to_bytes(_LENGTH_BYTES) + encoded


def _decode(log: str, encoded: bytes) -> list[Entry]:
    entries = JournalPage.FromString(encoded).entries
    if len(entries) > MAX_PAGE_ENTRIES:
        raise ValueError(f"a page of {len(entries)} entries")
    return [
        Entry(
            log, e.position, e.stream, e.version, e.kind, e.time_ms,
            e.request, e.body, e.private, e.hash,
        )
        for e in entries
    ]  # fmt: skip
