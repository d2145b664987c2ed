"""A browser terminal as the console sees it: the table page's requests, with nothing drawn.

It speaks just enough HTTP for the console. A full client would cost more CPU than the console does,
and the load shares the machine with the floor.
"""

import asyncio
import re
import secrets
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import orjson

from bench.rounds import InvalidRun
from croupier_console.web.cookies import Cookie, Cookies
from croupier_ops.local.data_folder import DataFolder

# As in session.js.
_ASK_EVERY_S, _ASK_SELDOM_S = 5.0, 30.0

_LAST_CHUNK = b"0\r\n\r\n"
_LENGTH = re.compile(rb"content-length: (\d+)")
_FIELD = re.compile(r'<input type="(?:hidden|range)" name="(\w+)"[^>]* value="([^"]*)"')
_KIND = re.compile(r'name="kind" value="(\w+)"')
# These two are matched against a message's JSON.
_RUNNING_CLOCK = re.compile(rb'data-key=\\"(\d+)\\" data-clock')
_STOPPED_CLOCK = re.compile(rb'"clock\d+":""')


class TurnForm(NamedTuple):
    fields: dict[str, str]
    kinds: list[str]


class Console:
    """A console's address, and the names of its cookies."""

    def __init__(self, floor: DataFolder) -> None:
        self.url = urlsplit(floor.console_url)
        self.cookies = Cookies(floor.keys, secure=False)

    async def connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        return await asyncio.open_connection(self.url.hostname, self.url.port)


class _EventStream(asyncio.Protocol):
    """Passes each message on as it arrives. Waking a task for it would cost as much again."""

    def __init__(self, path: str, take: Callable[[bytes], None]) -> None:
        self.failure = asyncio.Future[Exception]()
        self._path, self._take = path, take
        self._unread, self._has_head = b"", False

    def data_received(self, data: bytes) -> None:
        self._unread += data
        if not self._has_head:
            head, found, body = self._unread.partition(b"\r\n\r\n")
            if not found:
                return
            _check_status(head, self._path)
            self._unread, self._has_head = body, True
        if self._unread.endswith(_LAST_CHUNK):
            raise InvalidRun("A table's stream ended early")
        # The console sends each message as one chunk, which starts with a line for its size.
        *chunks, self._unread = self._unread.split(b"\n\n\r\n")
        for chunk in chunks:
            self._take(chunk.partition(b"\r\n")[2])

    def connection_lost(self, error: Exception | None) -> None:
        if not self.failure.done():
            self.failure.set_result(error or InvalidRun("A table's stream was closed"))


class Browser:
    def __init__(self, console: Console, token: str) -> None:
        browser_id, cookies = secrets.token_urlsafe(16), console.cookies
        self._console, self._form_token = console, cookies.form_token(browser_id)
        self._headers = (
            f"host: {console.url.netloc}\r\naccept-language: en\r\ncookie: "
            f"{cookies.name(Cookie.PLAYER)}={token}; {cookies.name(Cookie.BROWSER)}={browser_id}"
        )
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
        self._prompted = asyncio.Event()
        # The last decision whose clock the page has shown, and the last that it has shown as made.
        self._open_decision = self.last_decided = 0

    async def get(self, path: str, accept: str = "text/html") -> bytes:
        return await self._fetch(f"GET {path} HTTP/1.1\r\n{self._headers}\r\naccept: {accept}", "")

    async def post(self, path: str, fields: Mapping[str, object]) -> None:
        body = urlencode({"csrf": self._form_token, "request_id": secrets.token_hex(12), **fields})
        head = (
            f"POST {path} HTTP/1.1\r\n{self._headers}\r\naccept: application/json\r\n"
            f"content-type: application/x-www-form-urlencoded\r\ncontent-length: {len(body)}"
        )
        if (answer := await self._fetch(head, body)) != b"{}":
            raise InvalidRun(f"{path} was answered with {answer!r}")

    async def check_session(self) -> None:
        """Asks what an open page asks from time to time, and when its stream prompts it."""
        await self._prompted.wait()
        while True:
            self._prompted.clear()
            state = orjson.loads(await self.get("/terminal/session", "application/json"))
            if state["waiting"]:
                await self.get("/terminal/calls")
            with suppress(TimeoutError):
                async with asyncio.timeout(_ASK_EVERY_S if state["waiting"] else _ASK_SELDOM_S):
                    await self._prompted.wait()

    async def follow(self, table_id: str, on_redraw: Callable[[TurnForm | None], None]) -> None:
        """Reads the table's stream. Reports each message, with the player's turn if it has one."""

        def take(message: bytes) -> None:
            if message.startswith(b"data: "):
                self._note_clocks(message)
                on_redraw(_turn_in(message))
            elif message.startswith(b"event: session"):
                self._prompted.set()

        path, url = f"/terminal/tables/{table_id}/live", self._console.url
        transport, stream = await asyncio.get_running_loop().create_connection(
            lambda: _EventStream(path, take), str(url.hostname), url.port or 80
        )
        with closing(transport):
            transport.write(f"GET {path} HTTP/1.1\r\n{self._headers}\r\n\r\n".encode())
            raise await stream.failure

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()

    def _note_clocks(self, message: bytes) -> None:
        if running := _RUNNING_CLOCK.search(message):
            self._open_decision = int(running[1])
            self.last_decided = self._open_decision - 1
        elif _STOPPED_CLOCK.search(message):
            self.last_decided = self._open_decision

    async def _fetch(self, head: str, body: str) -> bytes:
        was_idle = bool(self._idle)
        reader, writer = self._idle.pop() if was_idle else await self._console.connect()
        try:
            writer.write(f"{head}\r\n\r\n{body}".encode())
            answer_head = await reader.readuntil(b"\r\n\r\n")
            length = _LENGTH.search(answer_head)
            answer = await reader.readexactly(int(length[1]) if length else 0)
        except BaseException as error:
            writer.close()
            # Browsers send again when a connection turns out to have been closed while idle.
            if was_idle and isinstance(error, asyncio.IncompleteReadError | OSError | RuntimeError):
                return await self._fetch(head, body)
            raise
        self._idle.append((reader, writer))
        _check_status(answer_head, f"{head.partition(' HTTP')[0]}, with {answer[:200]!r},")
        return answer


def _check_status(head: bytes, what: str) -> None:
    if not head.startswith(b"HTTP/1.1 200"):
        raise InvalidRun(f"{what} got {head.splitlines()[0].decode()}")


def _turn_in(message: bytes) -> TurnForm | None:
    if b'name=\\"decision\\"' not in message:
        return None
    drawn = orjson.loads(message.removeprefix(b"data: "))
    html = drawn if isinstance(drawn, str) else drawn["choices"]
    form = html.partition('/act"')[2].partition("</form>")[0]
    return TurnForm(dict(_FIELD.findall(form)), _KIND.findall(form))
