import asyncio
import select
import socket
import ssl
from contextlib import ExitStack, suppress

import httpx
import pytest

from croupier.runtime import metrics_server
from croupier_ops.local.certificates import make_certificates
from tests.support.servers import free_port
from tests.support.waiting import eventually, wait_until


def closed_among(connections):
    return select.select(connections, [], [], 0)[0]


async def test_idle_connections_are_bounded_and_hold_up_no_probe(services, tmp_path):
    make_certificates(tmp_path, ["localhost"])
    port = free_port()
    await services.spawn(
        "evaluator",
        # A service takes this spelling of loopback for the network, and so serves HTTPS.
        metrics=f"127.1:{port}",
        tls_cert=tmp_path / "server.pem",
        tls_key=tmp_path / "server.key",
        tls_ca=tmp_path / "ca.pem",
    )
    trust = ssl.create_default_context(cafile=tmp_path / "ca.pem")
    url = f"https://127.0.0.1:{port}/metrics?name[]=croupier_ready"
    with ExitStack() as cleanup:
        idle = []
        for more in (1, 3 * metrics_server.MAX_CONNECTIONS):
            for _ in range(more):
                idle.append(cleanup.enter_context(socket.create_connection(("127.0.0.1", port))))
            answer = httpx.get(url, verify=trust, trust_env=False, timeout=8)
            assert answer.text.splitlines()[2:] == ['croupier_ready{service="evaluator"} 1.0']
        assert len(idle) - len(closed_among(idle)) < metrics_server.MAX_CONNECTIONS
    assert "Traceback" not in (services.folder / "evaluator.log").read_text()


@pytest.mark.parametrize("sent", [b"", b"GET /metrics HTTP/1.1\r\n"])
def test_a_caller_that_falls_silent_is_hung_up_on(monkeypatch, capsys, sent):
    monkeypatch.setattr(metrics_server._Handler, "timeout", 0.05)
    with metrics_server.MetricsServer("127.0.0.1", free_port(), None) as server:
        server.start()
        with socket.create_connection(server.server_address) as caller:
            caller.sendall(sent)
            wait_until(lambda: closed_among([caller]))
            assert caller.recv(1) == b""
        server.shutdown()
    assert capsys.readouterr().err == ""


async def test_a_wallet_reports_the_floors_money_only_while_it_is_active(services):
    def gauges(port):
        return httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False, timeout=60).text

    active, port = await services.start("wallet"), free_port()
    await services.spawn(
        "wallet", wait=False, grpc=f"127.0.0.1:{free_port()}", metrics=f"127.0.0.1:{port}"
    )

    async def says(line):
        with suppress(httpx.ConnectError):
            return line in (text := await asyncio.to_thread(gauges, port)) and text

    standing_by = await eventually(lambda: says('croupier_ready{service="wallet"} 0.0'))
    assert "croupier_held_cents" not in standing_by
    await services.stop(active)
    await eventually(lambda: says("croupier_held_cents 0.0"))
