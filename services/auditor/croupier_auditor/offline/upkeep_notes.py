"""Tells the auditor of a backup, or of a new backup key, whether or not it is running.

Only the auditor adds to the audit log, so a command leaves it a signed note. The note goes in the
folder of checkpoints or, where that may be on another machine, in the database.
"""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

import psycopg
from google.protobuf.message import DecodeError

from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import write_private
from croupier.runtime.security.signatures import verify_checkpoint
from croupier.v1.audit_log_pb2 import AuditEvent, UpkeepNote

FILES = "upkeep-*.pb"

_DOMAIN = b"croupier/upkeep-note/1"


def leave_in_folder(checkpoints: Path, keys: Keys, event: AuditEvent) -> None:
    """Does nothing unless an auditor has used the folder, since none would read the note."""
    if any(checkpoints.glob("*.jsonl")):
        note = _signed(keys, event)
        write_private(file := checkpoints / FILES.replace("*", name_of(note)), note)
        # The command may run as root, and the auditor as the folder's owner.
        file.chmod(0o644)


def leave_in_database(dsn: str, keys: Keys, event: AuditEvent) -> bool:
    """False if the database is of an earlier release, and so has no place for notes."""
    try:
        with psycopg.connect(dsn, connect_timeout=5) as connection:
            note = _signed(keys, event)
            connection.execute("INSERT INTO croupier.upkeep_notes VALUES (%s)", (note,))
    except psycopg.errors.UndefinedTable:
        return False
    return True


def name_of(note: bytes) -> str:
    return sha256(note).hexdigest()[:32]


def event_in(note: bytes, public_keys: Mapping[str, bytes]) -> AuditEvent | None:
    """None unless the note is just as one of these keys' holders wrote it."""
    try:
        signed = UpkeepNote.FromString(note)
    except DecodeError:
        return None
    # The same note in other bytes would have another name, and be recorded again.
    if _encoded(signed.event, signed.key, signed.signature) != note:
        return None
    if not verify_checkpoint(public_keys, signed.key, _DOMAIN + signed.event, signed.signature):
        return None
    return AuditEvent.FromString(signed.event)


def _signed(keys: Keys, event: AuditEvent) -> bytes:
    body = event.SerializeToString()
    return _encoded(body, *keys.sign_checkpoint(_DOMAIN + body))


def _encoded(event: bytes, key: str, signature: bytes) -> bytes:
    return UpkeepNote(event=event, key=key, signature=signature).SerializeToString()
