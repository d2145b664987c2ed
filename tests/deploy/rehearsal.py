"""Runs a deployment's containers as processes on loopback.

Only host names, ports and mount paths are changed. Each container sees just its own files.
The migration starts as a real process, and the rest from a fork server, if the test has one.
"""

import os
import re
import shutil
import socket
import subprocess
import sysconfig
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial

import httpx
import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from croupier.runtime.settings import split_address
from croupier.services import SERVICES
from croupier_ops.local.processes import ProcessSpec, start_group
from croupier_ops.local.programs import find_program
from croupier_ops.local.services import CROUPIER
from tests.deploy.deployment import ADDRESS, DEPLOY, write_tree
from tests.support.forks.client import ForkServers
from tests.support.servers import free_port, system_postgres

_NATS_PORTS = {"port": "listen", "http_port": "http"}


class _ContainerForks(ForkServers):
    """Forks with a container's variables too, none of which an import reads."""

    def server_for(self, command, options):
        return super().server_for(command, options | {"env": None})


def _forking():
    servers = ForkServers.in_use
    return _ContainerForks(servers.folder).used() if servers else nullcontext()


def _forkable(command):
    return [*CROUPIER, *command[1:]] if command[0] == "croupier" and ForkServers.in_use else command


class Rehearsal:
    def __init__(self, deployment, folder, processes, pids):
        self.deployment, self.folder, self.processes, self.pids = (
            deployment,
            folder,
            processes,
            pids,
        )
        self.authority = deployment.secrets / "vault/tls/ca.pem"
        self.ports = defaultdict(free_port)
        folders = [sysconfig.get_path("scripts"), DEPLOY, find_program("nats-server").parent]
        self._path = os.pathsep.join([*map(str, folders), os.defpath])

    def address(self, host, port):
        return f"127.0.0.1:{self.ports[self.deployment.routes[host, port]]}"

    def entrance(self, service):
        return self.address(*self.deployment.entrances[service])

    def rewrite(self, container, text):
        def moved(address):
            host, port = address[1], int(address[2])
            if host not in ("0.0.0.0", "127.0.0.1"):
                return self.address(host, port)
            # A service takes this spelling of loopback for the network, and so serves HTTPS.
            is_metrics = address[0] == container.variables.get("CROUPIER_METRICS")
            return f"{'127.1' if is_metrics else '127.0.0.1'}:{self.ports[container.name, port]}"

        mounts = "|".join(map(re.escape, container.mounts))
        root = self.folder / container.name
        text = re.sub(rf"(?<![\w./])({mounts})\b", lambda path: f"{root}{path[0]}", text)
        return ADDRESS.sub(moved, text)

    def mount(self, container):
        link = self.folder / container.name / "archive"
        if "/archive" in container.mounts and not link.exists():
            # One volume, which they all share.
            (self.folder / "archive").mkdir(exist_ok=True)
            (self.folder / container.name).mkdir(exist_ok=True)
            link.symlink_to(self.folder / "archive")
        for path, content in container.mounts.items():
            write_tree(self.folder / container.name / path.lstrip("/"), content)

    def process_spec(self, container, is_ready=lambda: True):
        command = [self.rewrite(container, word) for word in container.command]
        return ProcessSpec(
            container.name, command, {"env": self._variables(container)}, is_ready=is_ready
        )

    def run_in(self, container, *command):
        with _forking():
            return self._run(container, _forkable(command))

    def passes(self, container, probe):
        return self._run(container, probe).returncode == 0

    def start(self, *specs):
        with _forking():
            self.processes.start(*(replace(x, command=_forkable(x.command)) for x in specs))

    def start_nats(self):
        servers = [
            each for each in self.deployment.containers.values() if each.image.startswith("nats:")
        ]
        for server in servers:
            self.mount(server)
            for file in (self.folder / server.name / "etc/nats").iterdir():
                text = re.sub(
                    r"\b(port|http_port): (\d+)",
                    lambda line: f"{_NATS_PORTS[line[1]]}: 0.0.0.0:{line[2]}",
                    file.read_text(),
                )
                file.write_text(self.rewrite(server, text))
        self.processes.start(
            *[self.process_spec(each, partial(self._is_healthy, each)) for each in servers]
        )

    def start_services(self, *containers):
        for container in containers:
            self.mount(container)
        self.start(*(self.process_spec(each, partial(self._is_ready, each)) for each in containers))

    def migrate(self):
        self.mount(migration := self.deployment.containers["migrate"])
        self.processes.run(self.process_spec(migration))

    def start_every_service(self):
        """Starts every dealer, and the first of each other service."""
        firsts = [self.deployment.of(service)[0] for service in SERVICES if service != "dealer"]
        self.start_services(*firsts, *self.deployment.of("dealer"))

    def stop_services(self):
        services = {each.name for each in self.deployment.containers.values() if each.service}
        for child in reversed(self.processes._children):
            if child.spec.name in services:
                child.stop_restarting()
                child.stop()

    def run_once(self, container, *arguments):
        """As `docker compose run`. Gives the finished process, with its output in bytes."""
        command = [*self.process_spec(container).command, *map(str, arguments)]
        return subprocess.run(command, env=self._variables(container), capture_output=True)

    def share_checkpoints(self, owner, container):
        """Has a container that is not yet mounted use the same volume as another."""
        (self.folder / container.name).mkdir(exist_ok=True)
        volume = self.folder / owner.name / "checkpoints"
        (self.folder / container.name / "checkpoints").symlink_to(volume)

    def _run(self, container, command):
        variables = self._variables(container)
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    def _variables(self, container):
        variables = {name: self.rewrite(container, v) for name, v in container.variables.items()}
        return variables | {"PATH": self._path}

    def _is_ready(self, container):
        # Asked twenty times a second, so the probe's process waits until there is a point in it.
        grpc = self.rewrite(container, container.variables["CROUPIER_GRPC"])
        return _is_listening(grpc) and self.passes(container, container.readiness)

    def _is_healthy(self, server):
        address = self.rewrite(server, "0.0.0.0:8222")
        url = f"http://{address}/healthz?js-server-only=true"
        return _is_listening(address) and httpx.get(url, trust_env=False, timeout=60).is_success


def _is_listening(address):
    with socket.socket() as connection:
        return connection.connect_ex(split_address(address)) == 0


@contextmanager
def rehearse(deployment, folder, postgres_tls):
    with servers_of(deployment, folder, postgres_tls) as floor:
        floor.migrate()
        floor.start_every_service()
        yield floor


@contextmanager
def servers_of(deployment, folder, postgres_tls):
    """Starts Postgres, with an empty database, and every NATS server."""
    pids = {}
    with (
        system_postgres(folder / "server") as dsn,
        start_group(folder / "logs", save_pids=pids.update) as processes,
    ):
        _give_certificate(folder / "server/postgres/data", postgres_tls)
        _set_up_postgres(dsn, deployment.database_setup)
        floor = Rehearsal(deployment, folder, processes, pids)
        floor.ports["postgres", 5432] = int(conninfo_to_dict(dsn)["port"])
        floor.start_nats()
        yield floor


def _give_certificate(data, tls):
    for source, target in (("server.pem", "server.crt"), ("server.key", "server.key")):
        os.chown(shutil.copy(tls / source, data / target), data.stat().st_uid, -1)


def _set_up_postgres(dsn, statements):
    first_user = conninfo_to_dict(dsn)["user"]
    password = conninfo_to_dict(dsn)["password"]
    with psycopg.connect(dsn, autocommit=True) as connection:
        connection.execute(f"CREATE ROLE operator SUPERUSER LOGIN PASSWORD '{password}'")
        connection.execute("ALTER SYSTEM SET ssl = on")
        connection.execute("SELECT pg_reload_conf()")
    with psycopg.connect(make_conninfo(dsn, user="operator"), autocommit=True) as connection:
        # Its name is the one that the deployments give their own administrator.
        connection.execute(f"ALTER ROLE {first_user} RENAME TO postgres")
        for statement in statements:
            connection.execute(statement)
