"""Reading and writing the files of a key folder.

A key's file is `PURPOSE.GENERATION.key`, and its public half's `.pub`. A key's id is a digest of
the key, so a wrong key cannot pass for it.
"""

import hashlib
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar, cast

from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from croupier.runtime.errors import MissingKey
from croupier.runtime.security.private_files import write_private
from croupier.runtime.security.seals import KEY_ID_BYTES

PrivateKey = Ed25519PrivateKey | X25519PrivateKey
PublicKey = Ed25519PublicKey | X25519PublicKey
Key = TypeVar("Key", bound=PrivateKey | PublicKey | bytes)


class KeyName(NamedTuple):
    purpose: str
    generation: int

    def __str__(self) -> str:
        return f"{self.purpose}.{self.generation}"


class Generations(Generic[Key]):
    """The files of one purpose, private or public."""

    def __init__(self, folder: Path, purpose: str, suffix: str, kind: Callable[..., Key]) -> None:
        self._folder, self._purpose, self._pattern = folder, purpose, f"{purpose}.*.{suffix}"
        # `kind` is a class, but an abstract one, which `type[Key]` would not admit.
        self._kind = cast(type[Key], kind)
        self._parse = _PARSERS["secret" if kind is bytes else suffix]
        self._known: dict[bytes, Key] = {}

    def read(self) -> dict[bytes, Key]:
        """The keys by id, oldest first."""
        files = sorted(self._folder.glob(self._pattern), key=generation_of)
        if not self._folder.exists():
            raise MissingKey(f"There are no keys at {self._folder}, which does not exist")
        if not files:
            raise MissingKey(f"The key folder {self._folder} has no {self._pattern}")
        keys = [read_key_file(file, self._load) for file in files]
        self._known = {id_of(key): key for key in keys}
        return self._known

    def ids(self) -> list[tuple[KeyName, bytes]]:
        return [
            (KeyName(self._purpose, generation_of(file)), id_of(read_key_file(file, self._load)))
            for file in self._folder.glob(self._pattern)
            if os.access(file, os.R_OK)
        ]

    def newest(self) -> tuple[bytes, Key]:
        return list(self.read().items())[-1]

    @cached_property
    def current(self) -> tuple[bytes, Key]:
        """The newest key when first asked, so that its use reads no file."""
        return self.newest()

    def get(self, key_id: bytes) -> Key | None:
        # Another process may have started on a generation made since the last look.
        return self._known.get(key_id) or self.read().get(key_id)

    def find(self, key_id: bytes) -> Key:
        if self.get(key_id) is None:
            raise MissingKey(
                f"No {self._pattern} in {self._folder} is the key {key_id.hex()}."
                " Is this the key folder of another floor, or an older copy?"
            )
        return self._known[key_id]

    def _load(self, content: bytes) -> Key:
        key = self._parse(content)
        if not isinstance(key, self._kind):
            raise ValueError("it holds another kind of key")
        return key


def _parse_secret(content: bytes) -> bytes:
    secret = bytes.fromhex(content.decode())
    if len(secret) != 32:
        raise ValueError("it does not hold 64 hex digits")
    return secret


_PARSERS: dict[str, Callable[[bytes], object]] = {
    "secret": _parse_secret,
    "key": lambda content: pem.load_pem_private_key(content, None),
    "pub": pem.load_pem_public_key,
}

Content = TypeVar("Content")


def read_key_file(path: Path, parse: Callable[[bytes], Content]) -> Content:
    try:
        return parse(path.read_bytes())
    except OSError as error:
        raise MissingKey(f"Cannot read the key {path}: {error.strerror}") from None
    except (ValueError, TypeError):
        raise MissingKey(f"The key {path} is damaged, or is not the key its name says") from None


def generation_of(file: Path) -> int:
    number = file.name.split(".")[1]
    if not number.isdecimal():
        raise MissingKey(f"{file} is not named PURPOSE.NUMBER{file.suffix}, as a key must be")
    return int(number)


def id_of(key: PrivateKey | PublicKey | bytes) -> bytes:
    if isinstance(key, PrivateKey):
        key = key.public_key()
    material = key if isinstance(key, bytes) else key.public_bytes_raw()
    return hashlib.sha256(b"croupier key id" + material).digest()[:KEY_ID_BYTES]


def write_pair(folder: Path, name: str, key: PrivateKey) -> None:
    # The auditor's private half must exist before anything is sealed to its public half, and a
    # signing key's public half before anything is signed.
    halves = [
        ("key", key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())),
        (
            "pub",
            key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo),
        ),
    ]
    for suffix, content in halves if isinstance(key, X25519PrivateKey) else reversed(halves):
        write_private(folder / f"{name}.{suffix}", content)
