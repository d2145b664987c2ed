"""`croupier status`, `up --dealers` and `restart`, on whole floors."""

import json
import os
import signal
import socket
import ssl
import stat
import subprocess
from contextlib import contextmanager
from importlib.metadata import version

import httpx
import psycopg
import pytest

from croupier_ops.errors import UsageError
from croupier_ops.local import ports
from croupier_ops.local.certificates import make_certificates
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.services import CROUPIER
from croupier_ops.local.supervisor import running
from tests.support.commands import croupier, croupier_json
from tests.support.partial_floors import running_only
from tests.support.up import await_ready, is_alive, up
from tests.support.waiting import wait_until

SERVICES_OF_TWO = ["evaluator", "auditor", "wallet", "dealer", "dealer-2", "console"]

_CLIENT = httpx.Client(trust_env=False, timeout=60, headers={"Connection": "close"})


@pytest.fixture(scope="module")
def two_dealers(tmp_path_factory):
    """A floor on TLS, under a public name that this machine cannot look up."""
    floor = DataFolder.create(tmp_path_factory.mktemp("floor"), demo=True)
    make_certificates(floor.tls, ["floor.invalid"])
    with running(floor, listen="0.0.0.0", dealers=2):
        yield floor


def metrics_of(floor, name):
    return _CLIENT.get(f"http://{floor.metrics_address(name)}/metrics").text


def trusting(floor):
    return ssl.create_default_context(cafile=floor.ca)


def rows(floor, query):
    with psycopg.connect(floor.postgres.dsn()) as connection:
        return connection.execute(query).fetchall()


def count(floor, condition):
    return rows(floor, f"SELECT count(*) FROM croupier.journal WHERE {condition}")[0][0]


@contextmanager
def bots_playing(floor, game):
    """Bots play through the block and after it, with no hand voided, seat lost or cent astray."""

    def hands():
        showdowns = "SELECT stream, count(*) FROM croupier.journal WHERE kind = 'showdown'"
        return dict(journal.execute(f"{showdowns} GROUP BY stream").fetchall())

    def seated():
        tables = croupier_json("pit", "tables", data=floor.path)
        return {
            (table["table_id"], sitting["sitting"])
            for table in tables
            for sitting in table["view"].get("sittings", ())
        }

    command = [*CROUPIER, "bots", f"--game={game}", "--tables=5", "--think=0.3", "--json"]
    with (
        psycopg.connect(floor.postgres.dsn(), autocommit=True) as journal,
        subprocess.Popen(
            [*command, "--data", floor.path],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as bots,
    ):
        try:
            playing = int(bots.stderr.readline().split()[0])
            seats = seated()
            assert len(seats) == playing
            yield
            before, tables = hands(), {table_id for table_id, _ in seats}
            wait_until(lambda: tables <= {t for t, n in hands().items() if n > before.get(t, 0)})
            assert seated() == seats
            bots.terminate()
            _, complaints = bots.communicate()
        finally:
            bots.kill()
    assert (bots.returncode, complaints) == (0, "")
    assert count(floor, "kind = 'void'") == 0
    croupier("audit", "verify", data=floor.path)


def test_status_tells_the_owner_how_to_reach_each_part(two_dealers):
    floor = two_dealers
    status = croupier_json("status", data=floor.path)
    assert {"postgres", "nats", "evaluator"} <= status.keys()
    assert all(is_alive(part["pid"]) for part in status.values())
    with psycopg.connect(status["postgres"]["dsn"]) as connection:
        assert connection.execute("SELECT current_database()").fetchone() == ("croupier",)
    assert "croupier_ready" in _CLIENT.get(status["evaluator"]["metrics"]).text
    assert (
        floor.config.postgres_passwords["croupier"]
        not in croupier("status", data=floor.path).stdout
    )


def test_a_floor_is_closed_to_other_users(two_dealers):
    floor = two_dealers
    for name in (".", "floor.json", "keys", "postgres", "nats", "logs"):
        assert stat.S_IMODE((floor.path / name).stat().st_mode) & 0o077 == 0
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(floor.postgres.dsn(), password="wrong")


def test_a_second_up_is_refused_and_harms_nothing(two_dealers):
    floor = two_dealers
    pids = floor.pids()
    assert "already running" in croupier("up", data=floor.path, status=2).stderr
    assert floor.pids() == pids


def test_every_dealer_is_in_the_status_and_has_a_log_and_metrics(two_dealers):
    floor = two_dealers
    status = croupier_json("status", data=floor.path)
    assert list(status) == ["postgres", "nats", *SERVICES_OF_TWO]
    assert status["dealer-2"]["grpc"] == f"127.0.0.1:{floor.config.first_port + 20}"
    assert (floor.logs / "dealer-2.log").read_text()
    targets = json.loads(croupier("deploy", "targets", data=floor.path).stdout)
    assert [each["labels"]["service"] for each in targets].count("dealer") == 2
    for name in ("dealer", "dealer-2"):
        wait_until(lambda name=name: "croupier_dealer_logs 4.0" in metrics_of(floor, name))


def test_every_service_and_the_command_name_their_release(two_dealers):
    assert croupier("--version").stdout == f"croupier {version('croupier')}\n"
    for name, service in two_dealers.processes().items():
        assert f'service="{service}",version="{version("croupier")}"}} 1.0' in metrics_of(
            two_dealers, name
        )


def test_commands_and_the_console_reach_the_tables_of_every_dealer(two_dealers):
    floor = two_dealers
    seeded = {stream for (stream,) in rows(floor, "SELECT stream FROM croupier.journal")}
    listed = {table["table_id"] for table in croupier_json("pit", "tables", data=floor.path)}
    assert len(listed) > 2 and listed <= seeded
    wait_until(lambda: "croupier_dealer_logs 4.0" in metrics_of(floor, "dealer-2"))
    with httpx.Client(verify=trusting(floor), trust_env=False, follow_redirects=True) as browser:
        browser.get(floor.console_link)
        page = browser.get(f"{floor.console_url}floor").text
    assert all(table_id in page for table_id in listed)


@pytest.mark.parametrize(
    ("file", "cause"),
    [("tls/server.key", "cannot be used"), ("keys/dealer-seal.1.key", "is damaged")],
)
def test_nothing_is_stopped_for_a_service_that_would_not_start(two_dealers, file, cause):
    floor, path = two_dealers, two_dealers.path / file
    pids, sound = floor.pids(), path.read_bytes()
    path.write_text("spoilt")
    try:
        said = croupier("restart", data=floor.path, status=2).stderr
    finally:
        path.write_bytes(sound)
    assert "Nothing was restarted" in said and cause in said
    assert floor.pids() == pids


def test_a_restart_stops_at_a_service_that_does_not_come_back(two_dealers):
    floor, pids = two_dealers, two_dealers.pids()
    # The check cannot foresee this: the auditor finds a file where its folder should be.
    aside = floor.checkpoints.rename(floor.path / "aside")
    floor.checkpoints.touch()
    try:
        said = croupier("restart", "auditor", "wallet", data=floor.path, status=2).stderr
    finally:
        floor.checkpoints.unlink()
        aside.rename(floor.checkpoints)
    assert "auditor ended before it was ready" in said and "auditor.log ends" in said
    assert "Not restarted: wallet." in said
    assert await_ready(floor.path)["wallet"]["pid"] == pids["wallet"]


def test_only_the_named_process_is_restarted_even_if_it_is_frozen(two_dealers):
    floor, pids = two_dealers, two_dealers.pids()
    assert (
        "not one of this floor's" in croupier("restart", "nats", data=floor.path, status=2).stderr
    )
    os.kill(pids["dealer-2"], signal.SIGSTOP)
    croupier("restart", "dealer-2", data=floor.path)
    assert {name for name, pid in floor.pids().items() if pid != pids[name]} == {"dealer-2"}


def test_two_dealers_take_new_keys_and_certificates_under_play(two_dealers):
    floor, pids = two_dealers, two_dealers.pids()
    with bots_playing(floor, "holdem"):
        croupier("keys", "rotate", data=floor.path)
        # Keeps the public name, since the bots that are playing know only that one.
        croupier("certificates", "floor.invalid", "second.invalid", data=floor.path)
        said = croupier("restart", data=floor.path).stdout
    assert [line.split()[0] for line in said.splitlines()[:-1]] == SERVICES_OF_TWO
    assert {name for name, pid in floor.pids().items() if pid != pids[name]} == {*SERVICES_OF_TWO}
    assert rows(floor, "SELECT FROM croupier.key_ids WHERE generation = 2")
    for name in ("wallet", "dealer", "dealer-2"):
        with socket.create_connection((ports.LOOPBACK, floor.port(name))) as connection:
            trusting(floor).wrap_socket(connection, server_hostname="second.invalid").close()

    croupier("certificates", "renamed.invalid", data=floor.path)
    croupier("restart", "dealer", data=floor.path)
    dealers = (
        "SELECT address FROM croupier.leases JOIN pg_stat_activity ON application_name = writer"
    )
    assert {(f"renamed.invalid:{floor.port(name)}",) for name in ("dealer", "dealer-2")} <= set(
        rows(floor, dealers)
    )


@pytest.mark.long
def test_one_dealer_takes_new_keys_under_play(tmp_path):
    with up(tmp_path, "--demo"):
        floor = DataFolder(tmp_path)
        with bots_playing(floor, "grand-prix"):
            croupier("keys", "rotate", data=floor.path)
            croupier("restart", data=floor.path)


def test_a_stopped_floor_cannot_be_restarted(new_floor):
    assert (
        "is not running" in croupier("restart", data=new_floor(start=False).path, status=2).stderr
    )


@pytest.mark.parametrize("dealers", ["0", "9", "two"])
def test_a_bad_number_of_dealers_is_refused_before_a_floor_is_made(tmp_path, dealers):
    said = croupier("up", "--dealers", dealers, data=tmp_path / "floor", status=2).stderr
    assert "--dealers" in said
    assert not (tmp_path / "floor").exists()


def test_the_number_of_dealers_is_remembered_once_their_ports_are_free(new_floor):
    floor = new_floor(start=False)
    with (
        socket.create_server((ports.LOOPBACK, port := floor.port("dealer-3-metrics"))),
        pytest.raises(UsageError, match=f"port {port} is taken"),
        running(floor, first_port=floor.config.first_port, dealers=3),
    ):
        pass
    assert DataFolder(floor.path).config.dealers == 1
    for asked in (3, None):
        with running_only(DataFolder(floor.path), dealers=asked):
            assert DataFolder(floor.path).addresses("dealer").count(",") == 2
