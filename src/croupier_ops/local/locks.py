"""File locks. The system frees one when its last holder ends, however that comes about."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from croupier_ops.errors import UsageError


@contextmanager
def holding(path: Path, patience_s: float, busy: str) -> Iterator[int]:
    """Takes the lock or raises `busy`. A child that inherits the descriptor holds the lock too."""
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        give_up_at = time.monotonic() + patience_s
        while not _take(descriptor, fcntl.LOCK_EX):
            if time.monotonic() > give_up_at:
                raise UsageError(busy)
            time.sleep(0.02)
        yield descriptor
    finally:
        os.close(descriptor)


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as lock:
        return not _take(lock.fileno(), fcntl.LOCK_SH)


def _take(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
