"""The append-only, hash-chained event store in Postgres."""

from croupier.journal.archive import ArchiveError
from croupier.journal.blocking import BlockingJournal
from croupier.journal.direct import PooledConnection, check_direct, connect_directly
from croupier.journal.entry import (
    AUDIT_LOG,
    CONTROL_LOG,
    LEDGER_LOG,
    LOG_TAKEN,
    LOGS,
    REFUSAL,
    START,
    TABLE_LOGS,
    Chain,
    Entry,
    Head,
    JournalError,
    Page,
    table_log,
)
from croupier.journal.leases import RENEW_SECONDS
from croupier.journal.reader import Journal
from croupier.journal.schema import SchemaError, check_schema, migrate
from croupier.journal.vouchers import Forgery, UnvouchedEntry
from croupier.journal.writer import Connection, Peer, Writer

__all__ = [
    "AUDIT_LOG",
    "CONTROL_LOG",
    "LEDGER_LOG",
    "LOGS",
    "LOG_TAKEN",
    "REFUSAL",
    "RENEW_SECONDS",
    "START",
    "TABLE_LOGS",
    "ArchiveError",
    "BlockingJournal",
    "Chain",
    "Connection",
    "Entry",
    "Forgery",
    "Head",
    "Journal",
    "JournalError",
    "Page",
    "Peer",
    "PooledConnection",
    "SchemaError",
    "UnvouchedEntry",
    "Writer",
    "check_direct",
    "check_schema",
    "connect_directly",
    "migrate",
    "table_log",
]
