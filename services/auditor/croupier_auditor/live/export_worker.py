"""The process that writes an export for a caller, to its standard output.

It is a process, at a low priority, so that compressing years of history delays no checkpoint.
"""

import asyncio
import os
import pickle
import signal
import sys
from asyncio.subprocess import PIPE
from collections.abc import AsyncGenerator
from contextlib import suppress
from pathlib import Path

from croupier.refusals import CallReason, Refused
from croupier.runtime.security.keys import Keys
from croupier.runtime.wall_clock import now_ms
from croupier_auditor.offline.journal_file import write_export
from croupier_auditor.offline.parts import Since

_CHUNK_BYTES = 256 << 10
_NICENESS = 10


async def export_bytes(source: Since, keys: Path) -> AsyncGenerator[bytes, None]:
    """The file in pieces. The worker waits whenever the reader does."""
    command = sys.executable, "-P", "-m", __name__
    worker = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, limit=_CHUNK_BYTES
    )
    try:
        if worker.stdin and worker.stdout:
            worker.stdin.write(pickle.dumps((source, keys, now_ms())))
            while chunk := await worker.stdout.read(_CHUNK_BYTES):
                yield chunk
        if await worker.wait():
            raise Refused(CallReason.NOT_READY, "the export failed, and the auditor's log says why")
    finally:
        with suppress(ProcessLookupError):
            worker.kill()
        await worker.communicate()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    source, keys, sealed_ms = pickle.load(sys.stdin.buffer)
    os.nice(_NICENESS)
    out = sys.stdout.buffer
    write_export(out, source, Keys(keys), sealed_ms, lambda events: None, source.positions)


if __name__ == "__main__":
    main()
