"""Files that only their owner can read, and that a crash leaves whole or absent."""

import errno
import fcntl
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from croupier.runtime.errors import SetupError


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)


def check_writable(folder: Path) -> None:
    """Raises unless this user may add files to the folder, or make it if it is not there."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise SetupError(f"User {os.getuid()} cannot write in {nearest}. Give that user the folder")


def write_private(path: Path, content: str | bytes) -> None:
    with private_draft(path) as draft:
        draft.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def private_draft(path: Path, *, replace: bool = True) -> Iterator[IO[bytes]]:
    """A draft that becomes the file when the block ends, and is removed if the block fails.

    On Linux the draft has no name until it is whole, so not even kill -9 leaves part of it.
    """
    hidden = path.parent / f".croupier-draft-{secrets.token_hex(8)}"
    try:
        unnamed = _unnamed_file(path.parent)
        with unnamed or open(hidden, "xb", opener=_for_its_owner) as draft:
            yield draft
            sync_file(draft)
            if path.exists() and not replace:
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
            if unnamed:
                # A link cannot replace a file. Given a `src_dir_fd`, which this path ignores,
                # Python calls linkat, the one call that follows the link in /proc.
                name = hidden if replace and os.path.lexists(path) else path
                os.link(f"/proc/self/fd/{draft.fileno()}", name, src_dir_fd=draft.fileno())
        if hidden.exists():
            hidden.replace(path)
    except OSError as error:
        if error.filename == str(hidden):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            hidden.unlink()
    sync_folder(path.parent)


def _unnamed_file(folder: Path) -> IO[bytes] | None:
    """Opens a file with no name, or gives None where there are none: on macOS, NFS and FAT."""
    try:
        return open(_for_its_owner(str(folder), os.O_TMPFILE | os.O_WRONLY), "wb")
    except (AttributeError, OSError):
        return None


def _for_its_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def sync_file(file: IO[bytes]) -> None:
    """Flushes a file to the drive, so that what was written outlives a power cut."""
    file.flush()
    _sync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Flushes a folder to the drive, so that a new or changed name outlives a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    # On macOS, fsync leaves the data in the drive's own cache.
    if sys.platform == "darwin":
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:
            # A network share has no drive here to flush.
            if error.errno != errno.ENOTSUP:
                raise
