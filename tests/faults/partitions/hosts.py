"""A floor with each process on its own host: services, two Postgres servers and three of NATS."""

import asyncio
import shutil
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from psycopg.conninfo import make_conninfo

from croupier_ops.local.certificates import make_certificates
from croupier_ops.local.ports import LOOPBACK
from croupier_ops.local.postgres import Postgres
from croupier_ops.local.programs import find_program
from tests.bus.servers import stream_info
from tests.faults.cluster import PATIENCE_S, Cluster, bare_cluster
from tests.faults.partitions.network import SUBNET, Network, on_host, run_on
from tests.support.waiting import eventually

DATABASES = ("postgres-1", "postgres-2")
NATS_NODES = ("nats-1", "nats-2", "nats-3")

_GRPC_PORT, _POSTGRES_PORT, _ROUTE_PORT = 7461, 5432, 6222
# With these, replication connects afresh after a cut. It would otherwise wait for TCP's next
# retransmission, whose pause doubles for as long as the cut lasts.
_REPLICATION_TIMEOUTS = "--wal_sender_timeout=5s", "--wal_receiver_timeout=5s"
_STANDBY_CONNECTION = {"application_name": "standby", "tcp_user_timeout": 5_000}


@dataclass(frozen=True)
class HostedPostgres(Postgres):
    host: str
    ip: str

    def dsn(self, *arguments, **options):
        return super().dsn(*arguments, **options).replace(f"@{LOOPBACK}:", f"@{self.ip}:")

    def _server(self, descriptor):
        (self.folder / "data/pg_hba.conf").write_text(
            f"host all,replication all {SUBNET} scram-sha-256\n"
        )
        spec = super()._server(descriptor)
        command = [*spec.command, f"--listen_addresses={self.ip}", *_REPLICATION_TIMEOUTS]
        return replace(spec, name=self.host, command=command)


class HostedCluster(Cluster):
    """Each process has its host's name. `postgres` is the primary, and `standby` the other."""

    def __init__(self, floor, group, cleanup):
        super().__init__(floor, group, cleanup)
        self.network = Network([*self.addresses, *DATABASES, *NATS_NODES])
        self.network.build()
        ips, passwords = self.network.ips, floor.postgres.passwords
        self.addresses = {name: f"{ips[name]}:{_GRPC_PORT}" for name in self.addresses}
        self.postgres, self.standby = (
            HostedPostgres(floor.path / host, _POSTGRES_PORT, passwords, host, ips[host])
            for host in DATABASES
        )
        self.dsn, self.nats_url = self.postgres.dsn(), self._nats_urls("owner")
        make_certificates(floor.tls, list(ips.values()))
        self.ca = floor.tls / "ca.pem"

    def start(self, *names):
        for name in names:
            self.processes[name] = self.group.spawn(_on_its_host(self.specs[name]))

    def own_settings(self, service):
        return {"nats_url": self._nats_urls(service)}

    async def start_nats(self):
        ips = self.network.ips
        routes = {node: f"nats://{ips[node]}:{_ROUTE_PORT}" for node in NATS_NODES}
        for node, route in routes.items():
            spec = replace(self.floor.nats, folder=self.floor.path / node).process_spec()
            command = [ips[node] if word == LOOPBACK else word for word in spec.command]
            command += ["--name", node, "--cluster", route, "--cluster_name", "floor"]
            command += ["--routes", ",".join(routes.values())]
            self.specs[node] = replace(spec, name=node, command=command)
        self.start(*NATS_NODES)

    async def nats_leader(self):
        """Waits until all three nodes have the whole stream."""

        async def leader_of_whole_stream():
            info = await stream_info(self.nats_url)
            others = info and info.cluster.replicas
            is_whole = others and all(node.current for node in others)
            return (is_whole and info.cluster.leader) or await asyncio.sleep(0.5)

        return await eventually(leader_of_whole_stream, PATIENCE_S)

    async def build_standby(self):
        """Makes the standby afresh from the primary, and has commits wait for it."""
        standby = self.standby
        shutil.rmtree(standby.folder, ignore_errors=True)
        source = make_conninfo(self.dsn, **_STANDBY_CONNECTION)
        copy = find_program("pg_basebackup"), "--write-recovery-conf", "--checkpoint=fast"
        places = "--dbname", source, "--pgdata", standby.folder / "data"
        await asyncio.to_thread(run_on, standby.host, *copy, *places)
        self.specs[standby.host] = self.cleanup.enter_context(standby.process_spec(self.group))
        await self.start_server(standby.host)
        await self._have_commits_wait_for("standby")
        await eventually(
            lambda: self.run("SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'")
        )

    async def promote_standby(self):
        """Leaves the old primary running."""
        self.postgres, self.standby = self.standby, self.postgres
        await self.switch_database(self.postgres.dsn())
        assert await self.run("SELECT pg_promote()") == [(True,)]
        await self._have_commits_wait_for("")

    async def _have_commits_wait_for(self, name):
        await self.run(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
        await self.run("SELECT pg_reload_conf()")

    def _nats_urls(self, user):
        url = self.floor.nats.url(user)
        return ",".join(url.replace(LOOPBACK, self.network.ips[node]) for node in NATS_NODES)


def _on_its_host(spec):
    """Only root may enter a namespace, so nsenter is the one to change to the spec's user."""
    options, enter = dict(spec.options), on_host(spec.name)
    if "user" in options:
        enter += [f"--setuid={options.pop('user')}", f"--setgid={options.pop('group')}"]
    return replace(spec, command=[*enter, *spec.command], options=options)


@asynccontextmanager
async def hosted_cluster(folder):
    async with bare_cluster(folder, HostedCluster) as cluster:
        await cluster.start_nats()
        await cluster.build_standby()
        await cluster.start_services(
            database={
                "host": ",".join(cluster.network.ips[host] for host in DATABASES),
                "port": _POSTGRES_PORT,
                "target_session_attrs": "read-write",
            },
            nats_replicas=len(NATS_NODES),
            tls_cert=cluster.floor.tls / "server.pem",
            tls_key=cluster.floor.tls / "server.key",
            tls_ca=cluster.ca,
        )
        yield cluster
