"""Making the space of archived rows usable again. Without the owner's role, autovacuum does it."""

from contextlib import suppress

import psycopg
from psycopg.sql import SQL, Identifier

_TABLES = ("journal", "audit_hands", "audit_snapshots")
# Rewriting a table stops its writers, so under play only a small one is rewritten.
_ROWS_UNDER_PLAY, _BYTES_UNDER_PLAY = 20_000, 256 << 20

_SIZE = "SELECT reltuples, pg_relation_size(oid) FROM pg_class WHERE oid = %s::regclass"


def reclaim_space(owner_dsn: str, deleted_rows: int, *, is_running: bool) -> None:
    """Vacuums. If most of the journal has left, it also gives the space back to the system."""
    with psycopg.connect(owner_dsn, autocommit=True, connect_timeout=5) as connection:
        for table in _TABLES:
            connection.execute(SQL("VACUUM (ANALYZE) {}").format(Identifier("croupier", table)))
        [(rows, size)] = connection.execute(_SIZE, ("croupier.journal",)).fetchall()
        is_quick = rows < _ROWS_UNDER_PLAY and size < _BYTES_UNDER_PLAY
        if deleted_rows < rows or (is_running and not is_quick):
            return
        # A backup may be reading the table. The space is then used again without a rewrite.
        connection.execute("SET lock_timeout = '100ms'")
        for table in _TABLES:
            with suppress(psycopg.errors.LockNotAvailable, psycopg.errors.DiskFull):
                connection.execute(SQL("VACUUM FULL {}").format(Identifier("croupier", table)))
