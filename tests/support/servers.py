"""Postgres and NATS for tests, run from the system's programs as `croupier up` runs them."""

import itertools
import random
import shutil
import signal
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import psycopg
from psycopg.conninfo import make_conninfo

from croupier.journal import Writer
from croupier.runtime.security.keys import Keys
from croupier.services import SERVICES
from croupier_ops.local import nats, ports
from croupier_ops.local.database import create_database, prepare_database
from croupier_ops.local.passwords import new_passwords
from croupier_ops.local.postgres import SUPERUSER, Postgres
from croupier_ops.local.processes import start_group
from tests.support.port_ranges import own_share
from tests.support.scram import set_role_passwords

TEMPLATE = "migrated"


def free_address():
    """Below the system's own range and a floor's, so that it stays free until it is used."""
    while not ports.is_free(port := next(_ports), 1):
        pass
    return f"{ports.LOOPBACK}:{port}"


_OWN_PORTS = own_share(range(10_000, 20_000))
_ports = itertools.cycle(random.SystemRandom().sample(_OWN_PORTS, len(_OWN_PORTS)))


def free_port():
    return int(free_address().rpartition(":")[2])


@dataclass(frozen=True)
class Database:
    name: str
    server_dsn: str
    passwords: dict
    keys: Keys | None = None

    def dsn(self, service=""):
        """As a service's role, or else as the superuser."""
        login = (
            {"user": f"croupier_{service}", "password": self.passwords[service]} if service else {}
        )
        return make_conninfo(self.server_dsn, dbname=self.name, **login)

    def writer(self, service, address=""):
        return Writer.connect(self.dsn(service), self.keys, address)

    def run(self, query, params=None):
        """Runs a statement as the superuser, and gives its rows if it has any."""
        with psycopg.connect(self.dsn(), autocommit=True) as connection:
            cursor = connection.execute(query, params)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def out_of_reach(self):
        """Ends every session and refuses new ones while the block runs."""
        with psycopg.connect(self.server_dsn, autocommit=True) as connection:
            connection.execute(f"ALTER DATABASE {self.name} ALLOW_CONNECTIONS false")
            connection.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s",
                (self.name,),
            )
            try:
                yield
            finally:
                connection.execute(f"ALTER DATABASE {self.name} ALLOW_CONNECTIONS true")


class PostgresServer:
    def __init__(self, dsn, keys, owner):
        self.dsn, self._keys, self._owner = dsn, keys, owner
        self._passwords = new_passwords(*SERVICES)
        self._numbers = itertools.count(1)
        create_database(dsn, TEMPLATE)
        prepare_database(make_conninfo(dsn, dbname=TEMPLATE), self._passwords)
        set_role_passwords(dsn, self._passwords)

    @contextmanager
    def database(self, template=TEMPLATE):
        """A database of its own: migrated, a copy of another, or empty with "template0"."""
        name = f"test_{next(self._numbers)}"
        self._owner.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy")
        yield Database(name, self.dsn, self._passwords, self._keys)
        self._owner.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def system_postgres(folder):
    server = Postgres(folder / "postgres", free_port(), new_passwords(SUPERUSER))
    with ExitStack() as cleanup, start_group(folder / "logs") as processes:
        processes.start(cleanup.enter_context(server.process_spec(processes)))
        yield server.dsn(database="postgres")
    shutil.rmtree(server.folder)


class SystemNats:
    """A server that a test may kill, wipe and start again at the same address."""

    def __init__(self, folder):
        self._server = nats.Nats(folder / "nats", free_port(), new_passwords(*nats.USERS))
        self._logs = folder / "logs"
        self._running = ExitStack()

    def url(self, user="owner"):
        return self._server.url(user)

    def start(self):
        spec = self._server.process_spec()
        spec = replace(spec, stop_signal=signal.SIGKILL, logs_through_pipe=False)
        self._running.enter_context(start_group(self._logs)).start(spec)

    def kill(self):
        self._running.close()

    def wipe(self):
        """Deletes the store of a server that has been killed."""
        shutil.rmtree(self._server.folder)
