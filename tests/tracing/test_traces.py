"""Traces of real play, on a floor that is run as `croupier up` runs it."""

import asyncio
import shutil

import nats
import pytest

from croupier.client import actions
from croupier.client.dealers import Dealers
from croupier.client.player import Player
from croupier.client.terminal import Terminal
from croupier.refusals import Refused
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.action_pb2 import ACTION_KIND_CHECK
from croupier_console.web.cookies import Cookie
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.supervisor import running
from tests.console.harness import Person
from tests.dealer.harness import grand_prix, holdem, reason
from tests.support.commands import croupier
from tests.support.floor_harness import harness_on
from tests.support.waiting import eventually
from tests.tracing.collector import HttpCollector
from tests.tracing.observed import logged

TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
TO_THE_WALLET = ["dealer: commit", "dealer: publish", "wallet: settle"]
TO_THE_EVALUATOR = ["dealer: rank", "evaluator: EvaluatorService/RankPacked"]


@pytest.fixture(scope="module")
def collector():
    with HttpCollector() as collector:
        yield collector


@pytest.fixture(scope="module")
def floor(collector, tmp_path_factory):
    floor = DataFolder.create(tmp_path_factory.mktemp("floor"), demo=True)
    with collector.tracing(CROUPIER_LOG_LEVEL="debug"), running(floor):
        yield floor
    shutil.rmtree(floor.path)


@pytest.fixture
async def harness(floor):
    async with harness_on(floor) as harness:
        yield harness


async def paths_of_the_hand(collector, table_id):
    """From the root to the hand's settlement, and to the evaluator's span in the same trace."""
    [settled] = await eventually(
        lambda: collector.named("settle", table=table_id, outcome="hand_settled", hand=1)
    )

    def ranked():
        spans = collector.named("EvaluatorService/RankPacked")
        return [span for span in spans if span.trace_id == settled.trace_id]

    [rank] = await eventually(ranked)
    return [await eventually(lambda s=span: collector.path_to(s)) for span in (settled, rank)]


@pytest.mark.parametrize(("table_id", "game"), [("unary", holdem), ("prix", grand_prix)])
async def test_one_trace_runs_from_a_unary_action_to_its_settlement(
    harness, collector, table_id, game
):
    await harness.deal(game(), (f"{table_id}-a", f"{table_id}-b"), table_id)
    await harness.finish_hand(table_id)

    start = ["terminal: Act", "dealer: DealerService/Act"]
    assert await paths_of_the_hand(collector, table_id) == [
        start + TO_THE_WALLET,
        start + TO_THE_EVALUATOR,
    ]


@pytest.mark.parametrize("waits", [True, False])
async def test_one_trace_runs_from_an_action_on_a_stream(floor, harness, collector, waits):
    table_id = f"stream-{waits:d}"
    players = await harness.deal(holdem(), (f"{table_id}-a", f"{table_id}-b"), table_id)

    async def play(seat):
        async for turn in seat.turns():
            action = actions.CHECK if actions.legal(turn, ACTION_KIND_CHECK) else actions.CALL
            await seat.act(turn, action) if waits else seat.send(turn, action, lambda _: None)

    async with (
        Dealers(floor.address("dealer"), harness.terminal) as dealers,
        Terminal(dealers) as terminal,
    ):
        seats = [await terminal.sit(table_id, Player(each.token)) for each in players]
        playing = [asyncio.create_task(play(seat)) for seat in seats]
        paths = await paths_of_the_hand(collector, table_id)
        for task in playing:
            task.cancel()

    start = ["terminal: Act", "dealer: DealerService/Play/Act"]
    assert paths == [start + TO_THE_WALLET, start + TO_THE_EVALUATOR]
    # A terminal that finds its seat again is refused a second one.
    assert {span.error for span in collector.named("DealerService/Play/Sit", table=table_id)} == {
        "ALREADY_SEATED"
    }


async def test_one_trace_runs_from_a_click_at_the_web_terminal(floor, harness, collector):
    await harness.deal(holdem(), ("web-a", "web-b"), "web")
    while (await harness.look(table_id="web")).turns:
        seat, fields = await harness.next_action("web")
        kind = "check" if fields["action"].kind == ACTION_KIND_CHECK else "call"
        async with Person(floor.console_url) as person:
            person.carry(floor.keys, seat.token, Cookie.PLAYER)
            await person.submit("/terminal/tables/web", "/act", kind=kind)

    start = ["console: POST /terminal/tables/{table}/act", "console: Act"]
    start.append("dealer: DealerService/Act")
    paths = await paths_of_the_hand(collector, "web")
    assert paths == [start + TO_THE_WALLET, start + TO_THE_EVALUATOR]


async def test_a_buy_in_is_traced_to_the_wallet_and_back(harness, collector):
    await harness.pit("OpenTable", table_id="chips", settings=holdem())
    await harness.join("chips-a", table_id="chips")
    [settled] = await eventually(
        lambda: collector.named("settle", table="chips", outcome="buy_in_granted")
    )

    def paths():
        found = [collector.path_to(s) for s in collector.spans if s.trace_id == settled.trace_id]
        return [path[2:] for path in found if path]

    await eventually(lambda: TO_THE_WALLET in paths())
    await eventually(lambda: ["dealer: ask wallet", "wallet: BuyInService/AnswerBuyIns"] in paths())
    # One commit asks for the chips, and another gives them.
    await eventually(lambda: paths().count(["dealer: commit"]) == 2)


async def test_a_refused_action_shows_its_reason_in_the_trace_and_the_log(
    floor, harness, collector
):
    await harness.deal(holdem(), ("refused-a", "refused-b"), "refused")
    seat, fields = await harness.next_action("refused")
    fields["action"] = actions.raise_to(1)
    why = await reason(harness.call(seat.token, "Act", **fields))
    answer = await harness.stream(seat.token).ask(act=pb.ActRequest(**fields))
    assert answer.refusal.reason == why

    for method in ("DealerService/Act", "DealerService/Play/Act"):
        about = {"table": "refused", "sitting": seat.sitting}
        [span] = await eventually(lambda m=method, a=about: collector.named(m, **a))
        assert (span.error, span.attributes["error.type"]) == (why, why)
        [line] = logged(floor, "dealer", "refused", method=method, **about)
        assert (line["level"], line["reason"], line["trace_id"]) == ("debug", why, span.trace_id)
    await eventually(lambda: why in [span.error for span in collector.named("Act")])


async def act_with(harness, table_id, traceparent):
    """Acts as a terminal in another language would. Gives the event's version."""
    seat, fields = await harness.next_action(table_id)
    stream, act = harness.stream(seat.token), pb.ActRequest(request_id=traceparent[:9], **fields)
    await stream.call.write(pb.PlayRequest(commands=[pb.Command(act=act, traceparent=traceparent)]))
    await stream.read_until(lambda: stream.answers)
    return stream.answers[act.request_id].version


async def test_listeners_get_a_header_and_the_same_event(floor, harness, collector):
    await harness.deal(holdem(), [f"bus-{n}" for n in "abc"], "bus")
    async with await nats.connect(floor.nats.url()) as bus:
        heard = await bus.subscribe("croupier.table.bus.bet")
        await bus.flush()
        await bus.flush()

        async def headers_after(traceparent):
            version = await act_with(harness, "bus", traceparent)
            body = harness.events("bus")[version - 1].SerializeToString()
            while (message := await heard.next_msg(60)).data != body:
                pass
            return {k: v for k, v in message.headers.items() if k != "Nats-Msg-Id"}

        sampled = await headers_after(f"00-{TRACE}-{PARENT}-01")
        unsampled = await headers_after(f"00-{'1' * 32}-{PARENT}-00")
        malformed = await headers_after(f"00-{'2' * 32}-{PARENT}-01\r\nInjected: yes")

    def published():
        return [span for span in collector.named("publish") if span.trace_id == TRACE]

    [span] = await eventually(published)
    assert sampled == {"traceparent": f"00-{TRACE}-{span.id}-01"}
    assert unsampled == {}
    assert malformed.keys() == {"traceparent"} and "2" * 32 not in malformed["traceparent"]
    assert not [span for span in collector.spans if span.trace_id == "1" * 32]
    stored = harness.services.database.run("SELECT journal::text FROM croupier.journal")
    assert not [row for (row,) in stored if TRACE in row or TRACE.encode().hex() in row]
    croupier("audit", "verify", data=floor.path)


async def test_a_retry_under_another_trace_gets_the_first_answer(harness):
    await harness.deal(holdem(), ("retry-a", "retry-b"), "retry")
    seat, fields = await harness.next_action("retry")
    first, second = [
        await harness.call(seat.token, "Act", request_id="once", **fields) for _ in range(2)
    ]
    assert first == second


async def test_what_a_caller_types_reaches_no_span_or_log(floor, harness, collector):
    typed, player = "correct-horse-battery", await harness.player("typist")
    with pytest.raises(Refused, match=typed):
        await harness.call(player.token, "Sit", table_id=typed, request_id=typed)
    await harness.stream(player.token).ask(sit=pb.SitRequest(table_id=typed), token=typed)
    async with Person(floor.console_url) as person:
        await person.submit("/sign-in", "/sign-in", 403, username=typed, password=typed)
        await person.submit("/sign-in", "/sign-in", 400, username=f"{typed} !", password="")
        person.carry(floor.keys, player.token, Cookie.PLAYER)
        await person.get(f"/terminal/tables/{typed}/rules", params={"q": typed})

    await eventually(lambda: collector.named("GET /terminal/tables/{table}/rules"))
    await eventually(lambda: collector.named("DealerService/GetRules"))
    await eventually(lambda: len(collector.named("IdentityService/SignIn")) == 2)
    assert len(logged(floor, "wallet", "security", kind="sign_in_failed")) == 2
    kept = [*collector.bodies, *(file.read_bytes() for file in floor.logs.iterdir())]
    assert typed.encode() not in b"".join(kept)
