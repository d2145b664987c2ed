"""The standard variables: off without them, and a clear error for a wrong one."""

import os
import socket
import subprocess
import sys
from unittest.mock import patch

import pytest

from croupier import tracing
from croupier.client.connection import Connection
from croupier.runtime.errors import SetupError
from croupier.runtime.setup_check import start_tracing
from croupier.tracing.settings import check_variables, is_wanted
from tests.tracing.collector import GrpcCollector, HttpCollector

ENDPOINT = "OTEL_EXPORTER_OTLP_ENDPOINT"


def python(program, **variables):
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_without_the_variables_nothing_imports_the_library():
    program = """
import sys
import croupier.client.terminal, croupier.runtime.process, croupier_cli.main
import croupier_auditor.service, croupier_console.service, croupier_dealer.service
import croupier_evaluator.service, croupier_wallet.service
from croupier import tracing
tracing.start("dealer")
with tracing.span("work"):
    print(tracing.tracer, tracing.carrying(()), [m for m in sys.modules if "opentelemetry" in m])
"""
    assert python(program, **{ENDPOINT: ""}).stdout == "None () []\n"


@pytest.mark.parametrize(
    ("variables", "wanted"),
    [
        ({"OTEL_SERVICE_NAME": "floor", "OTEL_TRACES_SAMPLER": "always_on"}, False),
        ({"OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": "http://c"}, False),
        ({ENDPOINT: "http://c"}, True),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://c/v1/traces"}, True),
        ({"OTEL_TRACES_EXPORTER": "otlp"}, True),
        ({ENDPOINT: "http://c", "OTEL_TRACES_EXPORTER": "none"}, False),
        ({ENDPOINT: "http://c", "OTEL_SDK_DISABLED": "TRUE"}, False),
    ],
)
def test_which_variables_turn_it_on(variables, wanted):
    with patch.dict(os.environ, variables):
        assert is_wanted() == wanted


@pytest.mark.parametrize(
    ("variables", "protocol"),
    [
        ({ENDPOINT: "http://c:4317"}, "grpc"),
        ({ENDPOINT: "http://c:4318", "OTEL_TRACES_SAMPLER": ""}, "http/protobuf"),
        ({ENDPOINT: "https://c", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "grpc"),
    ],
)
def test_the_protocol_follows_the_port_unless_it_is_named(variables, protocol):
    with patch.dict(os.environ, variables):
        assert check_variables() == protocol


@pytest.mark.parametrize(
    "wrong",
    [
        {ENDPOINT: "user:hunter2@collector:4318"},
        {ENDPOINT: "http://collector:hunter2"},
        {"OTEL_EXPORTER_OTLP_PROTOCOL": "http/json"},
        {"OTEL_TRACES_EXPORTER": "zipkin"},
        {"OTEL_TRACES_SAMPLER": "ratio"},
        {"OTEL_TRACES_SAMPLER_ARG": "1%", "OTEL_TRACES_SAMPLER": "traceidratio"},
        {"OTEL_TRACES_SAMPLER_ARG": "10", "OTEL_TRACES_SAMPLER": "parentbased_traceidratio"},
    ],
)
def test_a_service_refuses_a_wrong_variable_by_name(wrong):
    with (
        HttpCollector() as collector,
        collector.tracing(**wrong),
        pytest.raises(SetupError, match=f"^{next(iter(wrong))}: it is not") as refusal,
    ):
        start_tracing("dealer")
    assert "hunter2" not in str(refusal.value)


async def test_a_wrong_variable_does_not_stop_a_program_that_uses_the_sdk(caplog):
    with HttpCollector() as collector, collector.tracing(OTEL_TRACES_EXPORTER="zipkin"):
        async with Connection(collector.endpoint.removeprefix("http://")):
            assert tracing.tracer is None
    assert "not traced. OTEL_TRACES_EXPORTER" in caplog.text


@pytest.mark.parametrize("kind", [HttpCollector, GrpcCollector])
@pytest.mark.parametrize(("ratio", "least", "most"), [("0", 0, 0), ("0.25", 50, 150)])
def test_the_sampler_keeps_a_share_of_whole_traces(kind, ratio, least, most):
    sampler = {"OTEL_TRACES_SAMPLER": "parentbased_traceidratio", "OTEL_TRACES_SAMPLER_ARG": ratio}
    with kind() as collector, collector.tracing(**sampler, OTEL_SERVICE_NAME="mine"):
        tracing.start("dealer")
        for _ in range(400):
            with tracing.span("call"), tracing.shared("commit", [tracing.sampled()]):
                pass
    assert least <= len(collector.named("call")) == len(collector.named("commit")) <= most
    for span in collector.named("commit"):
        assert collector.path_to(span) == ["mine: call", "mine: commit"]


def test_a_shared_call_continues_the_first_trace_and_the_others_link_to_it():
    parents = [f"00-{digit * 32}-{digit * 16}-01" for digit in "12"]
    with HttpCollector() as collector, collector.tracing():
        tracing.start("dealer")
        with pytest.raises(KeyError), tracing.shared("rank", ["", *parents, *parents], "CLIENT"):
            sent = tracing.carrying(())
            raise KeyError("As Kd")
    first, second = collector.spans
    assert sent == (("traceparent", f"00-{'1' * 32}-{first.id}-01"),)
    assert (second.trace_id, second.links) == ("2" * 32, [first.id])
    assert first.error == second.error == "KeyError"
    assert b"As Kd" not in b"".join(collector.bodies)


def test_a_program_with_its_own_provider_gets_the_spans_under_its_own():
    program = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from croupier import tracing
trace.set_tracer_provider(TracerProvider())
tracing.start("terminal")
with trace.get_tracer("app").start_as_current_span("click") as click, tracing.span("Act") as act:
    print(int(act.trace_id, 16) == click.get_span_context().trace_id)
"""
    assert python(program, OTEL_TRACES_EXPORTER="console").stdout == "True\n"


def test_a_collector_that_is_down_costs_one_warning_which_hides_its_token():
    program = """
from croupier import tracing
tracing.start("dealer")
for _ in range(5_000):
    tracing.span("call").end()
"""
    # The port is held, and nothing listens at it.
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        variables = {ENDPOINT: f"http://127.0.0.1:{held.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        done = python(program, **variables, OTEL_EXPORTER_OTLP_HEADERS="Bearer hunter2")
    [warning] = done.stderr.splitlines()
    assert warning.startswith("tracing: ") and "hunter2" not in warning
