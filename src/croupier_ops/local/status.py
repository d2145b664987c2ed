"""Where each server and service of a floor is, and whether it is ready."""

from typing import Any

from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.mirror import mirror_state
from croupier_ops.local.services import is_serving


def status_of(floor: DataFolder) -> dict[str, dict[str, Any]]:
    """The addresses, readiness and `pid` of each. On a stopped floor every `pid` is None."""
    # Asks only what this floor started, since something else may answer on its ports.
    started = floor.pids()
    components: dict[str, dict[str, Any]] = {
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
    for name in floor.processes():
        components[name] = {
            "grpc": floor.address(name),
            "metrics": f"http://{floor.metrics_address(name)}/metrics",
            "ready": name in started and is_serving(floor.address(name), floor.ca),
        }
    components["console"]["url"] = floor.console_link
    if mirror := mirror_state(floor):
        components["mirror"] = mirror
    # Read again, since a process that is ready now may have been restarted a moment ago.
    pids = floor.pids()
    return {name: component | {"pid": pids.get(name)} for name, component in components.items()}
