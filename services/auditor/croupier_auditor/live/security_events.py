"""Logs what the audit log records about secrets, once it is committed."""

from croupier.runtime.security_log import SecurityEvent, log_security_event
from croupier.v1.audit_log_pb2 import AuditEvent


def log_if_security_event(event: AuditEvent, entry: str) -> None:
    """Leaves out a reveal's reason, which is somebody's own words and may name a person."""
    match event.WhichOneof("fact"):
        case "cards_revealed":
            look = event.cards_revealed
            log_security_event(
                SecurityEvent.CARDS_REVEALED,
                caller=look.staff_id,
                table=look.table_id,
                hand=look.hand,
                entry=entry,
            )
        case "backup_taken" | "backup_key_set" | "keys_rotated" as kind:
            log_security_event(SecurityEvent(kind), entry=entry)
