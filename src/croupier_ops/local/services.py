"""The services and bots of a floor, as processes to supervise."""

import os
import sys
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from croupier.services import ARCHIVER, SERVICES
from croupier_ops.local.data_folder import DataFolder, join_address
from croupier_ops.local.mirror import status_file
from croupier_ops.local.processes import ProcessSpec

# -P keeps the current folder's modules from being imported.
CROUPIER = (sys.executable, "-P", "-m", "croupier_cli")


def is_serving(address: str, ca: Path | None = None) -> bool:
    # A channel of its own, since a shared one would still be backing off from the last try.
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    if ca:
        channel = grpc.secure_channel(
            address, grpc.ssl_channel_credentials(ca.read_bytes()), options
        )
    else:
        channel = grpc.insecure_channel(address, options)
    health: Any = HealthStub(channel)
    with channel:
        try:
            answer = health.Check(HealthCheckRequest(), timeout=5)
        except grpc.RpcError:
            return False
    return bool(answer.status == HealthCheckResponse.SERVING)


def service_variables(floor: DataFolder, name: str) -> dict[str, str]:
    """All that `croupier serve` needs to run the floor's process of that name."""
    service, tls, public_host = floor.processes()[name], floor.ca is not None, floor.public_host
    variables = {
        "postgres_dsn": floor.postgres.dsn(service),
        "nats_url": floor.nats.url(service),
        "keys": floor.keys.folder,
        "seeds": floor.seeds,
        "checkpoints": floor.checkpoints,
        "archive": floor.archive,
        "mirror_status": status_file(floor) if service == "auditor" else "",
        "demo": floor.is_demo,
        "grpc": floor.listen_address(name),
        "metrics": floor.metrics_address(name),
        "http": floor.listen_address("http"),
        "advertise": join_address(public_host, floor.port(name)) if tls else "",
        "dealers_host": public_host,
        "tls_cert": floor.tls / "server.pem" if tls else "",
        "tls_key": floor.tls / "server.key" if tls else "",
        "tls_ca": floor.ca or "",
        **{peer: floor.addresses(peer) for peer in SERVICES},
    }
    if floor.config.currency:
        variables["currency"] = floor.config.currency
    return {f"CROUPIER_{key.upper()}": str(value) for key, value in variables.items()}


def service_spec(floor: DataFolder, name: str) -> ProcessSpec:
    return ProcessSpec(
        name,
        [*CROUPIER, "serve", floor.processes()[name]],
        # Worked out at each start, since a new certificate may give the floor a new name.
        options_at_start=lambda: {"env": os.environ | service_variables(floor, name)},
        is_ready=lambda: is_serving(floor.address(name), floor.ca),
    )


def plain_environment() -> dict[str, str]:
    """This process's variables without CROUPIER_*, which may be meant for another floor."""
    return {name: value for name, value in os.environ.items() if not name.startswith("CROUPIER_")}


def archiver_spec(floor: DataFolder) -> ProcessSpec:
    return ProcessSpec(ARCHIVER, [*CROUPIER, "archive", "--watch", f"--data={floor.path}"])


def bots_spec(floor: DataFolder) -> ProcessSpec:
    command = [*CROUPIER, "bots", "--house", "--think=1.5", f"--data={floor.path}"]
    return ProcessSpec("bots", command, {"env": plain_environment()})
