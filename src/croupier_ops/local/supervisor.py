"""Starts and stops a floor.

Two locks keep starts apart. `up.lock` is the supervisor's alone, and says that the floor runs.
`parts.lock` is inherited by every child, so it is free only when the last one of an earlier start
has gone, even if their supervisor was killed.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from ipaddress import ip_address

from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier.services import SERVICES
from croupier_ops.errors import UsageError
from croupier_ops.local import locks, ports
from croupier_ops.local.data_folder import DataFolder, check_owner
from croupier_ops.local.postgres import DATABASE
from croupier_ops.local.processes import ProcessGroup, start_group

_PATIENCE_S = 60.0

Notify = Callable[[str], None]


@contextmanager
def running(
    floor: DataFolder,
    *,
    bots: bool = False,
    listen: str | None = None,
    first_port: int | None = None,
    dealers: int | None = None,
    remember: Mapping[str, str] | None = None,
    notify: Notify = lambda message: None,
) -> Iterator[DataFolder]:
    """Runs the whole floor, ready for calls, while the block runs. `notify` hears of restarts.

    `remember` has new values for floor.json, which the caller has checked.
    """
    # Imported late, since they are slow to load and `database` needs none of them.
    from croupier_ops.local.database import check_for_forgeries, create_database, prepare_database
    from croupier_ops.local.mirror import mirror_specs
    from croupier_ops.local.services import archiver_spec, bots_spec, service_spec

    floor.check_not_replaced()
    # Waits a moment for the lock, since `status` takes it to see whether it is free.
    with locks.holding(floor.up_lock, 0.3, f"The floor in {floor.path} is already running"):
        floor.pids_file.unlink(missing_ok=True)
        floor.check_keys()
        copier = mirror_specs(floor)
        if listen:
            _listen_at(floor, listen)
        if remember:
            floor.change_config(**remember)
        with _process_group(floor, notify) as (processes, cleanup):
            _choose_ports(floor, first_port, dealers or floor.config.dealers, notify)
            make_private_folder(floor.checkpoints)
            processes.start(
                floor.nats.process_spec(),
                cleanup.enter_context(floor.postgres.process_spec(processes)),
            )
            create_database(floor.postgres.dsn(database="postgres"), DATABASE)
            prepare_database(floor.postgres.dsn(), floor.postgres.passwords, floor.keys)
            check_for_forgeries(floor.postgres.dsn(), floor.keys, notify)
            # Starts before the services, so that it stops after them and copies their last entries.
            processes.start(*copier)
            processes.start(*(service_spec(floor, name) for name in floor.processes(SERVICES)))
            processes.start(archiver_spec(floor))
            if bots:
                processes.start(bots_spec(floor))
            yield floor


@contextmanager
def database(floor: DataFolder, service: str = "") -> Iterator[str]:
    """The DSN of a service's role, or the superuser's. A stopped floor runs Postgres meanwhile."""
    if floor.is_running:
        _await_postgres(floor)
        yield floor.postgres.dsn(service)
        return
    if not (floor.postgres.folder / "data").exists():
        raise UsageError(f"The floor in {floor.path} has never run, so it has no journal")
    with _process_group(floor, lambda message: None) as (processes, cleanup):
        server = floor.postgres
        if not ports.is_free(server.port, 1):
            server = replace(server, port=ports.free_block())
        processes.start(cleanup.enter_context(server.process_spec(processes)))
        yield server.dsn(service)


@contextmanager
def _process_group(floor: DataFolder, notify: Notify) -> Iterator[tuple[ProcessGroup, ExitStack]]:
    """Gives the floor's process group, and a stack that is closed after its last process stops."""
    check_owner(floor.path)
    busy = f"Another command is using the database in {floor.path}. Try again when it has ended"
    with (
        locks.holding(floor.path / "parts.lock", _PATIENCE_S, busy) as parts_lock,
        ExitStack() as cleanup,
        start_group(
            floor.logs,
            [parts_lock],
            notify,
            lambda pids: write_private(floor.pids_file, json.dumps(pids)),
        ) as processes,
    ):
        yield processes, cleanup


def _listen_at(floor: DataFolder, listen: str) -> None:
    from croupier_ops.local.certificates import check_certified

    try:
        address = ip_address(listen)
    except ValueError:
        raise UsageError(f"{listen!r} is not an IP address such as 0.0.0.0") from None
    check_certified(floor.tls, str(address))
    floor.change_config(listen=str(address))


def _choose_ports(floor: DataFolder, asked: int | None, dealers: int, notify: Notify) -> None:
    """Remembers the first port and the number of dealers, once their ports are known to be free."""
    first, is_fixed = asked or floor.config.first_port, bool(asked) or floor.config.fixed_ports
    if port := ports.first_taken(ports.used_ports(first, dealers)):
        taken = f"The floor's port {port} is taken"
        if is_fixed or floor.ca:
            raise UsageError(f"{taken}. Free it, or choose others with --port")
        first = ports.free_block()
        notify(f"{taken}, so the floor has moved to the ports from {first}.")
    chosen = replace(floor.config, first_port=first, fixed_ports=is_fixed, dealers=dealers)
    if chosen != floor.config:
        floor.change_config(first_port=first, fixed_ports=is_fixed, dealers=dealers)


def _await_postgres(floor: DataFolder) -> None:
    give_up_at = time.monotonic() + _PATIENCE_S
    while not floor.postgres.is_ready():
        floor.check_running()
        if time.monotonic() > give_up_at:
            raise UsageError(f"Postgres does not answer. See {floor.logs / 'postgres.log'}")
        time.sleep(0.1)
        floor.config = floor.read_config()
