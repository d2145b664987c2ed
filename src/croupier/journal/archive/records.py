"""The signed record that ends an archive file, and that the catalogue lists it by. Pure."""

import re
from hashlib import sha256
from typing import NamedTuple, Self

from google.protobuf.message import DecodeError

from croupier.journal.entry import LOGS, START, Head, JournalError
from croupier.v1.archive_pb2 import ArchiveRecord, SignedArchiveRecord

MAGIC = b"croupier-archive/1\n"
# Signed in front of the record, so that its signature cannot pass for a checkpoint's.
LABEL = b"croupier/archive/1"
SUFFIX = ".archive"

_NAME = re.compile(r"\d{8,}-[0-9a-f]{12}\.archive")


class ArchiveError(JournalError):
    """An archive file is missing or changed, or the catalogue does not fit it."""

    @property
    def file_name(self) -> str:
        """The file that the message names, without its folder. Empty if it names none."""
        return "".join(_NAME.findall(str(self))[-1:])


class Listed(NamedTuple):
    """A file as the catalogue lists it."""

    name: str
    size: int
    signed: bytes

    @classmethod
    def of(cls, signed: bytes) -> Self:
        """The file that ends with this record. Its name is unique to its content."""
        record = _record_in(signed)
        name = f"{record.number:08}-{sha256(signed).hexdigest()[:12]}{SUFFIX}"
        size = record.contents.offset + record.contents.stored_bytes + len(ending(signed))
        return cls(name, size, signed)

    @property
    def record(self) -> ArchiveRecord:
        return _record_in(self.signed)

    @property
    def heads(self) -> dict[str, Head]:
        """Where each log ends in this file."""
        return heads_of(self.record)

    @property
    def digest(self) -> bytes:
        return sha256(self.signed).digest()


def heads_of(record: ArchiveRecord) -> dict[str, Head]:
    cited = {head.log: Head(head.position, head.hash) for head in record.heads}
    return dict.fromkeys(LOGS, START) | cited


def ending(signed: bytes) -> bytes:
    """A file's last bytes. The length comes last, so that a file can be read with no catalogue."""
    return signed + len(signed).to_bytes(4, "big")


def _record_in(signed: bytes) -> ArchiveRecord:
    try:
        return ArchiveRecord.FromString(SignedArchiveRecord.FromString(signed).record)
    except DecodeError:
        raise ArchiveError("The archive's catalogue has a record that cannot be read") from None
