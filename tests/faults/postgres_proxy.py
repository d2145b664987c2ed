"""A TCP proxy in front of Postgres, which can lose the reply to a commit or hold all replies."""

import asyncio
import re
from contextlib import contextmanager, suppress

from tests.support.servers import free_port

# "The statement is complete", and then "ready, with no transaction open".
_COMMITTED = re.compile(rb"C\0\0\0.(COPY|INSERT 0) \d+\0Z\0\0\0\x05I", re.DOTALL)
# A log's name as a value, which tells rows of the journal from a lease's renewal.
_JOURNAL_ROW = re.compile(rb"\0\0\0[\x05-\x08](tables-\d|ledger|control|audit)\0")
_ROLE = re.compile(rb"user\0croupier_(\w+)\0")
_CHUNK_BYTES = 1 << 16


class PostgresProxy:
    def __init__(self, postgres_port):
        self.port, self._postgres_port = free_port(), postgres_port
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._replies_to_lose = {}
        self._relays = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", self.port)

    async def __aexit__(self, *exception):
        self._server.close()
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    async def lose_reply(self, service, *, silently=False):
        """Returns once a commit of the service has succeeded unbeknown to it.

        Its connection is closed, or with `silently` left open, as by a host that lost power.
        """
        lost = asyncio.Event()
        self._replies_to_lose[service] = lost, silently
        await lost.wait()

    @contextmanager
    def holding(self):
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    async def _relay(self, from_client, to_client):
        self._relays.add(relay := asyncio.current_task())
        try:
            with suppress(OSError, asyncio.CancelledError):
                server = await asyncio.open_connection("127.0.0.1", self._postgres_port)
                await self._join(from_client, to_client, *server)
        finally:
            to_client.close()
            self._relays.discard(relay)

    async def _join(self, from_client, to_client, from_server, to_server):
        service, is_cut, has_sent_rows = None, False, False

        async def relay_requests():
            nonlocal service, has_sent_rows
            with suppress(OSError):
                while request := await from_client.read(_CHUNK_BYTES):
                    if service is None and (role := _ROLE.search(request)):
                        service = role[1].decode()
                    has_sent_rows = has_sent_rows or bool(_JOURNAL_ROW.search(request))
                    if not (is_cut or to_server.is_closing()):
                        to_server.write(request)
            to_server.close()

        requests = asyncio.create_task(relay_requests())
        try:
            while reply := await from_server.read(_CHUNK_BYTES):
                await self._flowing.wait()
                is_commit = has_sent_rows and _COMMITTED.search(reply)
                has_sent_rows = has_sent_rows and not reply.endswith(b"Z\0\0\0\x05I")
                if is_commit and service in self._replies_to_lose:
                    lost, silently = self._replies_to_lose.pop(service)
                    is_cut = True
                    # Let Postgres end the connection first, so that whoever waits finds it gone.
                    to_server.write_eof()
                    await from_server.read()
                    to_server.close()
                    lost.set()
                    if silently:
                        await requests
                    return
                if not to_client.is_closing():
                    to_client.write(reply)
        finally:
            requests.cancel()
            to_server.close()
