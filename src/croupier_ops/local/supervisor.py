"""Starts and stops a floor.

Two locks keep starts apart. `up.lock` is the supervisor's alone, and says that the floor runs.
`parts.lock` is inherited by every child, so it is free only when the last one of an earlier start
has gone, even if their supervisor was killed.
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from ipaddress import ip_address

from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier.services import SERVICES
from croupier_ops.errors import UsageError
from croupier_ops.local import locks, ports
from croupier_ops.local.certificates import certified_hosts
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.database import create_database, prepare_database
from croupier_ops.local.postgres import DATABASE
from croupier_ops.local.processes import ProcessGroup, start_group
from croupier_ops.local.services import bots_spec, service_spec

_PATIENCE_S = 60.0

Tell = Callable[[str], None]


@contextmanager
def running(
    floor: DataFolder,
    *,
    bots: bool = False,
    listen: str | None = None,
    first_port: int | None = None,
    tell: Tell = lambda news: None,
) -> Iterator[DataFolder]:
    """Runs the whole floor, ready for calls, while the block runs. `tell` hears of restarts."""
    # A moment's patience, since `status` takes the lock to see whether it is free.
    with locks.holding(floor.up_lock, 0.3, f"The floor in {floor.path} is already running"):
        floor.pids_file.unlink(missing_ok=True)
        floor.check_keys()
        if listen:
            _listen_at(floor, listen)
        with _crew_of(floor, tell) as (members, cleanup):
            _settle_ports(floor, first_port, tell)
            make_private_folder(floor.checkpoints)
            members.start(
                floor.nats.process_spec(),
                cleanup.enter_context(floor.postgres.process_spec(members)),
            )
            create_database(floor.postgres.dsn(database="postgres"), DATABASE)
            prepare_database(floor.postgres.dsn(), floor.postgres.passwords)
            members.start(*(service_spec(floor, service) for service in SERVICES))
            if bots:
                members.start(bots_spec(floor))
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
    with _crew_of(floor, lambda news: None) as (members, cleanup):
        server = floor.postgres
        if not ports.is_free(server.port, 1):
            server = replace(server, port=ports.free_block())
        members.start(cleanup.enter_context(server.process_spec(members)))
        yield server.dsn(service)


@contextmanager
def _crew_of(floor: DataFolder, tell: Tell) -> Iterator[tuple[ProcessGroup, ExitStack]]:
    """With a stack for what the parts need until the last has stopped."""
    if (floor.path / "floor.json").stat().st_uid != os.geteuid():
        raise UsageError(f"The floor in {floor.path} is another user's. Start it as that user")
    busy = f"Another command is using the database in {floor.path}. Try again when it has ended"
    with (
        locks.holding(floor.path / "parts.lock", _PATIENCE_S, busy) as parts_lock,
        ExitStack() as cleanup,
        start_group(
            floor.logs,
            [parts_lock],
            tell,
            lambda pids: write_private(floor.pids_file, json.dumps(pids)),
        ) as members,
    ):
        yield members, cleanup


def _listen_at(floor: DataFolder, listen: str) -> None:
    try:
        address = ip_address(listen)
    except ValueError:
        raise UsageError(f"{listen!r} is not an IP address such as 0.0.0.0") from None
    if not address.is_loopback:
        hosts = certified_hosts(floor.tls)
        if not address.is_unspecified and str(address) not in hosts:
            raise UsageError(
                f"The floor's certificate is not for {address}."
                f" Run: croupier certificates {hosts[0]} {address}"
            )
    floor.change_plan(listen=str(address))


def _settle_ports(floor: DataFolder, asked: int | None, tell: Tell) -> None:
    first = asked or floor.plan.first_port
    if ports.is_free(first):
        if asked:
            floor.change_plan(first_port=asked, fixed_ports=True)
        return
    taken = f"One of the ports {first} to {first + len(ports.PORTS) - 1} is taken"
    if asked or floor.plan.fixed_ports or floor.ca:
        raise UsageError(f"{taken}. Free it, or choose others with --port")
    floor.change_plan(first_port=ports.free_block())
    tell(f"{taken}, so the floor has moved to those from {floor.plan.first_port}.")


def _await_postgres(floor: DataFolder) -> None:
    give_up_at = time.monotonic() + _PATIENCE_S
    while not floor.postgres.is_ready():
        floor.check_running()
        if time.monotonic() > give_up_at:
            raise UsageError(f"Postgres does not answer. See {floor.logs / 'postgres.log'}")
        time.sleep(0.1)
        floor.plan = floor.read_plan()
