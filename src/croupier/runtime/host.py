"""What a service runs on: settings, keys, tokens, the journal, peers and a gRPC server."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from typing import Any, cast

import psycopg
import structlog
from google.protobuf.descriptor import ServiceDescriptor
from grpc import aio, method_handlers_generic_handler, ssl_server_credentials
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from croupier import wire
from croupier.journal import Journal, PooledConnection, check_schema, connect_directly
from croupier.runtime import limits, metrics
from croupier.runtime.control import Control
from croupier.runtime.errors import SetupError, first_error
from croupier.runtime.rpc.channels import ServiceChannel
from croupier.runtime.rpc.handlers import HandlerFactory
from croupier.runtime.rpc.health import Health
from croupier.runtime.rpc.rate_limiter import RateLimiter
from croupier.runtime.security.identity import Tokens
from croupier.runtime.security.key_ids import admit_keys
from croupier.runtime.security.keys import Keys
from croupier.runtime.settings import Settings

log = structlog.get_logger()

Serve = Callable[["Host"], Coroutine[Any, Any, None]]

_GRACE_S = 2.0
SERVER_OPTIONS: wire.Options = (
    *wire.BOTH_ENDS,
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 1_000),
    # Two floors must not share a port without noticing.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", limits.MAX_TRANSPORT_BYTES),
    # After a restart every terminal opens its stream at once.
    ("grpc.server.max_pending_requests", limits.STREAMS_PER_SERVICE),
    ("grpc.server.max_pending_requests_hard_limit", limits.STREAMS_PER_SERVICE),
)


class Host:
    def __init__(self, name: str, settings: Settings, journal: Journal) -> None:
        self.name, self.settings, self.journal = name, settings, journal
        self.keys = Keys(settings.keys)
        self.control = Control(journal)
        self.tokens = Tokens(self.keys.token_public_keys, self.control.revocations.why_ended)
        self.rates = RateLimiter()
        self.listen_address = settings.listen_address_of(name)
        # Where others reach this very process.
        self.address = settings.advertise or self.listen_address
        self._health = Health()
        self._was_ready = False
        self._channels: dict[str, ServiceChannel] = {}

    @property
    def ready(self) -> bool:
        return self._health.ready

    def set_ready(self, ready: bool) -> None:
        """Tells gRPC health, and so `status`, probes and peers. A service starts not ready."""
        self._health.set_ready(ready)
        self._was_ready |= self.ready
        metrics.READY.labels(self.name).set(self.ready)
        metrics.STOOD_DOWN.labels(self.name).set(self._was_ready and not self.ready)

    def channel(self, service: str) -> aio.Channel:
        """A channel to another service, whose calls carry this service's token and a deadline."""
        if service not in self._channels:
            self._channels[service] = ServiceChannel(
                self.settings.address_of(service),
                self.keys.service_token(self.name),
                self.settings.tls_ca,
            )
        return cast(aio.Channel, self._channels[service])

    @asynccontextmanager
    async def grpc(self, servicers: Mapping[ServiceDescriptor, object]) -> AsyncIterator[None]:
        """Serves each servicer's methods, with health and reflection, while the block runs."""
        factory = HandlerFactory(self.tokens, self.rates)
        server = self._build_server(factory, servicers)
        self._listen(server)
        await server.start()
        log.info("listening", grpc=self.listen_address)
        watching = asyncio.create_task(factory.streams.watch_tokens())
        try:
            yield
        finally:
            watching.cancel()
            self.set_ready(False)
            self._health.stop()
            factory.streams.end_all()
            await server.stop(_GRACE_S)

    async def close(self) -> None:
        for channel in self._channels.values():
            await channel.close()

    def _build_server(
        self, factory: HandlerFactory, servicers: Mapping[ServiceDescriptor, object]
    ) -> aio.Server:
        server = aio.server(options=SERVER_OPTIONS)
        server.add_generic_rpc_handlers(
            [
                method_handlers_generic_handler(
                    service.full_name, factory.handlers(service, servicer)
                )
                for service, servicer in servicers.items()
            ]
        )
        names = [service.full_name for service in servicers]
        self._health.names.update(names)
        health_pb2_grpc.add_HealthServicer_to_server(cast(Any, self._health), server)
        health_name = health_pb2.DESCRIPTOR.services_by_name["Health"].full_name
        reflection.enable_server_reflection([*names, health_name, reflection.SERVICE_NAME], server)
        return server

    def _listen(self, server: aio.Server) -> None:
        address, cert, key = self.listen_address, self.settings.tls_cert, self.settings.tls_key
        self.settings.check_listening(address)
        try:
            if cert and key:
                pair = (key.read_bytes(), cert.read_bytes())
                server.add_secure_port(address, ssl_server_credentials([pair]))
            else:
                server.add_insecure_port(address)
        except RuntimeError:
            raise SetupError(
                f"Cannot listen at {address}: the port is taken, or is not this machine's"
            ) from None


async def host_service(name: str, serve: Serve, settings: Settings) -> None:
    """Runs a service on its host until it is cancelled, or one of them fails."""
    dsn, keys = settings.postgres_dsn, Keys(settings.keys)
    async with Journal.connect(dsn, archive=settings.archive, keys=keys) as journal:
        host = Host(name, settings, journal)
        host.set_ready(False)
        await _await_database(host)
        try:
            async with asyncio.TaskGroup() as tasks:
                following = tasks.create_task(host.control.follow())
                await serve(host)
                following.cancel()
        except ExceptionGroup as errors:
            raise first_error(errors) from None
        finally:
            await host.close()


async def _await_database(host: Host) -> None:
    while True:
        try:
            # Connect directly, since the pool's time-out would hide the cause.
            async with connect_directly(host.settings.postgres_dsn) as connection:
                await check_schema(connection)
                await admit_keys(connection, host.keys)
            return await host.control.catch_up()
        except PooledConnection as error:
            raise SetupError(f"CROUPIER_POSTGRES_DSN: {error}") from None
        except psycopg.OperationalError as error:
            if "authentication failed" in str(error):
                raise SetupError(f"Postgres refused CROUPIER_POSTGRES_DSN: {error}") from None
            log.warning("waiting for Postgres", cause=str(error))
            await asyncio.sleep(0.5)
