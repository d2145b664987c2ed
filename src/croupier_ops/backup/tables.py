"""Copying the database's tables out and in. The schema itself comes from the migrations."""

from typing import LiteralString

from psycopg.sql import SQL, Composed, Identifier, Literal

from croupier.journal import Connection
from croupier_ops.backup.archive import Backup
from croupier_ops.errors import UsageError

_CHUNK_BYTES = 1 << 20

# Leaves out two tables that the migrations fill, and leases, which end with their processes.
_TABLES = """
    SELECT tablename FROM pg_tables
    WHERE schemaname = 'croupier' AND tablename NOT IN ('migrations', 'logs', 'leases') ORDER BY 1
"""
_COUNTERS = """
    SELECT table_name, column_name FROM information_schema.columns
    WHERE table_schema = 'croupier' AND is_identity = 'YES'
"""


async def dump_tables(connection: Connection, backup: Backup) -> None:
    for table in await table_names(connection):
        statement = _on(table, "COPY {} TO STDOUT (FORMAT BINARY)")
        with backup.add_table(table) as member:
            chunk = bytearray()
            async with connection.cursor().copy(statement) as rows:
                async for row in rows:
                    chunk += row
                    if len(chunk) >= _CHUNK_BYTES:
                        member.write(chunk)
                        chunk.clear()
            member.write(chunk)


async def check_unused(connection: Connection) -> None:
    exists = await connection.execute("SELECT WHERE to_regclass('croupier.journal') IS NOT NULL")
    journal = "SELECT FROM croupier.journal LIMIT 1"
    if exists.rowcount and (await connection.execute(journal)).rowcount:
        raise UsageError(
            f"The database {connection.info.dbname} holds a journal. Keep it, and restore into an"
            " empty database"
        )


async def load_tables(connection: Connection, backup: Backup) -> None:
    later = "SELECT FROM croupier.migrations WHERE number > %s"
    if (await connection.execute(later, (backup.about.migration,))).rowcount:
        raise UsageError(
            f"The database {connection.info.dbname} is already migrated past the backup. Restore"
            " into a new database, before `prepare` or `deploy migrate`"
        )
    if sorted(backup.about.tables) != sorted(tables := await table_names(connection)):
        raise UsageError(f"The backup's tables are not its schema's: {', '.join(tables)}")
    for table in tables:
        statement = _on(table, "COPY {} FROM STDIN (FORMAT BINARY)")
        with backup.table(table) as member:
            async with connection.cursor().copy(statement) as rows:
                while chunk := member.read(_CHUNK_BYTES):
                    await rows.write(chunk)
        await connection.execute(_on(table, "ANALYZE {}"))
    await backup.load_later_rows(connection)
    for table, column in await (await connection.execute(_COUNTERS)).fetchall():
        names = Literal(f"croupier.{table}"), Literal(column), Identifier(column)
        go_on = "SELECT setval(pg_get_serial_sequence({1}, {2}), max({3})) FROM {0}"
        await connection.execute(_on(table, go_on, *names))


async def table_names(connection: Connection) -> list[str]:
    return [table for (table,) in await (await connection.execute(_TABLES)).fetchall()]


def _on(table: str, statement: LiteralString, *more: Literal | Identifier) -> Composed:
    return SQL(statement).format(Identifier("croupier", table), *more)
