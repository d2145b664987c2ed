"""What reaches the log of a Postgres with the Cluster's settings, in the operator's format."""

import psycopg
import pytest
import yaml

from croupier_ops.local.passwords import new_passwords
from croupier_ops.local.postgres import SUPERUSER, Postgres
from croupier_ops.local.processes import start_group
from tests.deploy.deployment import DEPLOY
from tests.support.servers import free_port

# CloudNativePG fixes the first two. The third is what an operator turns on to find slow statements.
LOGGING = {"logging_collector": "on", "log_destination": "csvlog", "log_min_duration_statement": 0}


def test_a_row_that_is_refused_stays_out_of_the_log(tmp_path):
    cluster = yaml.safe_load((DEPLOY / "kubernetes/postgres.yaml").read_text())
    settings = cluster["spec"]["postgresql"]["parameters"] | LOGGING
    server = Postgres(tmp_path / "postgres", free_port(), new_passwords(SUPERUSER))
    with start_group(tmp_path / "logs") as processes, server.process_spec(processes) as spec:
        with (server.folder / "data/postgresql.conf").open("a") as configuration:
            configuration.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
        processes.start(spec)
        with psycopg.connect(server.dsn(database="postgres"), autocommit=True) as connection:
            connection.execute("CREATE TABLE people (name text UNIQUE, born date NOT NULL)")
            add = "INSERT INTO people VALUES (%s, %s)"
            connection.execute(add, ("Ada Lovelace", "1815-12-10"))
            for born in ("1815-12-10", None):
                with pytest.raises(psycopg.IntegrityError, match="Lovelace"):
                    connection.execute(add, ("Ada Lovelace", born))
        processes.stop()
    log = "".join(file.read_text() for file in server.folder.glob("data/log/*.csv"))
    assert "INSERT INTO people" in log and "shut down" in log
    assert "Lovelace" not in log
