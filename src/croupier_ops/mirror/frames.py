"""Frames: the pieces in which a mirror's files are written.

A frame is a header, an age file of compressed parts, and a tag. Anyone with the public key can
make an age file, so the tag is an HMAC under a secret of the floor's. It also covers the tag
before, so that no frame can be dropped, moved or taken from elsewhere.
"""

import hmac
import struct
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import pyrage
from pyrage.x25519 import Identity, Recipient

from croupier.runtime.security.keys import Keys
from croupier_ops.errors import UsageError

# A frame is written once its parts reach this size, so that a backlog takes little memory.
FRAME_BYTES = 4 << 20
_MAX_FRAME_BYTES = 256 << 20
# The length of the age file, and the time of the copy that the frame ends, or 0 if more follows.
_HEADER = struct.Struct(">IQ")
# The lengths of a part's name and content.
_PART = struct.Struct(">HI")
_TAG_BYTES = 32


class Frame(NamedTuple):
    file: Path
    start: int
    end: int
    time_ms: int
    tag_before: bytes
    tag: bytes


def mirror_secret(keys: Keys) -> bytes:
    return keys.identity_digest("mirror frames")


def first_tag(secret: bytes, name: str) -> bytes:
    """Begins the chain of a generation or an archive's file, and ties it to that name."""
    return hmac.digest(secret, b"chain " + name.encode(), "sha256")


class FrameWriter:
    def __init__(self, out: IO[bytes], public_key: str, secret: bytes, tag: bytes) -> None:
        self.tag = tag
        self._out, self._recipient, self._secret = out, Recipient.from_str(public_key), secret
        self._parts, self._is_empty = bytearray(), True

    def add(self, name: str, content: bytes) -> None:
        if len(self._parts) >= FRAME_BYTES:
            self._write(0)
        encoded, self._is_empty = name.encode(), False
        self._parts += _PART.pack(len(encoded), len(content)) + encoded + content

    def finish(self, time_ms: int) -> None:
        """Ends the copy. It writes nothing if no part was added."""
        if not self._is_empty:
            self._write(time_ms)

    def _write(self, time_ms: int) -> None:
        sealed = pyrage.encrypt(zlib.compress(self._parts, 1), [self._recipient])
        frame = _HEADER.pack(len(sealed), time_ms) + sealed
        self.tag = _tag(self._secret, self.tag, frame)
        self._out.write(frame + self.tag)
        self._parts.clear()


def sound_frames(file: Path, secret: bytes, tag: bytes) -> Iterator[Frame]:
    """A file's frames, up to the first that is torn or is not the floor's. It decrypts none."""
    with file.open("rb") as source:
        start = 0
        while len(header := source.read(_HEADER.size)) == _HEADER.size:
            length, time_ms = _HEADER.unpack(header)
            if length > _MAX_FRAME_BYTES:
                return
            before, tag = tag, _tag(secret, tag, header + source.read(length))
            if not hmac.compare_digest(tag, source.read(_TAG_BYTES)):
                return
            yield Frame(file, start, start := source.tell(), time_ms, before, tag)


def parts_of(frame: Frame, secret: bytes, keys: Sequence[Identity]) -> Iterator[tuple[str, bytes]]:
    with frame.file.open("rb") as source:
        source.seek(frame.start)
        content = source.read(frame.end - frame.start - _TAG_BYTES)
    if not hmac.compare_digest(frame.tag, _tag(secret, frame.tag_before, content)):
        raise UsageError(f"{frame.file} changed while it was read. Run the command again")
    compressed = pyrage.decrypt(content[_HEADER.size :], list(keys))
    parts, place = zlib.decompressobj().decompress(compressed, _MAX_FRAME_BYTES), 0
    while place < len(parts):
        name_bytes, content_bytes = _PART.unpack_from(parts, place)
        name_end = place + _PART.size + name_bytes
        place = name_end + content_bytes
        yield parts[name_end - name_bytes : name_end].decode(), parts[name_end:place]


def _tag(secret: bytes, before: bytes, frame: bytes) -> bytes:
    return hmac.digest(secret, before + frame, "sha256")
