"""Where each part of a floor is, and whether it is ready."""

from typing import Any

from croupier.services import SERVICES
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.services import is_serving


def status_of(floor: DataFolder) -> dict[str, dict[str, Any]]:
    """A part of a stopped floor has a `pid` of None."""
    # Whatever answers on a stopped floor's ports is not that floor.
    started = floor.pids()
    parts: dict[str, dict[str, Any]] = {
        "postgres": {
            "dsn": floor.postgres.dsn(),
            "ready": "postgres" in started and floor.postgres.is_ready(),
        },
        "nats": {
            "url": floor.nats.url(),
            "live_url": floor.nats.url("live"),
            "replay_url": floor.nats.url("replay"),
            "ready": "nats" in started and floor.nats.is_ready(),
        },
    }
    for service in SERVICES:
        parts[service] = {
            "grpc": floor.address(service),
            "metrics": f"http://{floor.metrics_address(service)}/metrics",
            "ready": service in started and is_serving(floor.address(service), floor.ca),
        }
    parts["console"]["url"] = floor.console_link
    # Read again, since a part that is ready now may have been restarted a moment ago.
    pids = floor.pids()
    return {name: part | {"pid": pids.get(name)} for name, part in parts.items()}
