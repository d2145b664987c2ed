import asyncio
from contextlib import contextmanager

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from grpc_status import rpc_status
from prometheus_client import REGISTRY

from croupier.client.connection import Connection, Unanswered
from croupier.refusals import CallReason, Refused, Status
from croupier.runtime import limits
from croupier.runtime.errors import SetupError
from croupier.runtime.security.keys import Keys
from croupier.runtime.wall_clock import now_ms
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_PLAYER, ROLE_SERVICE
from croupier.wire import refused_in
from croupier_ops.local.certificates import make_certificates
from tests.support.control import write_control
from tests.support.servers import free_address
from tests.support.stub_service import Note, StubService, stub_client
from tests.support.waiting import eventually


@contextmanager
def refusal(reason):
    with pytest.raises(Refused) as caught:
        yield caught
    assert (caught.value.reason, caught.value.code) == (reason, reason.status)


@pytest.fixture
async def player(services, stub_service):
    return services.connect("evaluator", services.token(ROLE_PLAYER, "p1", session="s1"))


async def ask(connection, method="Ask", **fields):
    call = getattr(stub_client(connection.channel), method)
    return (await connection.call(call, Note(**fields), retry=False)).message


async def follow(connection, message=""):
    stream = connection.stream(stub_client(connection.channel).Follow, Note(message=message))
    assert (await anext(stream)).message == "first"
    return stream


async def test_each_call_admits_only_those_whom_its_option_names(
    services, player, stub_service, tmp_path
):
    foreign = Keys.create(tmp_path / "foreign").token_issuer().issue("p1", ROLE_PLAYER, 60_000)
    dealer, wallet = map(services.keys.service_token, ("dealer", "wallet"))
    administrator = services.token(ROLE_ADMINISTRATOR, "dealer")

    assert await ask(player) == "p1"
    assert await ask(player, "AskAnonymously") == "p1"
    assert await ask(player.as_bearer(""), "AskAnonymously") == ""
    assert await ask(player.as_bearer(dealer), "Report") == "dealer"
    for token, method, reason in [
        ("", "Ask", CallReason.NO_TOKEN),
        ("nonsense", "Ask", CallReason.BAD_TOKEN),
        ("nonsense", "AskAnonymously", CallReason.BAD_TOKEN),
        (foreign, "Ask", CallReason.BAD_TOKEN),
        (administrator, "Ask", CallReason.ROLE_NOT_ALLOWED),
        (administrator, "Report", CallReason.ROLE_NOT_ALLOWED),
        (wallet, "Report", CallReason.ROLE_NOT_ALLOWED),
        (administrator, "Forgotten", CallReason.ROLE_NOT_ALLOWED),
        (dealer, "Forgotten", CallReason.ROLE_NOT_ALLOWED),
        ("", "Forgotten", CallReason.NO_TOKEN),
    ]:
        with refusal(reason):
            await ask(player.as_bearer(token), method)
    with refusal(CallReason.NO_TOKEN):
        await follow(player.as_bearer(""))
    assert (stub_service.asked, stub_service.following) == (4, 0)


async def test_a_refusal_arrives_whole_and_is_counted(player):
    labels = {"method": "StubService/Ask", "reason": "BAD_FIELD"}
    before = REGISTRY.get_sample_value("croupier_refusals_total", labels) or 0
    with refusal(CallReason.BAD_FIELD) as caught:
        await ask(player, message="refuse", code=2)
    assert caught.value.message == f"{CallReason.BAD_FIELD.rule}: čč"
    assert caught.value.metadata == {"address": "elsewhere:1"}
    assert REGISTRY.get_sample_value("croupier_refusals_total", labels) == before + 1

    with refusal(CallReason.BAD_FIELD):
        await ask(player, message="refuse", code=100_000)


async def test_grpcs_own_status_library_reads_a_refusal(player):
    call = stub_client(player.channel).Ask(Note(message="refuse"), metadata=player.metadata)
    assert (await rpc_status.aio.from_call(call)).code == Status.INVALID_ARGUMENT


async def test_a_fault_tells_the_caller_nothing_and_harms_no_other_call(player):
    with pytest.raises(Unanswered, match="INTERNAL") as caught:
        await ask(player, message="fail")
    assert "spades" not in str(caught.value)
    assert await ask(player, message="encoded") == "as it was"


async def test_postgres_being_away_is_unavailable_until_it_is_back(player, database, stub_service):
    stub_service.host.journal.pool.timeout = 0.1
    with database.out_of_reach(), refusal(CallReason.NOT_READY):
        await ask(player, message="query")
    answer = await player.call(stub_client(player.channel).Ask, Note(message="query"))
    assert answer.message == "p1"


async def test_oversized_and_malformed_messages_never_reach_a_handler(player, stub_service):
    for method, size in [
        ("AskAnonymously", limits.MAX_OPEN_REQUEST_BYTES),
        ("Ask", limits.MAX_REQUEST_BYTES),
        ("Ask", limits.MAX_TRANSPORT_BYTES),
    ]:
        with refusal(CallReason.MESSAGE_TOO_LARGE):
            await ask(player, method, message="x" * size)
    with refusal(CallReason.BAD_FIELD):
        await player.call(player.channel.unary_unary("/test.StubService/Ask"), b"\xff\xff")
    assert stub_service.asked == 0


async def test_a_caller_over_its_rate_is_refused_and_others_are_not(services, player, monkeypatch):
    monkeypatch.setattr(limits, "PLAYER_RATE", 0.01)
    monkeypatch.setattr(limits, "OPEN_RATE_PER_PEER", 0.01)
    monkeypatch.setattr(limits, "BURST_S", 150)
    await ask(player)
    await ask(services.connect("evaluator"), "AskAnonymously")
    with refusal(CallReason.TOO_MANY_REQUESTS):
        await ask(player)
    with refusal(CallReason.TOO_MANY_REQUESTS):
        await ask(services.connect("evaluator"), "AskAnonymously")
    assert await ask(player.as_bearer(services.token(ROLE_PLAYER, "p2"))) == "p2"


async def test_a_closed_stream_makes_room_for_another(player, stub_service):
    streams = [await follow(player) for _ in range(limits.PLAYER_STREAMS)]
    with refusal(CallReason.TOO_MANY_STREAMS):
        await follow(player)
    await streams.pop().aclose()
    await eventually(lambda: stub_service.following < limits.PLAYER_STREAMS)
    await follow(player)


async def test_a_two_way_stream_checks_each_frame(player):
    call = stub_client(player.channel).Talk(metadata=player.metadata)
    await call.write(Note(message="hello"))
    assert (await call.read()).message == "hello"
    await call.write(Note(message="x" * limits.MAX_REQUEST_BYTES))
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call.read()
    assert refused_in(caught.value).reason == CallReason.MESSAGE_TOO_LARGE


async def test_revoking_ends_that_bearers_streams_even_if_unread(
    services, player, stub_service, database
):
    quiet, _unread = await follow(player), await follow(player, "flood")
    _other = await follow(player.as_bearer(services.token(ROLE_PLAYER, "p2", session="s2")))
    await write_control(database, {"session_ended": {"session": "s1", "expires_ms": 2 * now_ms()}})
    with refusal(CallReason.TOKEN_REVOKED):
        await anext(quiet)
    await eventually(lambda: stub_service.following == 1)
    with refusal(CallReason.TOKEN_REVOKED):
        await ask(player)


async def test_stopping_tells_streams_and_health_watchers_why(services, player, stub_service):
    stream = await follow(player)
    health = health_pb2_grpc.HealthStub(player.channel).Watch(health_pb2.HealthCheckRequest())
    assert (await health.read()).status == health_pb2.HealthCheckResponse.SERVING
    await services.stop(stub_service.host)
    with refusal(CallReason.NOT_READY):
        await anext(stream)
    assert (await health.read()).status == health_pb2.HealthCheckResponse.NOT_SERVING
    assert await health.code() == grpc.StatusCode.OK


async def test_health_watchers_are_bounded(services, monkeypatch):
    monkeypatch.setattr(limits, "HEALTH_WATCHERS", 1)
    await services.start("evaluator", StubService().serve)
    health = health_pb2_grpc.HealthStub(services.connect("evaluator").channel)
    first = health.Watch(health_pb2.HealthCheckRequest())
    await first.read()
    second = health.Watch(health_pb2.HealthCheckRequest())
    assert await second.code() == grpc.StatusCode.RESOURCE_EXHAUSTED


async def test_reflection_needs_no_token(player):
    stub = reflection_pb2_grpc.ServerReflectionStub(player.channel)
    call = stub.ServerReflectionInfo(
        iter([reflection_pb2.ServerReflectionRequest(list_services="")])
    )
    (answer,) = [answer async for answer in call]
    names = {service.name for service in answer.list_services_response.service}
    assert {"test.StubService", "grpc.health.v1.Health"} <= names


async def test_a_services_channel_carries_its_token_to_a_ready_peer(services, stub_service):
    dealer = await services.start("dealer", StubService().serve)
    stub = stub_client(dealer.channel("evaluator"))
    assert (await stub.Report(Note())).message == "dealer"
    assert dealer.tokens.verify(services.keys.service_token("dealer")).role == ROLE_SERVICE

    async def is_passed_over():
        (outcome,) = await asyncio.gather(stub.Report(Note()), return_exceptions=True)
        return isinstance(outcome, grpc.RpcError) and outcome.code() == grpc.StatusCode.UNAVAILABLE

    stub_service.host.set_ready(False)
    await eventually(is_passed_over)


@pytest.mark.parametrize("secured", [False, True], ids=["plain", "tls"])
async def test_calls_go_to_the_ready_one_of_several_addresses(services, tmp_path, secured):
    tls = {}
    if secured:
        make_certificates(tmp_path, ["127.0.0.1"])
        files = {"tls_cert": "server.pem", "tls_key": "server.key", "tls_ca": "ca.pem"}
        tls = {name: tmp_path / file for name, file in files.items()}
    first, second = [
        await services.start("evaluator", StubService().serve, grpc=free_address(), **tls)
        for _ in "ab"
    ]
    async with Connection(f"{first.address}, {second.address}", ca=tls.get("tls_ca")) as both:
        check = health_pb2_grpc.HealthStub(both.channel).Check

        async def only_the_ready_answer():
            answers = [await both.call(check, health_pb2.HealthCheckRequest()) for _ in range(4)]
            return all(answer.status == answer.SERVING for answer in answers)

        for ready, standby in ((first, second), (second, first)):
            ready.set_ready(True)
            standby.set_ready(False)
            await eventually(only_the_ready_answer)


async def test_a_taken_port_is_a_clear_error(services, stub_service):
    with pytest.raises(SetupError, match="the port is taken"):
        await services.start("evaluator", StubService().serve)


async def test_forged_tokens_are_rationed_and_signed_ones_are_not(services, player, monkeypatch):
    monkeypatch.setattr(limits, "BAD_TOKEN_RATE_PER_PEER", 0.001)
    monkeypatch.setattr(limits, "BURST_S", 2_500)
    await ask(player)
    for number in range(5):
        assert await ask(player.as_bearer(services.token(ROLE_PLAYER, f"p{number}")))
        with refusal(CallReason.TOKEN_EXPIRED):
            await ask(player.as_bearer(services.token(ROLE_PLAYER, f"p{number}", life_ms=0)))
    forged = player.as_bearer(player.token[:-8] + "A" * 8)
    for reason in (CallReason.BAD_TOKEN, CallReason.BAD_TOKEN, CallReason.TOO_MANY_REQUESTS):
        with refusal(reason):
            await ask(forged)
    assert await ask(player) == "p1"
