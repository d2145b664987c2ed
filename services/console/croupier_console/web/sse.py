"""Live pages: server-sent events that carry fresh HTML.

A stream simply ends when what it follows does. The browser then asks again and gets the whole
state, so a reload, a lost connection and a restarted service are all the same case.

Whatever a stream follows must send a page or a heartbeat every few seconds, and only while its own
source answers. The browser takes a longer silence for a lost connection.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

import orjson
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from croupier.client.connection import Unanswered
from croupier.refusals import CallReason, Refused
from croupier_console.metrics import LIVE_PAGES
from croupier_console.tasks import first_of

MAX_STREAMS = 5_000
MAX_STREAMS_EACH = 8


class LivePage:
    def __init__(self, send: Send) -> None:
        self._send, self._shown = send, ""

    async def show(self, html: str) -> None:
        if html == self._shown:
            await self.heartbeat()
        else:
            self._shown = html
            await self._write(_message(html))

    async def change(self, parts: dict[str, str]) -> None:
        """Replaces what is inside some elements of the page, by their ids."""
        if parts:
            self._shown = ""
            await self._write(_message(parts))
        else:
            await self.heartbeat()

    async def heartbeat(self) -> None:
        """Says that what was last shown still stands."""
        await self._write(b"event: heartbeat\ndata\n\n")

    async def prompt_session_check(self) -> None:
        """Has the page ask about its session now, and seldom after that unless prompted again."""
        await self._write(b"event: session\ndata\n\n")

    async def _write(self, body: bytes) -> None:
        await self._send({"type": "http.response.body", "body": body, "more_body": True})


def _message(content: object) -> bytes:
    return b"data: %b\n\n" % orjson.dumps(content)


Follow = Callable[[LivePage], Awaitable[None]]


class Streams:
    def __init__(self) -> None:
        self.held = Counter[str]()
        self.closing = asyncio.Event()

    def open(self, subject: str, follow: Follow) -> Response:
        if self.held[subject] >= MAX_STREAMS_EACH:
            raise Refused(CallReason.TOO_MANY_STREAMS, f"{MAX_STREAMS_EACH} live pages each")
        if self.held.total() >= MAX_STREAMS:
            raise Refused(CallReason.OVERLOADED, f"{MAX_STREAMS} live pages")
        return _EventStream(self, subject, follow)


class _EventStream(Response):
    def __init__(self, streams: Streams, subject: str, follow: Follow) -> None:
        self._streams, self._subject, self._follow = streams, subject, follow
        self.status_code, self.raw_headers = 200, [(b"content-type", b"text/event-stream")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        held = self._streams.held
        held[self._subject] += 1
        try:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            with LIVE_PAGES.track_inprogress():
                await first_of(
                    self._run(send), _disconnected(receive), self._streams.closing.wait()
                )
            await send({"type": "http.response.body"})
        finally:
            held[self._subject] -= 1
            if not held[self._subject]:
                del held[self._subject]

    async def _run(self, send: Send) -> None:
        with suppress(Refused, Unanswered):
            await self._follow(LivePage(send))


async def _disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
