"""Security events: one form of log line, and a metric that counts even the lines left out."""

from enum import StrEnum, auto

import structlog
from prometheus_client import Counter

from croupier.runtime.log_budget import LogBudget

log = structlog.get_logger()


class SecurityEvent(StrEnum):
    SIGN_IN_FAILED = auto()
    LOCKED_OUT = auto()
    TOKEN_REFUSED = auto()
    PERMISSION_REFUSED = auto()
    RATE_LIMITED = auto()
    REVOKED = auto()
    CARDS_REVEALED = auto()
    STAFF_SIGNED_IN = auto()
    STAFF_ADDED = auto()
    ROLE_CHANGED = auto()
    SECRET_CHANGED = auto()
    CARD_REPLACED = auto()
    TERMINAL_ENROLLED = auto()
    BACKUP_TAKEN = auto()
    BACKUP_KEY_SET = auto()
    KEYS_ROTATED = auto()


_EVENTS = Counter("croupier_security_events", "Security events, logged or not", ["kind"])
# Each series is made at start-up, since Prometheus sees no increase in a series' first sample.
_COUNTS = {kind: _EVENTS.labels(kind) for kind in SecurityEvent}
_budget = LogBudget()


def log_security_event(kind: SecurityEvent, **fields: str | int) -> None:
    """Pass only ids that the floor knows, and never what was typed: it may be a password."""
    _COUNTS[kind].inc()
    if (skipped := _budget.take(kind)) is not None:
        known = {name: value for name, value in fields.items() if value}
        log.warning("security", kind=kind.value, **known, **skipped)
