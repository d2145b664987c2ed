"""Dropping all that the services derive from the journal. Each rebuilds its part as it starts."""

from croupier.runtime.errors import SetupError
from croupier_auditor.index.batch import DROP_INDEX
from croupier_auditor.offline.source import connect

_WRITERS = "SELECT FROM croupier.leases JOIN pg_stat_activity ON application_name = writer"


def drop_derived_data(admin_dsn: str) -> None:
    with connect(admin_dsn) as connection, connection.transaction():
        # Locks out any service that is starting, and refuses if one is running, since it would
        # write its data back.
        connection.execute("LOCK croupier.leases")
        if connection.execute(_WRITERS).rowcount:
            raise SetupError("A dealer, wallet or auditor is running. Stop them all first")
        connection.execute(
            "TRUNCATE croupier.table_snapshots, croupier.closed_tables, croupier.wallet_books"
        )
        connection.execute(DROP_INDEX)
        connection.execute("TRUNCATE croupier.audit_collusion")
