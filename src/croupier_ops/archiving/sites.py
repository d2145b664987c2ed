"""Reaching a floor to archive it: through its data folder, or by a service's variables."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from psycopg.conninfo import make_conninfo

from croupier.runtime.errors import SetupError
from croupier.runtime.security.keys import Keys
from croupier.runtime.settings import read_settings
from croupier.services import ARCHIVER
from croupier_ops.archiving.archiver import Site
from croupier_ops.errors import UsageError
from croupier_ops.local import ports
from croupier_ops.local.data_folder import DataFolder, check_owner
from croupier_ops.local.processes import start_group
from croupier_ops.local.supervisor import database
from croupier_ops.mirror.copier import catch_up
from croupier_ops.mirror.layout import awaits_mirror

_MIRROR_PATIENCE_S = 120.0


def site_from_variables() -> Site:
    settings = read_settings()
    if settings.checkpoints is None or settings.archive is None:
        raise SetupError("The archiver needs CROUPIER_CHECKPOINTS and CROUPIER_ARCHIVE")
    if not any(settings.checkpoints.glob("*.jsonl")):
        raise SetupError(f"{settings.checkpoints} has none of the floor's checkpoints")
    dsn, keys = settings.postgres_dsn, Keys(settings.keys)
    return Site(dsn, settings.nats_url, keys, settings.checkpoints, settings.archive)


@contextmanager
def local_site(floor: DataFolder) -> Iterator[Site]:
    """A stopped floor runs its Postgres and its NATS meanwhile."""
    check_owner(floor.path)
    floor.check_keys()
    with database(floor) as dsn, ExitStack() as cleanup:
        nats, is_running = floor.nats, floor.is_running
        if not is_running:
            nats = replace(nats, port=ports.free_block())
            cleanup.enter_context(start_group(floor.logs)).start(nats.process_spec())
        yield Site(
            # The folder's owner has the superuser's password anyway, so the role has none here.
            make_conninfo(dsn, options=f"-c role=croupier_{ARCHIVER}"),
            nats.url("replay"),
            floor.keys,
            floor.checkpoints,
            floor.archive,
            is_running=is_running,
            owner_dsn=dsn,
            await_mirror=partial(_await_mirror, floor, "" if is_running else dsn),
        )


def _await_mirror(floor: DataFolder, stopped_dsn: str, file: Path) -> None:
    if stopped_dsn:
        asyncio.run(catch_up(floor, stopped_dsn))
    give_up_at = time.monotonic() + _MIRROR_PATIENCE_S
    while awaits_mirror(floor, file):
        if time.monotonic() > give_up_at:
            raise UsageError(f"{file.name} has not reached the mirror. See `croupier status`")
        time.sleep(0.2)
