"""Single services on a test's own database, in this process or in one of their own."""

import asyncio
import os
import subprocess
from contextlib import AsyncExitStack, suppress
from importlib import import_module
from unittest.mock import patch

from croupier.client.connection import Connection
from croupier.durations import DAY_MS
from croupier.runtime.host import host_service
from croupier.runtime.settings import Settings
from croupier.services import SERVICES
from croupier_dealer.publishing.relay import Relay
from croupier_ops.local.services import CROUPIER, is_serving
from tests.support.servers import free_address
from tests.support.waiting import eventually


class Services:
    """Knows where each service will be, so that they find each other in any order of starting.

    A keyword given to `start` or `spawn` replaces that setting, such as `demo=False`.
    """

    def __init__(self, database, nats, keys, folder):
        self.database, self.nats, self.keys, self.folder = database, nats, keys, folder
        self.addresses = {service: free_address() for service in SERVICES}
        self._issuer = keys.token_issuer()
        self._tasks = {}
        self._cleanup = AsyncExitStack()

    def settings(self, service, **changes):
        (self.folder / "checkpoints").mkdir(exist_ok=True)
        return {
            "postgres_dsn": self.database.dsn(service),
            "nats_url": self.nats.url(service),
            "keys": self.keys.folder,
            "checkpoints": self.folder / "checkpoints",
            "archive": self.folder / "archive",
            "demo": True,
            "http": free_address(),
            **self.addresses,
            **changes,
        }

    async def start(self, service, serve=None, *, wait=True, **changes):
        """Runs `serve`, by default the service's own, in this loop. Gives its host once ready."""
        serve = serve or import_module(f"croupier_{service}.service").serve
        hosts = []

        async def serve_and_tell(host):
            hosts.append(host)
            await serve(host)

        settings = Settings(**self.settings(service, **changes))
        task = asyncio.create_task(host_service(service, serve_and_tell, settings))
        await eventually(lambda: task.done() or (hosts and (hosts[0].ready or not wait)))
        if task.done():
            task.result()
        self._tasks[hosts[0]] = task
        return hosts[0]

    def has_ended(self, host):
        """A stop sent while a service is still failing would hide its error."""
        return self._tasks[host].done()

    async def stop(self, host):
        """Raises whatever ended the service, if something did."""
        task = self._tasks.pop(host)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    async def spawn(self, service, *, wait=True, **changes):
        """Runs `croupier serve`, with its output in `folder/SERVICE.log`. Gives the process."""
        settings = self.settings(service, **changes)
        variables = {f"CROUPIER_{name.upper()}": str(value) for name, value in settings.items()}
        log = self.folder / f"{service}.log"
        with log.open("ab") as output:
            process = subprocess.Popen(
                [*CROUPIER, "serve", service],
                env=os.environ | variables,
                stdout=output,
                stderr=output,
            )
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
        if wait:
            address = settings.get("grpc", settings[service])
            await eventually(
                lambda: process.poll() is not None or is_serving(address, settings.get("tls_ca"))
            )
            assert process.poll() is None, log.read_text()
        return process

    def token(self, role, subject="tester", life_ms=DAY_MS, **claims):
        return self._issuer.issue(subject, role, life_ms, **claims)

    def connect(self, service, token="", **options):
        """A connection that is closed when the test ends."""
        connection = Connection(self.addresses[service], token, **options)
        self._cleanup.push_async_callback(connection.close)
        return connection

    async def close(self):
        await self._cleanup.aclose()
        async with AsyncExitStack() as stopping:
            # The test is over, so nobody would read what a dealer publishes as it stops.
            stopping.enter_context(patch.object(Relay, "flush", _do_nothing))
            for host in self._tasks:
                stopping.push_async_callback(self.stop, host)


async def _do_nothing(self):
    pass
