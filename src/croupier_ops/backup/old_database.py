"""The database that a restore replaces. If it survives, it knows what came after the backup."""

from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import psycopg
from google.protobuf.message import DecodeError
from psycopg import AsyncConnection, IsolationLevel, pq

from croupier.journal import Journal, JournalError
from croupier.runtime.security.key_ids import recorded_ids
from croupier.runtime.security.keys import Keys
from croupier_ops.errors import UsageError
from croupier_ops.local import ports
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.postgres import Postgres
from croupier_ops.local.processes import start_group

# What reading a damaged database can raise.
READ_ERRORS = (psycopg.Error, JournalError, DecodeError)

_HAS_JOURNAL = "SELECT WHERE to_regclass('croupier.journal') IS NOT NULL"
_IN_USE = """
    SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND usename IN ('croupier_wallet', 'croupier_dealer')
"""
_ADVICE = "To restore without it, leave out --old-postgres"


@dataclass
class OldDatabase:
    # Empty if there is none, or it did not start.
    dsn: str = ""
    # Why one that is there could not be read.
    trouble: str = ""
    # It is of release 0.1.0, so its entries have no vouchers and are taken as they are.
    predates_vouchers: bool = False
    # It is a mirror's end, which may lack the floor's last seconds.
    is_copy: bool = False


def has_database(folder: Path) -> bool:
    return (folder / "postgres/data").exists()


async def named_database(dsn: str, folder: Path, draft: Path) -> OldDatabase:
    """Checks --old-postgres. It must answer, so that a typo cannot pass for a lost database."""
    try:
        connection = await AsyncConnection.connect(dsn, connect_timeout=5)
    except psycopg.Error as error:
        raise UsageError(f"Cannot reach the old database. {_ADVICE}: {error}") from None
    async with connection:
        name = f"The old database {connection.info.dbname}"
        if not (await connection.execute(_HAS_JOURNAL)).rowcount:
            raise UsageError(f"{name} holds no journal. {_ADVICE}")
        if (await connection.execute(_IN_USE)).rowcount:
            raise UsageError(f"{name} is in use. Stop every service first")
    return OldDatabase(dsn, predates_vouchers=_predate_vouchers(folder, draft))


@contextmanager
def database_in(folder: Path, draft: Path, parts_lock: int) -> Iterator[OldDatabase]:
    """Runs a stopped floor's Postgres, which recovers from a crash as it starts."""
    if not has_database(folder):
        yield OldDatabase()
        return
    with ExitStack() as cleanup:
        try:
            server = Postgres(folder / "postgres", ports.free_block(), _passwords(folder, draft))
            for_server = cleanup.enter_context(ExitStack())
            processes = cleanup.enter_context(start_group(folder / "logs", [parts_lock]))
            spec = for_server.enter_context(server.process_spec(processes))
            # Waits by ping and not by logging in, so a wrong password fails now, not in minutes.
            address = server.dsn().encode()
            processes.start(replace(spec, is_ready=lambda: pq.PGconn.ping(address) == pq.Ping.OK))
            old = OldDatabase(server.dsn(), predates_vouchers=_predate_vouchers(folder, draft))
        except (UsageError, OSError, ValueError) as error:
            cleanup.close()
            old = OldDatabase(trouble=str(error))
        yield old


@asynccontextmanager
async def read_only_snapshot(old: OldDatabase, keys: Keys, archive: Path) -> AsyncIterator[Journal]:
    """Connects in one read-only transaction. Another floor's database is refused."""
    connection = await AsyncConnection.connect(old.dsn, connect_timeout=5)
    try:
        await connection.set_isolation_level(IsolationLevel.REPEATABLE_READ)
        await connection.set_read_only(True)
        recorded = await recorded_ids(connection)
        if any(n.purpose == "identity" and recorded.get(n, id_) != id_ for n, id_ in keys.ids()):
            raise UsageError("The old database is another floor's, so nothing was restored")
        yield Journal.in_transaction(
            connection, archive, keys=None if old.predates_vouchers else keys
        )
    finally:
        await connection.close()


def _predate_vouchers(*folders: Path) -> bool:
    return all(Keys(folder / "keys").predates_vouchers for folder in folders)


def _passwords(folder: Path, draft: Path) -> dict[str, str]:
    """The old database's passwords. They never change, so the backup's do if floor.json is lost."""
    try:
        return DataFolder(folder).config.postgres_passwords
    except UsageError:
        return DataFolder(draft).config.postgres_passwords
