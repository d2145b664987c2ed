"""The key that backups are encrypted to. The floor keeps its public half.

The private half is an age identity file. The operator holds it, or else it is locked with their
passphrase and travels in the header of every backup.

Anyone with the public key can make a file that decrypts. So the identity file also names its
floor's fingerprint, and a restore takes only a backup whose secret keys give that fingerprint.
"""

import os
import re
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError, field_validator
from pyrage import IdentityError, RecipientError
from pyrage.x25519 import Identity, Recipient

from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import write_private
from croupier_ops.backup import age
from croupier_ops.errors import UsageError
from croupier_ops.output_files import whole_file

BACKUP_KEY = "backup-key.json"
PASSPHRASE_VARIABLE = "CROUPIER_BACKUP_PASSPHRASE"
MIN_PASSPHRASE_CHARS = 8

_STANZA = b"croupier-locked-key"


class BackupKey(BaseModel):
    """What the floor keeps. None of it opens a backup."""

    public_key: str
    # The identity file, encrypted with the passphrase, in Base64. Empty if the operator holds it.
    locked_key: str = ""

    @field_validator("public_key")
    @classmethod
    def _is_an_age_key(cls, text: str) -> str:
        try:
            return str(Recipient.from_str(text.strip()))
        except RecipientError:
            raise ValueError("not an age public key") from None

    @field_validator("locked_key")
    @classmethod
    def _is_an_age_file(cls, text: str) -> str:
        if text and not b64decode(text, validate=True).startswith(age.MAGIC):
            raise ValueError("not an age file")
        return text

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate_json((folder / BACKUP_KEY).read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise UsageError(
                f"{folder / BACKUP_KEY} is damaged. Set a new key: croupier keys backup --replace"
            ) from None

    @classmethod
    def with_passphrase(cls, keys: Keys, passphrase: str) -> Self:
        if len(passphrase) < MIN_PASSPHRASE_CHARS:
            raise UsageError(
                f"A passphrase needs at least {MIN_PASSPHRASE_CHARS} characters. Whoever has a"
                " backup can try guesses at it, so choose five or more random words"
            )
        public_key, identity_file = _new_identity_file(keys)
        locked = age.lock(identity_file, passphrase)
        return cls(public_key=public_key, locked_key=b64encode(locked).decode())

    @classmethod
    def with_private_key_in(cls, file: Path, keys: Keys) -> Self:
        if str(file) == "-" or file.resolve().is_relative_to(keys.folder.parent.resolve()):
            raise UsageError(
                "The private key must outlive the floor. Name a file outside its folder"
            )
        public_key, identity_file = _new_identity_file(keys)
        with whole_file(file, replace=False) as out:
            out.write(identity_file)
        return cls(public_key=public_key)

    @classmethod
    def with_public_key(cls, public_key: str) -> Self:
        try:
            return cls(public_key=public_key)
        except ValidationError:
            # The message leaves the text out, since it may be the private key by mistake.
            raise UsageError("That is not an age public key, which starts with age1") from None

    def save(self, folder: Path) -> None:
        write_private(folder / BACKUP_KEY, self.model_dump_json(indent=2))

    @property
    def stanza(self) -> bytes:
        """The locked key, as a stanza of a backup's header. Other age programs skip it."""
        return b"-> %b %b\n\n" % (_STANZA, self.locked_key.encode()) if self.locked_key else b""

    def opens_with(self, passphrase: str) -> bool:
        with suppress(age.WrongKey, age.Damaged):
            private = PrivateKeys.parse(age.unlock(b64decode(self.locked_key), passphrase))
            return self.public_key in [str(key.to_public()) for key in private.identities]
        return False


@dataclass(frozen=True)
class PrivateKeys:
    """What an identity file holds."""

    identities: list[Identity]
    # The floors that it names. A file from `age-keygen` names none.
    fingerprints: list[str]

    @classmethod
    def parse(cls, identity_file: bytes) -> Self:
        text, identities = identity_file.decode("utf-8-sig", "replace"), []
        for line in re.findall(r"^\s*(AGE-SECRET-KEY-1\w+)", text, re.MULTILINE):
            with suppress(IdentityError):
                identities.append(Identity.from_str(line))
        return cls(identities, re.findall(r"^# floor: (\w+)", text, re.MULTILINE))


def _new_identity_file(keys: Keys) -> tuple[str, bytes]:
    """Makes a key. Gives its public half, and the identity file with its private half."""
    key = Identity.generate()
    lines = "# Opens Croupier's backups", f"# floor: {fingerprint(keys)}"
    text = "\n".join([*lines, f"# public key: {key.to_public()}", str(key), ""])
    return str(key.to_public()), text.encode()


def fingerprint(keys: Keys) -> str:
    """Names a floor for good. It derives from the identity key, which is never rotated."""
    return keys.identity_digest("floor fingerprint").hex()[:32]


def locked_key_in(start: bytes) -> bytes | None:
    """The locked key in a backup's header, if it has one. `start` is the file's first bytes."""
    argument = age.stanza_argument(start, _STANZA)
    try:
        return argument and b64decode(argument, validate=True)
    except ValueError:
        raise age.Damaged("its locked key is not Base64") from None


def passphrase_from_environment() -> str:
    # Strips the newline that a secret from a file often ends in, since nobody could type it.
    passphrase = os.environ.get(PASSPHRASE_VARIABLE, "").rstrip("\r\n")
    try:
        passphrase.encode()
    except UnicodeEncodeError:
        # Replaces the usual message, which would quote the passphrase.
        raise UsageError(f"{PASSPHRASE_VARIABLE} is not UTF-8 text") from None
    return passphrase


def key_for_backup(folder: Path, option: str) -> BackupKey:
    """The floor's key, made from the passphrase if it has none. `option` goes into advice."""
    key, passphrase = BackupKey.read(folder), passphrase_from_environment()
    command = f"croupier keys backup{option}"
    if key is None and not passphrase:
        raise UsageError(
            "Backups are encrypted, and this floor has no backup key yet. Do one of these, once:\n"
            f"  - choose a passphrase: {command}\n"
            f"  - or set {PASSPHRASE_VARIABLE}, and run this command again\n"
            f"  - or make a private key to keep elsewhere: {command} --out FILE\n"
            "After that, backups need no secret"
        )
    if key is None:
        key = BackupKey.with_passphrase(Keys(folder / "keys"), passphrase)
        key.save(folder)
    # Checks the passphrase now. At a restore it would be too late to learn that it is wrong.
    elif passphrase and not key.opens_with(passphrase):
        raise UsageError(
            f"{PASSPHRASE_VARIABLE} does not unlock this floor's backup key, so it would not open"
            f" the backup. Unset it to use that key, or change to it: {command} --replace"
        )
    return key
