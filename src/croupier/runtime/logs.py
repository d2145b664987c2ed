"""A service's log: JSON lines on standard error. Failing to write one never stops the service."""

import fcntl
import logging
import os
import select
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO, cast

import structlog

from croupier.runtime import metrics

_MAX_WAIT_S = 0.1


class LogOutput:
    """Drops and counts a line that meets a full disk, or a pipe that is closed or is not read.

    It keeps no buffer, which Python would try to flush at its exit and then change the status.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._losing = False
        self._in_mid_line = False
        self._is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        # The file's lock is the whole process's, so its threads take turns.
        self._turn = threading.RLock()

    def write(self, line: str) -> None:
        # If the last line was cut short, start a new one.
        rest = b"\n" * self._in_mid_line + line.encode(errors="backslashreplace")
        with suppress(OSError), self._turn, self._locked():
            while rest and self._has_room():
                # A pipe that has room takes this much without blocking.
                written = os.write(self._descriptor, rest[: select.PIPE_BUF])
                self._in_mid_line = not rest[:written].endswith(b"\n")
                rest = rest[written:]
        self._losing = bool(rest)
        if rest:
            metrics.LOG_LINES_LOST.inc()

    def flush(self) -> None:
        """Does nothing. The loggers call it after each line, which has gone out by then."""

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """`croupier up` holds a log file's lock while it empties it, so no line is cut off."""
        self._set_lock(fcntl.LOCK_EX)
        try:
            yield
        finally:
            self._set_lock(fcntl.LOCK_UN)

    def _set_lock(self, operation: int) -> None:
        # A file system that has no locks still gets the line.
        with suppress(OSError):
            if self._is_file:
                fcntl.lockf(self._descriptor, operation)

    def _has_room(self) -> bool:
        wait_s = 0 if self._losing else _MAX_WAIT_S
        return bool(select.select([], [self._descriptor], [], wait_s)[1])


def log_as_json(service: str, level: str) -> None:
    # Python has no stderr if it was started with that closed.
    descriptor = sys.stderr.fileno() if sys.stderr else os.open(os.devnull, os.O_WRONLY)
    output = cast(TextIO, LogOutput(descriptor))
    stamps: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        lambda logger, method, event: {"service": service, **event},
        # As plain text, since a structured traceback holds local variables, and so cards.
        structlog.processors.format_exc_info,
    ]
    as_json = structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*stamps, as_json],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(output),
        cache_logger_on_first_use=True,
    )
    libraries = logging.StreamHandler(output)
    libraries.setFormatter(structlog.stdlib.ProcessorFormatter(as_json, foreign_pre_chain=stamps))
    logging.basicConfig(handlers=[libraries], level=logging.WARNING)
    # The pool repeats, for every attempt, what the service says once.
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
