"""Writing one archive file, a block at a time."""

import zlib
from collections.abc import Callable, Iterable
from hashlib import sha256
from itertools import islice
from typing import IO

from croupier.journal.archive.blocks import encode_block
from croupier.journal.archive.folder import MAX_PART_BYTES
from croupier.journal.archive.lookups import Place
from croupier.journal.archive.records import LABEL, MAGIC, ArchiveError, Listed, ending
from croupier.journal.entry import Entry
from croupier.v1.archive_pb2 import ArchiveContents, ArchivePart, ArchiveRecord, SignedArchiveRecord

# A reader of one entry decodes its whole block, which takes a few milliseconds at this size.
BLOCK_ENTRIES = 1_000

Sign = Callable[[bytes], tuple[str, bytes]]


class FileWriter:
    def __init__(self, out: IO[bytes]) -> None:
        self._out, self._offset = out, out.write(MAGIC)
        self._contents, self._entries = ArchiveContents(), 0
        # The entries that do not follow from the one before.
        self.breaks: list[Place] = []

    def add_log(self, previous_hash: bytes, entries: Iterable[Entry]) -> None:
        """Adds all of one log's entries, which follow an entry with that hash."""
        rest = iter(entries)
        while block := list(islice(rest, BLOCK_ENTRIES)):
            log = block[0].log
            blocks = self._contents.logs[log]
            last_versions = {each.stream: each.version for each in block if each.stream != log}
            for name, version in last_versions.items():
                stream = self._contents.streams[name]
                stream.log = log
                stream.blocks.append(len(blocks.parts))
                stream.last_versions.append(version)
            encoded = encode_block(previous_hash, block)
            self.breaks += ((log, position) for position in encoded.odd_hashes)
            blocks.parts.append(self._write(encoded.SerializeToString(deterministic=True)))
            blocks.last_positions.append(block[-1].position)
            previous_hash = block[-1].hash
            self._entries += len(block)

    def add_part(self, name: str, content: bytes) -> None:
        self._contents.named[name].CopyFrom(self._write(content))

    def finish(self, record: ArchiveRecord, sign: Sign) -> Listed:
        """Fills in the record's contents and count, signs it and ends the file with it."""
        record.contents.CopyFrom(self._write(self._contents.SerializeToString(deterministic=True)))
        record.entries = self._entries
        message = record.SerializeToString()
        key_id, signature = sign(LABEL + message)
        signed = SignedArchiveRecord(record=message, key_id=key_id, signature=signature)
        listed = Listed.of(signed.SerializeToString())
        self._out.write(ending(listed.signed))
        return listed

    def _write(self, content: bytes) -> ArchivePart:
        stored = zlib.compress(content)
        if max(len(content), len(stored)) > MAX_PART_BYTES:
            raise ArchiveError(f"A part of an archive file would be over {MAX_PART_BYTES:,} bytes")
        digest = sha256(stored).digest()
        part = ArchivePart(offset=self._offset, stored_bytes=len(stored), sha256=digest)
        self._offset += self._out.write(stored)
        return part
