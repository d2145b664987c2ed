"""Opening the file that a restore is given: finding its key, and decrypting it."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from pyrage.x25519 import Identity

from croupier_ops.backup import age
from croupier_ops.backup.backup_key import (
    PASSPHRASE_VARIABLE,
    PrivateKeys,
    locked_key_in,
    passphrase_from_environment,
)
from croupier_ops.backup.scratch import scratch_file
from croupier_ops.errors import UsageError

_MAX_KEY_FILE_BYTES = 64 << 10
_CHANGED = "A backup opens only with the key or passphrase that the floor had when it was taken"

# Takes a prompt, and gives the passphrase, or None if there is nobody to ask.
Ask = Callable[[str], str | None]


class Origin(NamedTuple):
    encrypted: bool = False
    # The fingerprints that the operator's key names. The backup must be of one of them.
    floors: tuple[str, ...] = ()
    # The private keys that were given for it.
    keys: tuple[Identity, ...] = ()


class Opened(NamedTuple):
    name: str
    zip_file: IO[bytes]
    origin: Origin


@contextmanager
def opened(
    path: Path, key_file: Path | None, scratch_folder: Path | None, ask: Ask | None = None
) -> Iterator[Opened]:
    """Gives a backup's ZIP file, decrypted if need be. Release 0.1.0 wrote it unencrypted."""
    is_stdin = str(path) == "-"
    if is_stdin and sys.stdin.isatty():
        raise UsageError("Pipe the backup in, or name its file")
    name = "The input" if is_stdin else str(path)
    keys = _read_key_file(key_file, ask) if key_file else None
    with ExitStack() as cleanup:
        file = plain = sys.stdin.buffer if is_stdin else cleanup.enter_context(path.open("rb"))
        start = file.read(age.MAX_HEADER_BYTES)
        if encrypted := start.startswith(age.MAGIC):
            plain = cleanup.enter_context(scratch_file(scratch_folder))
            keys = _decrypt(name, start, file, plain, keys, ask)
        elif not file.seekable():
            plain = cleanup.enter_context(scratch_file(scratch_folder))
            plain.write(start)
            shutil.copyfileobj(file, plain)
        plain.flush()
        keys = keys or PrivateKeys([], [])
        origin = Origin(encrypted, tuple(keys.fingerprints), tuple(keys.identities))
        yield Opened(name, plain, origin)


def _decrypt(
    name: str,
    start: bytes,
    rest: IO[bytes],
    out: IO[bytes],
    keys: PrivateKeys | None,
    ask: Ask | None,
) -> PrivateKeys:
    """Decrypts the backup into `out`, and gives the keys that it used."""
    if age.stanza_argument(start, b"scrypt"):
        raise UsageError(
            f"{name} is from `age --passphrase`. Pipe it in: age -d FILE | croupier restore -"
        )
    wrong = f"{'That key' if keys else 'The passphrase'} does not open {name}. {_CHANGED}"
    try:
        keys = keys or _unlock_own_key(name, start, ask)
        age.decrypt(start, rest, out.write, keys.identities)
    except age.WrongKey:
        raise UsageError(wrong) from None
    except age.Damaged as damage:
        raise UsageError(f"{name} is damaged: it was cut short or altered ({damage})") from None
    return keys


def _unlock_own_key(name: str, start: bytes, ask: Ask | None) -> PrivateKeys:
    if not (locked := locked_key_in(start)):
        raise UsageError(f"{name} opens with a private key, not a passphrase. Give --key FILE")
    return PrivateKeys.parse(age.unlock(locked, _passphrase(ask)))


def _read_key_file(path: Path, ask: Ask | None) -> PrivateKeys:
    with path.open("rb") as file:
        content = file.read(_MAX_KEY_FILE_BYTES)
    try:
        if content.startswith(age.MAGIC):
            content = age.unlock(content, _passphrase(ask))
    except age.WrongKey:
        raise UsageError(f"The passphrase does not unlock {path}") from None
    except age.Damaged as damage:
        raise UsageError(f"{path} cannot be unlocked: {damage}") from None
    keys = PrivateKeys.parse(content)
    if not keys.identities:
        raise UsageError(f"{path} holds no private key, which is a line AGE-SECRET-KEY-1…")
    return keys


def _passphrase(ask: Ask | None) -> str:
    prompt = "The backup's passphrase"
    if passphrase := passphrase_from_environment():
        return passphrase
    if ask and (typed := ask(prompt)) is not None:
        return typed
    raise UsageError(f"{prompt} is needed: type it at a terminal, or set {PASSPHRASE_VARIABLE}")
