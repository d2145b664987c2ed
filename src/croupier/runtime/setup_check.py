"""Finds what would stop a service's start, so that a running one is not stopped in vain."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path

import psycopg
from cryptography import x509

from croupier import tracing
from croupier.journal import SchemaError, check_schema
from croupier.runtime.errors import SetupError
from croupier.runtime.security.key_ids import check_keys, recorded_ids
from croupier.runtime.security.keys import Keys
from croupier.runtime.settings import read_settings
from croupier.runtime.wall_clock import now_ms
from croupier.seeds import load_demo_players, load_jackpots, load_tables, load_tournaments


def check_setup(service: str) -> None:
    """Raises for a wrong setting, certificate, key, seed file or schema. It changes nothing."""
    settings = read_settings()
    if settings.tls_cert:
        check_certificate(settings.tls_cert)
    start_tracing(service)
    keys = Keys(settings.keys)
    keys.token_public_keys()
    keys.service_token(service)
    if settings.seeds and service == "dealer":
        load_tables(settings.seeds, demo=settings.demo)
        load_tournaments(settings.seeds, "UTC", now_ms(), demo=settings.demo)
    if settings.seeds and service == "wallet":
        load_jackpots(settings.seeds)
    if settings.seeds and service == "wallet" and settings.demo:
        load_demo_players(settings.seeds)
    try:
        asyncio.run(_check_database(settings.postgres_dsn, keys))
    except (SchemaError, psycopg.OperationalError) as error:
        raise SetupError(str(error)) from None


def start_tracing(service: str) -> None:
    """Refuses wrong variables. It connects to no collector until there is a span to send."""
    try:
        tracing.start(service)
    except tracing.TracingError as error:
        raise SetupError(str(error)) from None


def check_certificate(file: Path) -> None:
    """Refuses a certificate that is out of date. Callers would report only that nobody answers."""
    certificate = x509.load_pem_x509_certificates(file.read_bytes())[0]
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    if not start <= (now := datetime.now(UTC)) <= end:
        raise SetupError(
            f"The certificate {file} is good from {start:%Y-%m-%d} to {end:%Y-%m-%d}, and this"
            f" machine's clock says {now:%Y-%m-%d}. If the clock is right, renew it with"
            " `croupier certificates` or `croupier deploy secrets`"
        )


async def _check_database(dsn: str, keys: Keys) -> None:
    async with await psycopg.AsyncConnection.connect(dsn, connect_timeout=5) as connection:
        await check_schema(connection)
        check_keys(keys, await recorded_ids(connection))
