import os
import shutil
import signal
import socket
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from croupier_ops.errors import UsageError
from croupier_ops.local import locks, supervisor
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.status import status_of
from croupier_ops.local.supervisor import database, running
from tests.support.commands import croupier, croupier_json
from tests.support.servers import system_postgres
from tests.support.up import await_ready, is_alive, up
from tests.support.waiting import wait_until


def places(status):
    return {name: {**part, "pid": None, "ready": None} for name, part in status.items()}


@pytest.fixture
def servers_only(monkeypatch):
    """Spares a test of the supervisor itself the start of every service."""
    monkeypatch.setattr(supervisor, "SERVICES", [])


def test_a_real_floor_never_turns_demo(new_floor):
    floor = new_floor(demo=False, start=False)
    assert "cannot be made a demo" in croupier("up", "--bots", data=floor.path, status=2).stderr
    assert not DataFolder(floor.path).is_demo


def test_a_missing_floor_is_a_clear_error_and_is_not_made(tmp_path):
    assert "There is no floor" in croupier("status", data=tmp_path / "none", status=2).stderr
    assert not (tmp_path / "none").exists()


def test_another_floors_keys_are_refused(new_floor, keys):
    floor = new_floor(start=False)
    shutil.copytree(keys.folder, floor.keys.folder, dirs_exist_ok=True)
    with pytest.raises(UsageError, match="another floor's"), running(DataFolder(floor.path)):
        pass


@pytest.mark.plain_starts
def test_a_new_floors_database_waits_for_the_disk(tmp_path):
    with system_postgres(tmp_path) as dsn, psycopg.connect(dsn) as connection:
        assert connection.execute("SHOW fsync").fetchone() == ("on",)


def test_a_floor_outlives_each_of_its_parts_and_its_own_supervisor(tmp_path, monkeypatch):
    with up(tmp_path, "--demo") as first:
        before = await_ready(tmp_path)
        killed = [before[name]["pid"] for name in ("postgres", "nats", "evaluator")]
        for pid in killed:
            os.kill(pid, signal.SIGKILL)
        orphans = [part["pid"] for part in await_ready(tmp_path, replacing=killed).values()]
        first.kill()
    # The installed command, and no fork server. Its output is buffered, as a user's is, and is
    # closed before the floor has stopped.
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with up(tmp_path, command=[Path(sysconfig.get_path("scripts"), "croupier")]) as second:
        after = await_ready(tmp_path)
        assert not any(map(is_alive, orphans))
        assert places(after) == places(before)
        assert DataFolder(tmp_path).is_demo
    assert second.returncode == 0
    assert not locks.is_held(tmp_path / "parts.lock")
    assert not any(is_alive(part["pid"]) for part in after.values())
    assert not any(
        part["ready"] for part in croupier_json("status", data=tmp_path, status=1).values()
    )


def test_postgres_restarts_though_a_backend_is_busy(new_floor, servers_only):
    spin = "DO $$ BEGIN LOOP END LOOP; END $$"
    with running(new_floor(start=False)) as floor, ThreadPoolExecutor() as thread:
        with psycopg.connect(floor.postgres.dsn(), autocommit=True) as watcher:
            busy = psycopg.connect(floor.postgres.dsn(), options="-c statement_timeout=120s")
            spinning = thread.submit(busy.execute, spin)
            active = "SELECT FROM pg_stat_activity WHERE query = %s"
            wait_until(lambda: watcher.execute(active, (spin,)).rowcount)
        os.kill(killed := floor.pids()["postgres"], signal.SIGKILL)
        wait_until(lambda: floor.pids()["postgres"] != killed and floor.postgres.is_ready())
        assert isinstance(spinning.exception(), psycopg.OperationalError)


def test_a_stopped_floor_lends_its_database_and_a_copy_runs_beside_it(
    new_floor, servers_only, tmp_path
):
    floor = new_floor()
    with database(floor) as dsn, psycopg.connect(dsn) as connection:
        connection.execute("CREATE TABLE kept AS SELECT 7")
        connection.execute("CHECKPOINT")
    copy = DataFolder(shutil.copytree(floor.path, tmp_path / "a copy"))

    with database(copy) as dsn, psycopg.connect(dsn) as connection:
        assert connection.execute("TABLE kept").fetchall() == [(7,)]
        assert not copy.is_running
    assert not locks.is_held(copy.path / "parts.lock")

    message = []
    with running(copy, notify=message.append):
        assert copy.config.first_port != floor.config.first_port
        assert "has moved" in message[0]
        assert status_of(floor)["postgres"]["ready"]


def test_ports_that_were_chosen_never_move(new_floor):
    floor = new_floor(start=False)
    with (
        socket.create_server(("127.0.0.1", floor.port("dealer"))),
        pytest.raises(UsageError, match="is taken"),
        running(floor, first_port=floor.config.first_port),
    ):
        pass


def test_a_service_that_cannot_start_says_why_and_leaves_nothing_running(new_floor, monkeypatch):
    monkeypatch.setattr(supervisor, "SERVICES", ["evaluator"])
    monkeypatch.setenv("CROUPIER_LOG_LEVEL", "loud")
    floor = new_floor(start=False)
    with (
        pytest.raises(UsageError, match=r"(?s)evaluator could not start.*LOG_LEVEL"),
        running(floor),
    ):
        pass
    assert not locks.is_held(floor.path / "parts.lock")


@pytest.mark.long
def test_bots_play_on_a_floor_until_it_stops(tmp_path):
    with up(tmp_path, "--bots") as process:
        floor = DataFolder(tmp_path)
        with psycopg.connect(floor.postgres.dsn(), autocommit=True) as connection:
            bets = "SELECT FROM croupier.journal WHERE kind = 'bet'"
            wait_until(lambda: connection.execute(bets).rowcount)
        bots = floor.pids()["bots"]
    assert process.returncode == 0
    assert not is_alive(bots)
