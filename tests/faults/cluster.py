"""A floor as several machines would run it: two of each service, and nothing that restarts them."""

import asyncio
import json
import os
import re
import signal
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, closing
from http.client import HTTPConnection

import psycopg
from psycopg.conninfo import make_conninfo

from croupier.journal import LOGS, TABLE_LOGS
from croupier.services import SERVICES
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.database import create_database, prepare_database
from croupier_ops.local.postgres import DATABASE
from croupier_ops.local.processes import ProcessSpec, start_group
from croupier_ops.local.services import (
    CROUPIER,
    is_serving,
    service_variables,
)
from tests.faults.postgres_proxy import PostgresProxy
from tests.faults.target import FloorUnderTest
from tests.support.servers import free_address
from tests.support.waiting import eventually

PATIENCE_S = 120
WRITERS = ("dealer", "wallet", "auditor")

_WRITERS = """
    SELECT address, array(SELECT log FROM croupier.logs WHERE writer = leases.writer)
    FROM croupier.leases JOIN pg_stat_activity ON application_name = writer
"""


async def _until(condition):
    """Waits for a condition, pausing between checks, which are costly enough to slow the floor."""

    async def holds():
        return await condition() or await asyncio.sleep(0.1)

    holds.__qualname__ = condition.__qualname__
    return await eventually(holds, PATIENCE_S)


def kind_of(name):
    return name.partition("-")[0]


class Cluster(FloorUnderTest):
    """Its processes are "postgres", "nats", "dealer-1", "dealer-2" and so on."""

    def __init__(self, floor, group, cleanup):
        super().__init__(floor)
        self.group, self.cleanup = group, cleanup
        self.postgres, self.proxy = floor.postgres, PostgresProxy(floor.postgres.port)
        self.addresses = {
            f"{service}-{number}": free_address()
            for service in SERVICES
            for number in ((1,) if service == "console" else (1, 2))
        }
        self.specs, self.processes = {}, {}
        self._metrics = {name: free_address() for name in self.addresses}
        self._connection = None

    def address(self, service):
        return ",".join(self.addresses[name] for name in self.named(service))

    def named(self, service):
        return [name for name in self.addresses if kind_of(name) == service]

    async def start_postgres(self):
        server = self.postgres
        spec = self.cleanup.enter_context(server.process_spec(self.group))
        self.specs[spec.name] = spec
        await self.start_server(spec.name)
        create_database(server.dsn(database="postgres"), DATABASE)
        prepare_database(server.dsn(), server.passwords)

    async def start_nats(self):
        self.specs["nats"] = self.floor.nats.process_spec()
        await self.start_server("nats")

    async def start_server(self, name):
        self.start(name)

        async def is_ready():
            # Postgres gives up if a backend of the one that was killed has yet to go.
            if self.processes[name].poll() is not None:
                self.start(name)
            return await asyncio.to_thread(self.specs[name].is_ready)

        await _until(is_ready)

    async def start_services(self, database=None, **settings):
        """`database` holds keywords that lead to Postgres, which is otherwise behind the proxy."""
        self.floor.checkpoints.mkdir(exist_ok=True)
        for name, address in self.addresses.items():
            service = kind_of(name)
            dsn = self.floor.postgres.dsn(service)
            own = {
                "postgres_dsn": make_conninfo(dsn, **(database or {"port": self.proxy.port})),
                "grpc": address,
                "metrics": self._metrics[name],
                "seeds": "",
                "http": free_address(),
                **{peer: self.address(peer) for peer in SERVICES},
                **self.own_settings(service),
                **settings,
            }
            variables = {f"CROUPIER_{key.upper()}": str(value) for key, value in own.items()}
            environment = os.environ | service_variables(self.floor, service) | variables
            self.specs[name] = ProcessSpec(
                name, [*CROUPIER, "serve", service], {"env": environment}
            )
        self.start(*self.addresses)
        await self.settled()

    def own_settings(self, service):
        """The settings in which a service differs from one on this machine."""
        return {}

    def start(self, *names):
        for name in names:
            self.processes[name] = self.group.spawn(self.specs[name])

    def send_signal(self, name, number):
        self.check_alive()
        self.processes[name].send_signal(number)

    async def end(self, name, number=signal.SIGKILL):
        """Ends a process with a signal, and gives its exit status."""
        self.send_signal(name, number)
        status = await asyncio.to_thread(self.processes.pop(name).wait, PATIENCE_S)
        self.specs[name].after_exit()
        return status

    def check_alive(self):
        for name, process in self.processes.items():
            if process.poll() is not None:
                last_output = self.group.log_of(self.specs[name]).read_text()[-3000:]
                raise AssertionError(f"{name} ended by itself:\n{last_output}")

    async def run(self, statement):
        """Runs a statement as the superuser, and gives its rows, if there are any."""
        if self._connection is None or self._connection.closed:
            self._connection = await psycopg.AsyncConnection.connect(self.dsn, autocommit=True)
        cursor = await self._connection.execute(statement)
        return await cursor.fetchall() if cursor.description else []

    async def switch_database(self, dsn):
        self.dsn = dsn
        await self._connection.close()

    async def writers(self):
        """The logs of each process that has a lease and a database connection."""
        names = {address: name for name, address in self.addresses.items()}
        try:
            return {names[address]: logs for address, logs in await self.run(_WRITERS)}
        except psycopg.OperationalError:
            return {}

    async def holder(self, log):
        async def holders():
            return [name for name, logs in (await self.writers()).items() if log in logs]

        return (await _until(holders))[0]

    async def active_process(self, service):
        """A process of the service that takes calls: of two, the one that has run longer."""

        def serving():
            self.check_alive()
            names = (name for name in self.processes if kind_of(name) == service)
            return next((name for name in names if self._is_serving(name)), None)

        return await _until(lambda: asyncio.to_thread(serving))

    async def settled(self):
        """Waits until every running service is at work or on standby, with the logs evened out."""
        running = [name for name in self.addresses if name in self.processes]

        async def logs_are_shared():
            self.check_alive()
            writers = await self.writers()
            shares = {len(logs) for name, logs in writers.items() if kind_of(name) == "dealer"}
            return (
                writers.keys() == {name for name in running if kind_of(name) in WRITERS}
                and sum(map(len, writers.values())) == len(LOGS)
                and shares == {len(TABLE_LOGS) // Counter(map(kind_of, running))["dealer"]}
                and writers
            )

        async def all_active_ones_serve():
            writers = await logs_are_shared()
            active = [name for name in running if writers and writers.get(name) != []]
            return writers and await asyncio.to_thread(all, map(self._is_serving, active))

        await _until(all_active_ones_serve)

    async def counted(self, name, counter):
        """Waits until one of a process's counters is above zero."""

        def is_counted():
            with closing(HTTPConnection(self._metrics[name])) as connection:
                connection.request("GET", "/metrics")
                return re.search(f"\n{counter} [1-9]", connection.getresponse().read().decode())

        await _until(lambda: asyncio.to_thread(is_counted))

    def errors_logged(self):
        logs = [self.group.log_of(self.specs[name]) for name in self.addresses]
        lines = [line for log in logs for line in log.read_text().splitlines()]
        return [line for line in lines if _is_error(line)]

    async def close(self):
        for name, process in self.processes.items():
            process.kill()
            process.wait()
            self.specs[name].after_exit()
        if self._connection:
            await self._connection.close()

    def _is_serving(self, name):
        return is_serving(self.addresses[name], self.ca)


def _is_error(line):
    if line.startswith("{"):
        return json.loads(line)["level"] in ("error", "critical")
    return line.startswith("Traceback")


@asynccontextmanager
async def bare_cluster(folder, make=Cluster):
    """A cluster in which only Postgres is running."""
    floor = DataFolder.create(folder, demo=True)
    async with AsyncExitStack() as cleanup:
        cluster = make(floor, cleanup.enter_context(start_group(floor.logs)), cleanup)
        await cleanup.enter_async_context(cluster.proxy)
        try:
            await cluster.start_postgres()
            yield cluster
        finally:
            await cluster.close()


@asynccontextmanager
async def running_cluster(folder):
    async with bare_cluster(folder) as cluster:
        await cluster.start_nats()
        await cluster.start_services()
        yield cluster
