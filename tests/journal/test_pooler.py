"""Croupier behind a real PgBouncer."""

import os
import socket
from contextlib import contextmanager

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from croupier.runtime.errors import SetupError
from croupier_ops.errors import UsageError
from croupier_ops.local.processes import ProcessSpec, start_group
from croupier_ops.local.programs import environment_of, find_program
from tests.support.commands import croupier
from tests.support.servers import free_port

NEEDS_DIRECT = "needs a direct connection to Postgres"
# As installed it refuses Croupier's session settings. The usual advice is to have it ignore them.
SETTINGS = [
    "",
    "ignore_startup_parameters = options",
    "ignore_startup_parameters = options\npool_mode = transaction",
    "ignore_startup_parameters = options\npool_mode = statement",
]


@contextmanager
def pooled(dsn, folder, settings):
    """Gives the DSN through the pooler."""
    try:
        program = find_program("pgbouncer")
    except UsageError:
        pytest.skip("PgBouncer is not installed")
    server, port = conninfo_to_dict(dsn), free_port()
    login = " ".join(f"{name}={server[name]}" for name in ("host", "port", "user", "password"))
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = {login}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
        f"unix_socket_dir =\nauth_type = any\n{settings}\n"
    )

    def is_listening():
        with socket.socket() as connection:
            return connection.connect_ex(("127.0.0.1", port)) == 0

    # It does not run as root.
    command = [program, *["--user=nobody"] * (os.geteuid() == 0), folder / "pgbouncer.ini"]
    options = {"env": environment_of(program)}
    with start_group(folder / "logs") as members:
        members.start(ProcessSpec("pgbouncer", command, options, is_ready=is_listening))
        yield make_conninfo(dsn, host="127.0.0.1", port=port)


@pytest.mark.parametrize("settings", SETTINGS)
async def test_a_service_says_that_it_needs_a_direct_connection(services, tmp_path, settings):
    with (
        pooled(services.database.dsn("evaluator"), tmp_path, settings) as dsn,
        pytest.raises(SetupError, match=NEEDS_DIRECT),
    ):
        await services.start("evaluator", postgres_dsn=dsn)


def test_prepare_writes_no_settings_that_lead_through_a_pooler(database, tmp_path):
    with pooled(database.dsn(), tmp_path, "") as dsn:
        refusal = croupier("prepare", tmp_path / "out", "--postgres", dsn, status=2)
    assert NEEDS_DIRECT in refusal.stderr
    assert not list(tmp_path.glob("out/*.env"))


def test_the_audit_says_that_it_needs_a_direct_connection(database, keys, tmp_path):
    folders = {"CROUPIER_KEYS": str(keys.folder), "CROUPIER_CHECKPOINTS": str(tmp_path)}
    with pooled(database.dsn("auditor"), tmp_path, "") as dsn:
        refusal = croupier("audit", "verify", status=2, CROUPIER_POSTGRES_DSN=dsn, **folders)
    assert NEEDS_DIRECT in refusal.stderr
