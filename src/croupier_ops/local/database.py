"""Readies a database for the services: its schema, and a password for each role."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import psycopg
from psycopg import sql

from croupier.journal import PooledConnection, SchemaError
from croupier.runtime.security.keys import Keys
from croupier.services import SERVICES
from croupier_ops.errors import UsageError
from croupier_ops.local.first_vouchers import migrate_floor


def create_database(admin_dsn: str, name: str) -> None:
    with psycopg.connect(admin_dsn, autocommit=True) as connection:
        if not connection.execute("SELECT FROM pg_database WHERE datname = %s", (name,)).rowcount:
            connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))


def prepare_database(
    admin_dsn: str, passwords: Mapping[str, str], keys: Keys | None = None
) -> None:
    """`keys` are needed only for the upgrade from release 0.1.0, whose history they vouch for."""
    try:
        # Migrates in another thread, because this one may be running an event loop.
        with ThreadPoolExecutor() as thread:
            thread.submit(asyncio.run, migrate_floor(admin_dsn, keys)).result()
        _set_role_passwords(admin_dsn, passwords)
    except (PooledConnection, SchemaError, psycopg.Error) as error:
        raise UsageError(f"Cannot prepare the database: {error}") from None


def _set_role_passwords(admin_dsn: str, passwords: Mapping[str, str]) -> None:
    with psycopg.connect(admin_dsn) as connection:
        for service in SERVICES:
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
