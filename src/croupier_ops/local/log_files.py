"""Keeping the processes' logs to a bounded size while they run."""

import fcntl
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

MAX_LOG_BYTES = 16 << 20
_LOOK_EVERY_S = 1.0


@contextmanager
def rotating(folder: Path) -> Iterator[None]:
    """While the block runs, a `NAME.log` that has grown too large is emptied into `NAME.old`."""
    stopped = threading.Event()

    def watch() -> None:
        while not stopped.wait(_LOOK_EVERY_S):
            _rotate_all(folder)

    _rotate_all(folder)
    watcher = threading.Thread(target=watch, name="logs", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopped.set()
        watcher.join()


def _rotate_all(folder: Path) -> None:
    for log in folder.glob("*.log"):
        # On a full disk the log is left whole, and is tried again at the next check.
        with suppress(OSError):
            if log.stat().st_size > MAX_LOG_BYTES:
                _rotate(log)


def _rotate(log: Path) -> None:
    """Copies and truncates, since the process keeps its file open.

    A pipe through the supervisor would make every process depend on it to write a line.
    """
    old = log.with_suffix(".old")
    with log.open("r+b", buffering=0) as current, old.open("wb") as copy:
        try:
            shutil.copyfileobj(current, copy)
            copy.flush()
            # Services lock the file for each line. This lock ends when the file is closed.
            fcntl.lockf(current, fcntl.LOCK_EX)
            copy.write(current.read())
            copy.flush()
        except OSError:
            # Removes the partial copy, which would take the disk's last space from the journal.
            old.unlink()
            raise
        current.truncate(0)
