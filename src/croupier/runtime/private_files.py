"""Files that only their owner can read, and that a crash leaves whole or absent."""

import errno
import fcntl
import os
import sys
import tempfile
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
        raise SetupError(
            f"User {os.getuid()} cannot write in {nearest}. Give that user the folder. Kubernetes"
            " does so for a ReadWriteMany volume only if its driver has `fsGroupPolicy: File`"
        )


def write_private(path: Path, content: str | bytes) -> None:
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with open(descriptor, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            sync_file(file)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_file(file: IO[bytes]) -> None:
    """What was written to the file outlives a power cut only after this."""
    file.flush()
    _sync(file.fileno())


def sync_folder(folder: Path) -> None:
    """A new or changed name outlives a power cut only after this."""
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
