"""One pass over the faults, on one floor and under one load. The last test judges them all."""

import asyncio
import shutil
import signal

import grpc
import pytest
import pytest_asyncio

from croupier.bus.stream import ID_WINDOW_SECONDS
from croupier.journal import AUDIT_LOG, LEDGER_LOG, TABLE_LOGS, table_log
from croupier.wire import refused_in
from tests.faults import bad_clients, inject
from tests.faults.cluster import running_cluster
from tests.faults.invariants import check_history, check_invariants, check_tournaments, journal_of
from tests.faults.load import TABLE_IDS, load_on
from tests.faults.usage import resident_mib

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.timeout(600)]

_TABLE_ID = TABLE_IDS[0]
_LOG = table_log(_TABLE_ID)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def cluster(tmp_path_factory):
    async with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster
    shutil.rmtree(cluster.floor.postgres.folder)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def load(cluster):
    async with load_on(cluster, think_s=0.05, tournaments=True, shoe=True, rests=True) as load:
        yield load


async def test_the_survivors_take_over_when_one_of_each_service_is_killed(cluster, load):
    victims = [await cluster.holder(log) for log in (_LOG, LEDGER_LOG, AUDIT_LOG)]
    victims += ["evaluator-1", *cluster.named("console")]
    await load.wake()
    for name in victims:
        await cluster.end(name)
    await cluster.settled()
    await load.plays_on()
    assert load.acknowledged.hands_taken_over
    await inject.restart(cluster, *victims)


async def test_a_dealer_and_a_wallet_that_wake_after_losing_their_leases_do_no_harm(cluster, load):
    dealer, wallet = await cluster.holder(_LOG), await cluster.holder(LEDGER_LOG)
    await load.wake()
    async with inject.frozen(cluster, dealer, wallet, "evaluator-2"):
        await load.plays_on()
    assert await cluster.holder(LEDGER_LOG) != wallet


async def test_a_dealer_that_is_stopped_hands_all_its_tables_over(cluster, load):
    dealer = await cluster.holder(_LOG)
    await load.wake()
    assert await cluster.end(dealer, signal.SIGTERM) == 0
    await cluster.settled()
    assert sorted((await cluster.writers())[await cluster.holder(_LOG)]) == list(TABLE_LOGS)
    await load.plays_on()
    await inject.restart(cluster, dealer)


async def test_play_goes_on_after_postgres_and_nats_are_killed(cluster, load):
    await load.wake()
    await inject.kill(cluster, "postgres", "nats")
    await load.plays_on()


async def test_play_goes_on_after_commits_whose_replies_are_lost(cluster, load):
    for service in ("dealer", "wallet", "auditor"):
        await load.wake()
        await inject.lose_reply(cluster, service)
    await load.plays_on()


@pytest.mark.long
@pytest.mark.parametrize("service", ["dealer", "wallet"])
async def test_a_commit_that_is_never_answered_is_given_up(cluster, load, service):
    await inject.lose_reply(cluster, service, silently=True)
    await load.plays_on()


async def test_play_goes_on_without_nats_and_its_store_may_be_wiped(cluster, load):
    async with inject.nats_down(cluster, wipe=True):
        await load.plays_on()


@pytest.mark.long
async def test_nats_may_be_down_for_longer_than_it_remembers_ids(cluster, load):
    async with inject.nats_down(cluster):
        await asyncio.sleep(ID_WINDOW_SECONDS)
        await load.plays_on()


@pytest.mark.parametrize("how", ["read-only", pytest.param("disk-full", marks=pytest.mark.long)])
async def test_play_goes_on_after_the_database_has_refused_writes(cluster, load, how):
    await load.wake()
    await inject.refuse_writes(cluster, how)
    await load.plays_on()


async def test_a_stalled_watcher_is_dropped_and_holds_nobody_up(cluster, load):
    dealer = await cluster.holder(_LOG)
    async with bad_clients.stream_to(cluster, dealer) as stream:
        load.start(bad_clients.ask_for_snapshots(stream, _TABLE_ID, enough := asyncio.Event()))
        await cluster.counted(dealer, "croupier_dealer_slow_terminals_total")
        # If a write met the stream's end, gRPC would report that in place of the dealer's reason.
        enough.set()
        await load.plays_on()
        with pytest.raises(grpc.aio.AioRpcError) as dropped:
            async for _ in stream:
                pass
    assert refused_in(dropped.value).reason == "TOO_SLOW"


async def test_a_dealer_whose_commits_stand_still_refuses_a_flood_in_bounded_memory(cluster, load):
    dealer = await cluster.holder(_LOG)
    pid = cluster.processes[dealer].pid
    before_mib = resident_mib(pid)
    async with bad_clients.stream_to(cluster, dealer) as stream:
        with cluster.proxy.holding():
            reasons = await bad_clients.flood(stream, refusals=60_000)
            assert resident_mib(pid) < before_mib + 100
    assert reasons["OVERLOADED"]
    await cluster.settled()
    await load.plays_on()


@pytest.mark.parametrize("faults", ["brief", pytest.param("long", marks=pytest.mark.long)])
async def test_after_all_that_nothing_is_lost_or_applied_twice(cluster, load, faults):
    verdict = await check_invariants(cluster, load)
    assert verdict["clean"] and verdict["hands"] and not verdict["blind_hands"]
    for met in ("moves by a draw", "failovers in mid-event", "payouts", "played to the end"):
        assert verdict["tournaments"][met], met


async def test_the_checker_notices_a_lost_command_and_a_repeated_one(cluster, load):
    await load.leave()
    entries = await journal_of(cluster)
    action = next(entry for entry in entries if entry.request in load.acknowledged.actions)
    buy_in = next(entry for entry in entries if entry.request.startswith("wallet/t"))
    deposit = next(entry for entry in entries if entry.kind == "cash_deposited")
    for entry in (action, buy_in, deposit):
        with pytest.raises(AssertionError, match="lost"):
            check_history([other for other in entries if other is not entry], load.acknowledged)
        with pytest.raises(AssertionError, match="twice"):
            check_history([*entries, entry], load.acknowledged)
    prize = next(entry for entry in entries if entry.kind == "prize_paid")
    with pytest.raises(AssertionError, match="lost"):
        check_tournaments([other for other in entries if other is not prize], load.acknowledged)
    with pytest.raises(AssertionError, match="twice"):
        check_tournaments([*entries, prize], load.acknowledged)
