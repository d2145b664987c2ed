"""Readies a database for the services: its schema, and a password for each role."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import psycopg
from psycopg import sql

from croupier.journal import (
    AUDIT_LOG,
    CONTROL_LOG,
    LEDGER_LOG,
    Forgery,
    Journal,
    PooledConnection,
    SchemaError,
)
from croupier.journal.proofs import TAKE_DEPTH
from croupier.runtime.security.keys import Keys
from croupier.services import ARCHIVER, SERVICES
from croupier_auditor.offline.vouched_ends import find_ends
from croupier_ops.errors import UsageError
from croupier_ops.local.first_vouchers import migrate_floor

Result = TypeVar("Result")


def create_database(admin_dsn: str, name: str) -> None:
    with psycopg.connect(admin_dsn, autocommit=True) as connection:
        if not connection.execute("SELECT FROM pg_database WHERE datname = %s", (name,)).rowcount:
            connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))


def prepare_database(
    admin_dsn: str, passwords: Mapping[str, str], keys: Keys | None = None
) -> None:
    """`keys` are needed only for the upgrade from release 0.1.0, whose history they vouch for."""
    try:
        _run(migrate_floor(admin_dsn, keys))
        _set_role_passwords(admin_dsn, passwords)
    except (PooledConnection, SchemaError, psycopg.Error) as error:
        raise UsageError(f"Cannot prepare the database: {error}") from None


def check_for_forgeries(dsn: str, keys: Keys, notify: Callable[[str], None]) -> None:
    """Refuses a start at which the wallet or the auditor would wait for ever."""

    async def look() -> dict[str, Forgery]:
        async with Journal.connect(dsn, connections=1) as journal:
            ends = await find_ends(journal, keys, TAKE_DEPTH)
        return ends.forgeries

    advice = "Two people can take forged entries out with `croupier audit set-aside`"
    for log, forgery in _run(look()).items():
        if log in (LEDGER_LOG, CONTROL_LOG, AUDIT_LOG) and forgery.first.position > 0:
            raise UsageError(f"{forgery}, so the floor cannot start. {advice}")
        notify(f"{forgery}. {advice}.")


def _run(work: Coroutine[Any, Any, Result]) -> Result:
    """Runs it in another thread, because this one may be running an event loop."""
    with ThreadPoolExecutor() as thread:
        return thread.submit(asyncio.run, work).result()


def _set_role_passwords(admin_dsn: str, passwords: Mapping[str, str]) -> None:
    with psycopg.connect(admin_dsn) as connection:
        # A local floor's archiver has no password of its own.
        for service in passwords.keys() & {*SERVICES, ARCHIVER}:
            role = f"croupier_{service}"
            # Hashed here, so that the server's log cannot hold the password.
            verifier = connection.pgconn.encrypt_password(
                passwords[service].encode(), role.encode(), b"scram-sha-256"
            )
            connection.execute(
                sql.SQL("ALTER ROLE {} LOGIN PASSWORD {}").format(
                    sql.Identifier(role), verifier.decode()
                )
            )
