"""The person's screen and keyboard.

Messages scroll up. Below them the table and the line being typed are redrawn in place. With a pipe
at either end there is only plain text, and each line that is read is echoed.
"""

import asyncio
import codecs
import os
import re
import sys
import termios
import threading
import tty
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

_MAX_LINE_CHARS = 200
_REDRAW_S = 0.5
_END, _ERASE_LINE, _ERASE = "\x04", "\x15", "\x7f\b"
_ARROWS_AND_SUCH = re.compile(r"\x1b(\[[0-9;]*.|O.)?")


class _Console(Console):
    def _write_buffer(self) -> None:
        # Ignores a failed write, so that the player is still cashed out if the window has closed.
        with suppress(OSError):
            super()._write_buffer()

    def on_broken_pipe(self) -> None:
        self.quiet = True


class Screen:
    def __init__(self) -> None:
        self.console = _Console(markup=False, highlight=False, emoji=False)
        self.is_live = self.console.is_interactive and sys.stdin.isatty()
        self.picture: Callable[[], list[RenderableType]] = list
        self._live = Live(console=self.console, auto_refresh=False, transient=True)
        self._input = asyncio.Queue[str](maxsize=1)
        self._keys = deque[str]()
        self._prompt: str | None = None
        self._typed = ""
        self._is_secret = False

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        with ExitStack() as restore:
            if self.is_live:
                restore.callback(_set_terminal, termios.tcgetattr(sys.stdin))
                tty.setcbreak(sys.stdin, termios.TCSANOW)
                restore.enter_context(self._live)
                restore.callback(asyncio.create_task(self._run_clock()).cancel)
            loop = asyncio.get_running_loop()
            threading.Thread(target=self._read_input, args=(loop,), daemon=True).start()
            yield

    def say(self, message: RenderableType, style: str = "") -> None:
        self.console.print(
            message, style=style, soft_wrap=isinstance(message, str) and not self.is_live
        )

    def redraw(self) -> None:
        if not self._live.is_started:
            return
        parts = self.picture()
        if self._prompt is not None:
            typed = "*" * len(self._typed) if self._is_secret else self._typed
            parts.append(Text.assemble((self._prompt, "bold"), typed, (" ", "reverse")))
        self._live.update(Group(*parts), refresh=True)

    async def ask(self, prompt: str, *, secret: bool = False) -> str:
        """Reads a line and leaves it on the screen. Raises `EOFError` at the input's end."""
        line = await self.read_line(prompt, secret=secret)
        self.say(prompt + ("" if secret else line))
        return line

    async def read_line(self, prompt: str, *, secret: bool = False) -> str:
        self._prompt, self._typed, self._is_secret = prompt, "", secret
        try:
            while not self._take(await self._next_key()):
                pass
            return self._typed.strip()
        finally:
            self._prompt = None
            self.redraw()

    def _take(self, key: str) -> bool:
        """Applies a key to the line being typed, and says whether it ends the line."""
        if key == _END and not self._typed:
            raise EOFError
        if key in _ERASE:
            self._typed = self._typed[:-1]
        elif key == _ERASE_LINE:
            self._typed = ""
        elif (key.isprintable() or key.isspace()) and len(self._typed) < _MAX_LINE_CHARS:
            self._typed += " " if key.isspace() else key
        return key in ("\n", _END)

    async def _next_key(self) -> str:
        while not self._keys:
            self.redraw()
            self._keys.extend(_ARROWS_AND_SUCH.sub("", await self._input.get()))
        return self._keys.popleft()

    def _read_input(self, loop: asyncio.AbstractEventLoop) -> None:
        """Queues what stdin gives. It runs in a thread: an event loop cannot wait on a file."""
        decode = codecs.getincrementaldecoder("utf-8-sig")("replace").decode
        with suppress(RuntimeError, CancelledError):  # The loop has ended.
            while True:
                chunk = b""
                with suppress(OSError):
                    chunk = os.read(0, 4096)
                keys = decode(chunk) if chunk else _END
                asyncio.run_coroutine_threadsafe(self._input.put(keys), loop).result()

    async def _run_clock(self) -> None:
        while True:
            await asyncio.sleep(_REDRAW_S)
            self.redraw()


def _set_terminal(attributes: list[Any]) -> None:
    with suppress(termios.error):
        termios.tcsetattr(sys.stdin, termios.TCSANOW, attributes)
