"""A floor's key folder, and what each of its keys is used for.

It is flat, so that a deployment can mount just the files that a service needs. The newest
generation of a key signs and seals, and all of them verify and open.
"""

import hmac
import secrets
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Protocol, Self

from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from croupier.runtime.errors import MissingKey
from croupier.runtime.security.identity import TokenIssuer
from croupier.runtime.security.key_files import (
    Generations,
    KeyName,
    generation_of,
    id_of,
    read_key_file,
    write_pair,
)
from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier.runtime.security.seals import KEY_ID_BYTES, AuditorSeal, DealerSeal
from croupier.runtime.security.signatures import is_signed
from croupier.services import SERVICES

# The services that write logs. Each vouches for its own with a key of its own.
WRITERS = ("dealer", "wallet", "auditor")


class Tagger(Protocol):
    def tag(self, service: str, data: bytes) -> bytes: ...

    def is_tag(self, service: str, data: bytes, tag: bytes) -> bool: ...


class Keys:
    """Reads each key when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._token = Generations(folder, "token", "key", Ed25519PrivateKey)
        self._token_public = Generations(folder, "token", "pub", Ed25519PublicKey)
        self._dealer = Generations(folder, "dealer-seal", "key", bytes)
        self._auditor = Generations(folder, "auditor-seal", "key", X25519PrivateKey)
        self._auditor_public = Generations(folder, "auditor-seal", "pub", X25519PublicKey)
        self._checkpoint = Generations(folder, "checkpoint", "key", Ed25519PrivateKey)
        self._checkpoint_public = Generations(folder, "checkpoint", "pub", Ed25519PublicKey)
        self._identity = Generations(folder, "identity", "key", bytes)
        self._voucher = {
            name: Generations(folder, f"{name}-voucher", "key", Ed25519PrivateKey)
            for name in WRITERS
        }
        self._voucher_public = {
            name: Generations(folder, f"{name}-voucher", "pub", Ed25519PublicKey)
            for name in WRITERS
        }
        # While this file is there, the history of release 0.1.0 waits to be vouched for. It is
        # outside the database, so nobody there can have that done a second time.
        self.unvouched_mark = folder / "history-not-vouched-for"

    @classmethod
    def create(cls, folder: Path) -> Self:
        """Makes a new floor's keys. A folder that has them is left as it is."""
        keys = cls(folder)
        identity_file = folder / "identity.1.key"
        if not identity_file.exists():
            make_private_folder(folder)
            keys._add_generation()
            # Written last, so that a start that was cut short is finished by the next.
            write_private(identity_file, secrets.token_hex(32))
        return keys

    def rotate(self) -> int:
        """Adds a generation of every key but the identity key, and gives its number."""
        self._token.newest()
        self.add_voucher_keys()
        return self._add_generation()

    @property
    def predates_vouchers(self) -> bool:
        """Whether these are keys of release 0.1.0, or their floor's upgrade is unfinished."""
        return self.unvouched_mark.exists() or not any(self.folder.glob("*-voucher.*"))

    def add_voucher_keys(self) -> None:
        """Gives a folder of release 0.1.0 the keys that it lacks, and the `unvouched_mark`."""
        if not self.predates_vouchers:
            return
        write_private(self.unvouched_mark, "")
        for service in WRITERS:
            if not any(self.folder.glob(f"{service}-voucher.*.key")):
                write_pair(self.folder, f"{service}-voucher.1", Ed25519PrivateKey.generate())

    def ids(self) -> list[tuple[KeyName, bytes]]:
        """The name and id of each key that this user may read. A pair's halves share an id."""
        private = self._token, self._dealer, self._auditor, self._checkpoint, self._identity
        public = self._token_public, self._auditor_public, self._checkpoint_public
        vouchers: list[Generations[Any]] = [
            *self._voucher_public.values(),
            *self._voucher.values(),
        ]
        every: list[Generations[Any]] = [*public, *private, *vouchers]
        return [named for files in every for named in files.ids()]

    def dealer_seal(self) -> DealerSeal:
        return DealerSeal(self._dealer.newest()[0], self._dealer.find)

    def auditor_seal(self) -> AuditorSeal:
        return AuditorSeal(*self._auditor_public.newest(), self._auditor.find)

    def token_issuer(self) -> TokenIssuer:
        key_id, key = self._token.newest()
        return TokenIssuer(key_id.hex(), key)

    def token_public_keys(self) -> dict[str, Ed25519PublicKey]:
        return {key_id.hex(): key for key_id, key in self._token_public.read().items()}

    def service_token(self, service: str) -> str:
        return read_key_file(self.folder / f"{service}.token", lambda text: text.decode().strip())

    def sign_checkpoint(self, data: bytes) -> tuple[str, bytes]:
        key_id, key = self._checkpoint.newest()
        return key_id.hex(), key.sign(data)

    def checkpoint_public_keys(self) -> dict[str, bytes]:
        """Raw Ed25519 keys by id, for `verify_checkpoint` here or on another machine."""
        keys = self._checkpoint_public.read()
        return {key_id.hex(): key.public_bytes_raw() for key_id, key in keys.items()}

    def sign_voucher(self, service: str, data: bytes) -> bytes:
        key_id, key = self._voucher[service].current
        return key_id + key.sign(data)

    def is_voucher(self, service: str, data: bytes, voucher: bytes) -> bool:
        key = self._voucher_public[service].get(voucher[:KEY_ID_BYTES])
        return key is not None and _is_signed(key.public_bytes_raw(), data, voucher[KEY_ID_BYTES:])

    def voucher_public_keys(self, service: str) -> dict[bytes, Ed25519PublicKey]:
        return self._voucher_public[service].read()

    def tag(self, service: str, data: bytes) -> bytes:
        """A keyed hash, by which a service knows again what it stored outside the journal."""
        return _tag(*self._voucher[service].current, data)

    def is_tag(self, service: str, data: bytes, tag: bytes) -> bool:
        key = self._voucher[service].get(key_id := tag[:KEY_ID_BYTES])
        return key is not None and hmac.compare_digest(tag, _tag(key_id, key, data))

    def identity_digest(self, text: str) -> bytes:
        """A keyed hash, by which a person is recognised again without keeping who they are."""
        return hmac.digest(self._identity_key, text.encode(), "sha256")

    @cached_property
    def _identity_key(self) -> bytes:
        return self._identity.newest()[1]

    def _add_generation(self) -> int:
        generation = 1 + max(map(generation_of, self.folder.glob("*.*.key")), default=0)
        write_private(self.folder / f"dealer-seal.{generation}.key", secrets.token_hex(32))
        write_pair(self.folder, f"auditor-seal.{generation}", X25519PrivateKey.generate())
        write_pair(self.folder, f"checkpoint.{generation}", Ed25519PrivateKey.generate())
        write_pair(self.folder, f"token.{generation}", Ed25519PrivateKey.generate())
        for service in WRITERS:
            name = f"{service}-voucher.{generation}"
            write_pair(self.folder, name, Ed25519PrivateKey.generate())
        issuer = self.token_issuer()
        for service in SERVICES:
            write_private(self.folder / f"{service}.token", issuer.issue_to_service(service))
        return generation


def read_checkpoint_key(path: Path) -> dict[str, bytes]:
    """As `Keys.checkpoint_public_keys`, for one public key in a file of any name."""
    key = read_key_file(path, pem.load_pem_public_key)
    if not isinstance(key, Ed25519PublicKey):
        raise MissingKey(f"{path} is not a floor's checkpoint.NUMBER.pub")
    return {id_of(key).hex(): key.public_bytes_raw()}


@lru_cache(maxsize=256)
def _is_signed(public_key: bytes, data: bytes, signature: bytes) -> bool:
    """Cached, since the logs of one commit share a signature."""
    return is_signed(Ed25519PublicKey.from_public_bytes(public_key), data, signature)


def _tag(key_id: bytes, key: Ed25519PrivateKey, data: bytes) -> bytes:
    return key_id + hmac.digest(key.private_bytes_raw(), b"croupier/tag/1" + data, "sha256")
