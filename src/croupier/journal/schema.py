"""Numbered migrations, and the check that a database is the one this release expects."""

from importlib.resources import files

from psycopg import AsyncConnection, sql

from croupier.journal.direct import check_direct
from croupier.journal.writer import Connection
from croupier.services import ARCHIVER, SERVICES

_MIGRATION_LOCK = 0x43524F55

_BOOKKEEPING = """
    CREATE SCHEMA IF NOT EXISTS croupier;
    CREATE TABLE IF NOT EXISTS croupier.migrations (
        number integer PRIMARY KEY,
        applied timestamptz NOT NULL DEFAULT now()
    )
"""


class SchemaError(Exception):
    """The database and this release do not fit."""


def migrations() -> dict[int, str]:
    scripts = sorted(files("croupier.journal").joinpath("migrations").iterdir(), key=str)
    return {int(script.name[:3]): script.read_text(encoding="utf-8") for script in scripts}


async def migrate(admin_dsn: str, up_to: int | None = None) -> None:
    """Makes the services' roles and brings the schema up to date, all or nothing."""
    await check_direct(admin_dsn)
    async with await AsyncConnection.connect(admin_dsn) as connection:
        await migrate_in_transaction(connection, up_to)


async def migrate_in_transaction(connection: Connection, up_to: int | None = None) -> None:
    # Take a lock, or two starts at once would both apply the same script.
    await connection.execute("SELECT pg_advisory_xact_lock(%s)", (_MIGRATION_LOCK,))
    await _create_roles(connection)
    await connection.execute(_BOOKKEEPING)
    for number, script in (await _pending(connection)).items():
        if up_to is None or number <= up_to:
            await connection.execute(script.encode())
            await connection.execute("INSERT INTO croupier.migrations VALUES (%s)", (number,))


async def check_schema(connection: Connection) -> None:
    found = await connection.execute("SELECT to_regnamespace('croupier')")
    if await found.fetchone() == (None,) or await _pending(connection):
        raise SchemaError("The database lacks migrations that this release of Croupier needs")


async def _pending(connection: Connection) -> dict[int, str]:
    known = migrations()
    rows = await connection.execute("SELECT number FROM croupier.migrations")
    applied = {number for (number,) in await rows.fetchall()}
    if newer := applied - known.keys():
        raise SchemaError(
            f"The database is at migration {max(newer)}, and this release of Croupier knows only"
            f" {max(known)}. Run the newer release"
        )
    return {number: script for number, script in known.items() if number not in applied}


async def _create_roles(connection: Connection) -> None:
    rows = await connection.execute("SELECT rolname FROM pg_roles")
    existing = {role for (role,) in await rows.fetchall()}
    for role in {f"croupier_{name}" for name in (*SERVICES, ARCHIVER)} - existing:
        await connection.execute(sql.SQL("CREATE ROLE {} NOLOGIN").format(sql.Identifier(role)))
