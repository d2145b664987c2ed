"""The lines that a card reader, a keyboard or a pipe sends."""

import asyncio
import os
import re
import select
import termios
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Readers end a code with CR, LF, both, or ETX.
_LINE_END = re.compile(rb"\r\n|[\r\n\x03]")
# No code is this long, so the rest of a line can be dropped.
_MOST_BYTES = 1_000
_STDIN = 0
# A thread cannot be cancelled, so it waits for input only this long at a time.
_WAIT_S = 0.2
_LOCAL_MODES, _CHARACTERS = 3, 6


@contextmanager
def opened(device: Path | None) -> Iterator[int]:
    """The descriptor to read. A terminal stops echoing, since a line may be a hidden card."""
    descriptor = os.open(device, os.O_RDONLY | os.O_NOCTTY) if device else _STDIN
    if not os.isatty(descriptor):
        yield descriptor
        return
    before, modes = termios.tcgetattr(descriptor), termios.tcgetattr(descriptor)
    modes[_LOCAL_MODES] &= ~termios.ECHO
    if device:
        # On a serial port, no byte is an editing key or a Ctrl-C.
        modes[_LOCAL_MODES] &= ~(termios.ICANON | termios.ISIG | termios.IEXTEN)
        modes[_CHARACTERS][termios.VMIN] = 1
    # Both changes drop unread input. It is an old hand's cards, or would be shown by the shell.
    termios.tcsetattr(descriptor, termios.TCSAFLUSH, modes)
    try:
        yield descriptor
    finally:
        # The device may have been unplugged.
        with suppress(termios.error):
            termios.tcsetattr(descriptor, termios.TCSAFLUSH, before)


async def lines_of(descriptor: int) -> AsyncIterator[str]:
    """Gives each line as soon as it ends, whichever way it does."""
    unfinished = b""
    while (chunk := await asyncio.to_thread(_read, descriptor)) != b"":
        *lines, unfinished = _LINE_END.split(unfinished[:_MOST_BYTES] + (chunk or b""))
        for line in lines:
            yield line.decode(errors="replace")
    yield unfinished.decode(errors="replace")


def _read(descriptor: int) -> bytes | None:
    """None if nothing came in time, and empty at the end of the input."""
    is_ready = select.select([descriptor], [], [], _WAIT_S)[0]
    return os.read(descriptor, 4096) if is_ready else None
