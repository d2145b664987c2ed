"""What a restore does so that it builds only on history that was vouched for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from croupier.journal import Connection
from croupier.roles import OWNER
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import write_private
from croupier.v1.audit_log_pb2 import Checkpoint, EntriesSetAside
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checkpoints.format import heads_of
from croupier_auditor.offline.set_aside import find_forgeries, move_aside
from croupier_ops.local.first_vouchers import vouch_for_history


@contextmanager
def keeping_mark(keys: Keys) -> Iterator[None]:
    """Leaves the backup's keys marked as they were, whatever keys the block adds to them.

    So only a backup that was taken with keys of release 0.1.0 is vouched for. Its schema would be
    no evidence, since whoever controls the database decides that.
    """
    predates_vouchers = keys.predates_vouchers
    yield
    if predates_vouchers:
        write_private(keys.unvouched_mark, "")
    else:
        keys.unvouched_mark.unlink(missing_ok=True)


async def leave_only_vouched(connection: Connection, keys: Keys, checkpoints: Path) -> int:
    """Sets aside any forged entries that the backup caught, and gives their number."""
    if keys.predates_vouchers:
        await vouch_for_history(connection, keys)
    last = CheckpointFolder(checkpoints).last() or Checkpoint()
    found = await find_forgeries(connection, keys, heads_of(last))
    act = EntriesSetAside(staff_id=OWNER, reason="They were in a backup that was restored")
    if found.forgeries:
        await move_aside(connection, keys, found, act)
    return act.entries
