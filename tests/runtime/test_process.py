import json
import signal

import httpx
import pytest
from psycopg.conninfo import make_conninfo

from croupier.journal import SchemaError
from croupier.runtime.errors import SetupError
from tests.support.servers import free_address


async def test_a_service_serves_metrics_logs_json_and_stops_cleanly(services):
    address = free_address()
    process = await services.spawn("evaluator", metrics=address)
    metrics = httpx.get(f"http://{address}/metrics", trust_env=False).text
    assert 'croupier_ready{service="evaluator"} 1.0' in metrics
    assert "croupier_call_seconds_bucket" in metrics
    assert 'croupier_disk_free_bytes{disk="checkpoints"}' in metrics

    process.send_signal(signal.SIGTERM)
    assert process.wait() == 0
    lines = (services.folder / "evaluator.log").read_text().splitlines()
    assert [json.loads(line)["event"] for line in lines] == ["listening", "stopped"]


async def test_a_newer_database_is_a_clear_exit(services, database):
    database.run("INSERT INTO croupier.migrations VALUES (999)")
    process = await services.spawn("evaluator", wait=False)
    assert process.wait() == 2
    assert (
        (services.folder / "evaluator.log").read_text().startswith("croupier: The database is at")
    )


async def test_a_service_does_not_wait_for_what_will_never_come(services, database, tmp_path):
    wrong_password = make_conninfo(database.dsn("evaluator"), password="wrong")
    with pytest.raises(SetupError, match="authentication failed"):
        await services.start("evaluator", postgres_dsn=wrong_password)
    with pytest.raises(SetupError, match="has no token"):
        await services.start("evaluator", keys=tmp_path)
    database.run("DROP SCHEMA croupier CASCADE")
    with pytest.raises(SchemaError):
        await services.start("evaluator")


async def test_an_auditor_that_cannot_write_checkpoints_says_so_at_its_start(services, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="cannot write in"):
        await services.start("auditor", checkpoints=tmp_path / "file/checkpoints")
