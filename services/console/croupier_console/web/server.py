"""Uvicorn, inside the service's own loop and under its signals."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from croupier.runtime.errors import SetupError
from croupier.runtime.settings import Settings, split_address
from croupier_console.web.sse import MAX_STREAMS

_GRACE_S = 2
# Longer than a page waits between checks of its session, so that a tap needs no new connection.
_KEEP_ALIVE_S = 40
MAX_HEADER_BYTES = 64 << 10


class _Protocol(HttpToolsProtocol):
    """Bounds what a connection can make the server hold, apart from a request's body.

    httptools would keep headers of any length, and Uvicorn would queue any number of requests.
    """

    _header_bytes = 0

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > MAX_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers are longer than {MAX_HEADER_BYTES:,} bytes.")

    def on_message_begin(self) -> None:
        # Browsers wait for each answer. Uvicorn answers an error here with 400, and closes.
        if self.pipeline:
            raise ValueError("More than one request waits behind the one being answered")
        super().on_message_begin()

    def on_body(self, body: bytes) -> None:
        self._header_bytes -= len(body)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        super().on_message_complete()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


@asynccontextmanager
async def web_server(app: ASGIApp, settings: Settings) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        http=_Protocol,
        lifespan="off",
        ws="none",
        log_config=None,
        # No access log: a URL can hold a name that was searched for, or a demo's pass.
        access_log=False,
        server_header=False,
        proxy_headers=False,
        limit_concurrency=4 * MAX_STREAMS,
        timeout_keep_alive=_KEEP_ALIVE_S,
        timeout_graceful_shutdown=_GRACE_S,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
    )
    server = _Server(config)
    with _listen(settings.http) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield
        finally:
            server.should_exit = True
            await serving


def _listen(address: str) -> socket.socket:
    host, port = split_address(address)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SetupError(f"Cannot serve the console at {address}: {error.strerror}") from None
    return listener
