"""A temporary file whose bytes on disk are useless to anyone but this process.

A ZIP file is read from its end and age decrypts only from the start, so a decrypted backup has to
wait somewhere. It waits here, under a key that is never stored.
"""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

_BLOCK_BYTES, _BUFFER_BYTES = 16, 256 << 10


@contextmanager
def scratch_file(folder: Path | None) -> Iterator[IO[bytes]]:
    """Gives the file. Write each offset only once, since it always has the same key stream."""
    with (
        TemporaryFile(dir=folder, buffering=0) as file,
        io.BufferedRandom(_Encrypted(file), _BUFFER_BYTES) as scratch,
    ):
        yield scratch


class _Encrypted(io.RawIOBase):
    """AES in counter mode, which can start at any place."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._key = file, algorithms.AES(os.urandom(32))

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def write(self, data: "ReadableBuffer") -> int:
        return self._file.write(self._crypt(self._file.tell(), bytes(data)))

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._crypt(self._file.tell(), self._file.read(len(view)))
        view[: len(data)] = data
        return len(data)

    def _crypt(self, place: int, data: bytes) -> bytes:
        block, within = divmod(place, _BLOCK_BYTES)
        cipher = Cipher(self._key, modes.CTR(block.to_bytes(_BLOCK_BYTES))).encryptor()
        cipher.update(bytes(within))
        return cipher.update(data)
