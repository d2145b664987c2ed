import os
import re
import subprocess

import httpx
import psycopg
import pytest

from croupier.client.connection import Unanswered
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier_ops.errors import UsageError
from croupier_ops.local import supervisor
from croupier_ops.local.certificates import make_certificates
from croupier_ops.local.services import is_serving
from croupier_ops.local.supervisor import database, running
from tests.support.commands import croupier
from tests.support.servers import free_port
from tests.support.stub_service import Note, StubService, stub_client


def test_prepare_readies_an_own_postgres_and_can_run_again(new_floor, monkeypatch, tmp_path):
    # A server of its own, since roles and their passwords belong to a whole server.
    monkeypatch.setattr(supervisor, "SERVICES", [])
    with database(new_floor()) as dsn:
        with psycopg.connect(dsn, autocommit=True) as connection:
            connection.execute("CREATE DATABASE own")
        own = dsn.rpartition("/")[0] + "/own"
        out = tmp_path / "it's here"
        croupier("prepare", out, "--postgres", own)
        first = (out / "dealer.env").read_text()
        croupier("prepare", out, CROUPIER_ADMIN_DSN=own)
        assert (out / "dealer.env").read_text() == first

        show = 'set -a; . "$0"; printenv CROUPIER_POSTGRES_DSN CROUPIER_KEYS'
        shown = subprocess.check_output(["sh", "-c", show, out / "dealer.env"], text=True)
        dealer_dsn, keys = shown.splitlines()
        assert os.path.exists(f"{keys}/dealer.token")
        with psycopg.connect(dealer_dsn) as connection:
            who = connection.execute("SELECT user, count(*) FROM croupier.journal").fetchone()
        assert who == ("croupier_dealer", 0)


def test_an_unreachable_database_is_a_clear_error(tmp_path):
    dsn = f"postgresql://127.0.0.1:{free_port()}/none"
    assert "Cannot prepare" in croupier("prepare", tmp_path, "--postgres", dsn, status=2).stderr


async def test_tls_admits_only_callers_who_trust_the_floors_authority(services, tmp_path):
    tls, other = tmp_path / "tls", tmp_path / "other"
    croupier("certificates", "Floor.Example", "--out", tls)
    authority = (tls / "ca.pem").read_bytes()
    make_certificates(tls, ["floor.example"])
    make_certificates(other, ["floor.example"])
    assert (tls / "ca.pem").read_bytes() == authority

    files = {
        "tls_cert": tls / "server.pem",
        "tls_key": tls / "server.key",
        "tls_ca": tls / "ca.pem",
    }
    await services.start("evaluator", StubService().serve, **files)
    dealer = await services.start("dealer", StubService().serve, **files)
    assert (await stub_client(dealer.channel("evaluator")).Report(Note())).message == "dealer"

    def ask(ca):
        connection = services.connect("evaluator", services.token(ROLE_PLAYER, "p1"), ca=ca)
        return connection.call(stub_client(connection.channel).Ask, Note(), retry=False)

    assert (await ask(tls / "ca.pem")).message == "p1"
    for ca in (None, other / "ca.pem"):
        with pytest.raises(Unanswered):
            await ask(ca)


def test_a_floor_listens_beyond_loopback_only_with_its_certificates(new_floor, monkeypatch):
    monkeypatch.setattr(supervisor, "SERVICES", ["evaluator"])
    floor = new_floor(start=False)
    with pytest.raises(UsageError, match="needs TLS"), running(floor, listen="0.0.0.0"):
        pass
    expiry = make_certificates(floor.tls, ["floor.example"])
    with running(floor, listen="0.0.0.0"):
        assert is_serving(floor.address("evaluator"), floor.ca)
        assert not is_serving(floor.address("evaluator"))
        assert floor.listen_address("dealer").startswith("0.0.0.0:")
        metrics = httpx.get(f"http://{floor.metrics_address('evaluator')}/", trust_env=False).text
    reported = re.search(r"^croupier_certificate_expiry\w+ (.+)", metrics, re.MULTILINE)
    assert float(reported[1]) == expiry.timestamp()


def test_a_host_that_is_no_name_is_refused(tmp_path):
    with pytest.raises(UsageError, match="neither a host name"):
        make_certificates(tmp_path, ["https://floor.example"])
