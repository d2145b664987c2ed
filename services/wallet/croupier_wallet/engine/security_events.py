"""Logs the ledger's changes to who may do what, once they are committed."""

from collections.abc import Iterable

from croupier.enum_words import enum_word
from croupier.journal import LEDGER_LOG, Entry
from croupier.runtime.security_log import SecurityEvent, log_security_event
from croupier.v1.access_pb2 import Role
from croupier.v1.ledger_pb2 import LedgerEvent, StaffMember

_BY_KIND = {
    "locked_out": SecurityEvent.LOCKED_OUT,
    "revoked": SecurityEvent.REVOKED,
    "signed_in": SecurityEvent.STAFF_SIGNED_IN,
    "staff_added": SecurityEvent.STAFF_ADDED,
    "role_changed": SecurityEvent.ROLE_CHANGED,
    "secret_changed": SecurityEvent.SECRET_CHANGED,
    "card_replaced": SecurityEvent.CARD_REPLACED,
    "terminal_enrolled": SecurityEvent.TERMINAL_ENROLLED,
}


def log_security_events(entries: Iterable[Entry]) -> None:
    for entry in entries:
        if entry.kind in _BY_KIND and entry.log == LEDGER_LOG:
            _log(entry, LedgerEvent.FromString(entry.body))


def _log(entry: Entry, event: LedgerEvent) -> None:
    fact, is_sign_in = getattr(event, entry.kind), entry.kind == "signed_in"
    # Only players sign in at a terminal, and that is routine.
    if is_sign_in and fact.terminal_id:
        return
    role = ""
    if is_sign_in:
        subject = event.actor_id
    elif isinstance(fact, StaffMember):
        subject, role = fact.staff_id, enum_word(Role, fact.role)
    else:
        subject = fact.id or event.player_id
    log_security_event(
        _BY_KIND[entry.kind],
        subject=subject,
        caller="" if is_sign_in else event.actor_id,
        approver=event.approver_id,
        role=role,
        entry=f"{entry.log}:{entry.position}",
    )
