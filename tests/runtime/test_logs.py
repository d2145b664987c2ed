import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from croupier.runtime import metrics
from croupier.runtime.logs import LogOutput
from croupier_ops.local.services import CROUPIER, is_serving
from tests.support.servers import free_address
from tests.support.waiting import eventually


@contextmanager
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        yield pipe


@contextmanager
def full_disk():
    if not os.path.exists("/dev/full"):
        pytest.skip("this system has no /dev/full")
    with open("/dev/full", "wb") as file:
        yield file


@pytest.mark.parametrize(("service", "output"), [("dealer", full_disk), ("wallet", closed_pipe)])
async def test_a_service_goes_on_when_its_log_cannot_be_written(services, service, output):
    address = free_address()
    settings = services.settings(service, metrics=address)
    variables = {f"CROUPIER_{name.upper()}": str(value) for name, value in settings.items()}
    with output() as log:
        process = subprocess.Popen(
            [*CROUPIER, "serve", service], env=os.environ | variables, stderr=log
        )
    try:
        await eventually(lambda: process.poll() is not None or is_serving(settings[service]))
        assert process.poll() is None
        lines = httpx.get(f"http://{address}/metrics", trust_env=False).text.splitlines()
        [lost] = [line for line in lines if line.startswith("croupier_log_lines_lost_total")]
        assert float(lost.split()[1]) >= 1
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 0
    finally:
        process.kill()
        process.wait()


def test_a_pipe_that_nobody_reads_holds_nothing_up_and_is_used_again_once_it_is_read():
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as pipe, open(writing, "wb"):
        output, lost = LogOutput(writing), metrics.LOG_LINES_LOST._value.get
        before = lost()
        for _ in range(1000):
            output.write("x" * 9999 + "\n")
        whole = pipe.read(1 << 24).count(b"\n")
        assert 0 < whole == 1000 - (lost() - before)
        output.write("again\n")
        assert pipe.read(100).splitlines()[-1] == b"again"


def test_a_line_that_a_full_disk_tore_does_not_spoil_the_next(tmp_path):
    script = f"""
import resource, structlog
from croupier.runtime.logs import log_as_json
log_as_json("dealer", "info")
for room, event in ((20, "torn"), (20, "lost"), ({resource.RLIM_INFINITY}, "whole")):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    structlog.get_logger().info(event)
"""
    with (tmp_path / "log").open("wb") as log:
        subprocess.run([sys.executable, "-B", "-c", script], stderr=log, check=True)
    torn, whole = (tmp_path / "log").read_text().splitlines()
    assert (len(torn), json.loads(whole)["event"]) == (20, "whole")
