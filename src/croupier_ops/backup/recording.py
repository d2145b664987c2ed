"""Has a finished backup, or a new backup key, put among the floor's significant events."""

from pathlib import Path

from croupier.runtime.security.keys import Keys
from croupier.runtime.wall_clock import now_ms
from croupier.v1.audit_log_pb2 import AuditEvent, BackupKeySet, BackupTaken
from croupier_auditor.offline.upkeep_notes import leave_in_database, leave_in_folder


def record_backup(taken: BackupTaken, home: Path, checkpoints: Path, own_postgres: str) -> None:
    """`own_postgres` is empty for a floor of `croupier up`, whose auditor is on this machine."""
    taken.taken_ms = now_ms()
    keys, event = Keys(home / "keys"), AuditEvent(backup_taken=taken)
    if not own_postgres:
        leave_in_folder(home / "checkpoints", keys, event)
    elif not leave_in_database(own_postgres, keys, event):
        leave_in_folder(checkpoints, keys, event)


def record_backup_key(public_key: str, home: Path) -> None:
    """A deployment's vault has no checkpoints, so there the key first shows in its next backup."""
    event = AuditEvent(backup_key_set=BackupKeySet(set_ms=now_ms(), public_key=public_key))
    leave_in_folder(home / "checkpoints", Keys(home / "keys"), event)
