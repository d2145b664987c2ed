"""The age format (age-encryption.org/v1), as streams. pyrage encrypts and decrypts.

pyrage writes only the header stanzas that it knows. To add another, a file is also encrypted to a
throwaway key. That key gives the file key, with which the changed header is authenticated again.
"""

import hashlib
import hmac
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import IO

import pyrage
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from pyrage.x25519 import Identity, Recipient

MAGIC = b"age-encryption.org/v1\n"
MAX_HEADER_BYTES = 64 << 10

# The `age` program's own cost for scrypt, which takes 256 MB. pyrage would choose one by timing
# this machine, often 1 GB, which the machine of a restore may not have.
_WORK_FACTOR, _MAX_WORK_FACTOR = 18, 20
_HEADER_END = re.compile(rb"^--- \S{43}\n", re.MULTILINE)
_BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
_NO_NONCE = bytes(12)


class WrongKey(Exception):
    """The key or passphrase is not one that opens the file."""


class Damaged(Exception):
    """The file was cut short or altered."""


@contextmanager
def encrypting(out: IO[bytes], public_key: str, stanza: bytes = b"") -> Iterator[IO[bytes]]:
    """Gives a stream to write to. If the block fails, `out` has no end and never decrypts."""
    throwaway = Identity.generate()
    recipients = [throwaway.to_public(), Recipient.from_str(public_key)]
    header, sink = bytearray(), _Sink(out.write)

    def write_header(data: bytes) -> None:
        header.extend(data)
        if _HEADER_END.search(header):
            out.write(_with_stanzas(bytes(header), throwaway, lambda _, others: others + stanza))
            sink.target = out.write

    def encrypt(descriptor: int) -> None:
        with open(descriptor, "rb") as source, sink.reporting():
            pyrage.encrypt_io(source, sink, recipients)

    sink.target = write_header
    # pyrage pulls its input and a ZIP file pushes its output, so a pipe and a thread join them.
    reading, writing = os.pipe()
    with ThreadPoolExecutor(1) as thread:
        encrypted = thread.submit(encrypt, reading)
        # Ignores a broken pipe. It breaks when `out` fails, and that failure is the one to report.
        with suppress(BrokenPipeError), open(writing, "wb") as plain:
            try:
                yield plain
            except BaseException as error:
                sink.failure = sink.failure or error
                raise
        encrypted.result()


def decrypt(
    start: bytes, rest: IO[bytes], write: Callable[[bytes], object], keys: Sequence[Identity]
) -> None:
    """Decrypts `start` and then `rest` into `write`. Trust nothing written until it returns."""
    if not _HEADER_END.search(start):
        raise Damaged("its header is incomplete")
    sink = _Sink(write)
    with sink.reporting():
        try:
            pyrage.decrypt_io(_Source(start, rest), sink, list(keys))
        except (pyrage.DecryptError, OSError) as error:
            raise (WrongKey if "No matching keys" in str(error) else Damaged)(error) from None


def stanza_argument(start: bytes, kind: bytes) -> bytes | None:
    """The last argument of the header's stanza of this kind."""
    header = start.partition(b"\n--- ")[0]
    found = re.search(rb"^-> %b (?:\S+ )*(\S+)$" % re.escape(kind), header, re.MULTILINE)
    return found[1] if found else None


def lock(plain: bytes, passphrase: str) -> bytes:
    """Encrypts with a passphrase, as `age --passphrase` does."""

    def stanza(file_key: bytes, _: bytes) -> bytes:
        salt = os.urandom(16)
        key = hashlib.scrypt(
            passphrase.encode(),
            salt=b"age-encryption.org/v1/scrypt" + salt,
            n=1 << _WORK_FACTOR, r=8, p=1, dklen=32, maxmem=2048 << _WORK_FACTOR,
        )  # fmt: skip
        wrapped = ChaCha20Poly1305(key).encrypt(_NO_NONCE, file_key, None)
        return b"-> scrypt %b %d\n%b\n" % (_encode(salt), _WORK_FACTOR, _encode(wrapped))

    throwaway = Identity.generate()
    return _with_stanzas(pyrage.encrypt(plain, [throwaway.to_public()]), throwaway, stanza)


def unlock(locked: bytes, passphrase: str) -> bytes:
    factor = stanza_argument(locked, b"scrypt") or b""
    if not re.fullmatch(rb"\d\d?", factor) or int(factor) > _MAX_WORK_FACTOR:
        raise Damaged("it has no passphrase, or one that takes over 1 GB of memory to try")
    try:
        return bytes(pyrage.passphrase.decrypt(locked, passphrase))
    except pyrage.DecryptError as error:
        raise (WrongKey if "Decryption failed" in str(error) else Damaged)(error) from None


def _with_stanzas(
    start: bytes, throwaway: Identity, stanzas: Callable[[bytes, bytes], bytes]
) -> bytes:
    """Drops the first stanza, the throwaway key's. `stanzas` gets the file key and the others."""
    header, _, end = start.removeprefix(MAGIC).partition(b"\n--- ")
    first, wrapped, others = (header + b"\n").split(b"\n", 2)
    key, share = _raw_key(throwaway), _decode(first.split()[2])
    shared = key.exchange(X25519PublicKey.from_public_bytes(share))
    salt = share + key.public_key().public_bytes_raw()
    wrapping = HKDF(SHA256(), 32, salt, b"age-encryption.org/v1/X25519").derive(shared)
    file_key = ChaCha20Poly1305(wrapping).decrypt(_NO_NONCE, _decode(wrapped), None)
    header = MAGIC + stanzas(file_key, others) + b"---"
    mac = hmac.digest(HKDF(SHA256(), 32, None, b"header").derive(file_key), header, "sha256")
    return b"%b %b\n%b" % (header, _encode(mac), end.partition(b"\n")[2])


def _raw_key(key: Identity) -> X25519PrivateKey:
    """Decodes a key's Bech32 text: five bits to a character, then six characters of checksum."""
    characters = str(key).lower().rpartition("1")[2][:-6]
    bits = "".join(f"{_BECH32.index(character):05b}" for character in characters)
    return X25519PrivateKey.from_private_bytes(int(bits[:256], 2).to_bytes(32))


def _encode(data: bytes) -> bytes:
    return b64encode(data).rstrip(b"=")


def _decode(text: bytes) -> bytes:
    return b64decode(text + b"=")


class _Source:
    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = start, rest

    def read(self, size: int) -> bytes:
        data, self._start = self._start[:size], self._start[size:]
        return data or self._rest.read(size)


class _Sink:
    """Keeps a write's failure, which pyrage would reword or, in its last write, drop."""

    def __init__(self, target: Callable[[bytes], object]) -> None:
        self.target = target
        self.failure: BaseException | None = None

    def write(self, data: bytes) -> int:
        try:
            if not self.failure:
                self.target(data)
                return len(data)
        except BaseException as error:
            self.failure = error
        raise OSError("the output has failed")

    def flush(self) -> None:
        """Does nothing, since the output's owner flushes it."""

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self.failure:
                raise self.failure from None
