"""One pass over the faults, on one floor and under one crowd. The last test judges them all."""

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
from tests.faults.cluster import running_site
from tests.faults.invariants import check_history, journal_of, reckon
from tests.faults.load import TABLE_IDS, crowd_at
from tests.faults.usage import resident_mib

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.timeout(600)]

_TABLE_ID = TABLE_IDS[0]
_LOG = table_log(_TABLE_ID)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(tmp_path_factory):
    async with running_site(tmp_path_factory.mktemp("site")) as site:
        yield site
    shutil.rmtree(site.floor.postgres.folder)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def crowd(site):
    async with crowd_at(site, think_s=0.05) as crowd:
        yield crowd


async def test_the_survivors_take_over_when_one_of_each_service_is_killed(site, crowd):
    victims = [await site.holder(log) for log in (_LOG, LEDGER_LOG, AUDIT_LOG)]
    victims += ["evaluator-1", *site.named("console")]
    for name in victims:
        await site.end(name)
    await site.settled()
    await crowd.plays_on()
    assert crowd.told.hands_taken_over
    await inject.restart(site, *victims)


async def test_a_dealer_and_a_wallet_that_wake_after_losing_their_leases_do_no_harm(site, crowd):
    dealer, wallet = await site.holder(_LOG), await site.holder(LEDGER_LOG)
    async with inject.frozen(site, dealer, wallet, "evaluator-2"):
        await crowd.plays_on()
    assert await site.holder(LEDGER_LOG) != wallet


async def test_a_dealer_that_is_stopped_hands_all_its_tables_over(site, crowd):
    dealer = await site.holder(_LOG)
    assert await site.end(dealer, signal.SIGTERM) == 0
    await site.settled()
    assert sorted((await site.writers())[await site.holder(_LOG)]) == list(TABLE_LOGS)
    await crowd.plays_on()
    await inject.restart(site, dealer)


async def test_play_goes_on_after_postgres_and_nats_are_killed(site, crowd):
    await inject.kill(site, "postgres", "nats")
    await crowd.plays_on()


async def test_play_goes_on_after_commits_whose_replies_are_lost(site, crowd):
    for service in ("dealer", "wallet", "auditor"):
        await inject.lose_reply(site, service)
    await crowd.plays_on()


@pytest.mark.long
@pytest.mark.parametrize("service", ["dealer", "wallet"])
async def test_a_commit_that_is_never_answered_is_given_up(site, crowd, service):
    await inject.lose_reply(site, service, silently=True)
    await crowd.plays_on()


async def test_play_goes_on_without_nats_and_its_store_may_be_wiped(site, crowd):
    async with inject.nats_down(site, wipe=True):
        await crowd.plays_on()


@pytest.mark.long
async def test_nats_may_be_down_for_longer_than_it_remembers_ids(site, crowd):
    async with inject.nats_down(site):
        await asyncio.sleep(ID_WINDOW_SECONDS)
        await crowd.plays_on()


@pytest.mark.parametrize("how", ["read-only", pytest.param("disk-full", marks=pytest.mark.long)])
async def test_play_goes_on_after_the_database_has_refused_writes(site, crowd, how):
    await inject.refuse_writes(site, how)
    await crowd.plays_on()


async def test_a_stalled_watcher_is_dropped_and_holds_nobody_up(site, crowd):
    dealer = await site.holder(_LOG)
    async with bad_clients.stream_to(site, dealer) as stream:
        crowd.start(bad_clients.ask_for_snapshots(stream, _TABLE_ID))
        await site.counted(dealer, "croupier_dealer_slow_terminals_total")
        await crowd.plays_on()
        with pytest.raises(grpc.aio.AioRpcError) as dropped:
            async for _ in stream:
                pass
    assert refused_in(dropped.value).reason == "TOO_SLOW"


async def test_a_dealer_whose_commits_stand_still_refuses_a_flood_in_bounded_memory(site, crowd):
    dealer = await site.holder(_LOG)
    pid = site.processes[dealer].pid
    before_mib = resident_mib(pid)
    async with bad_clients.stream_to(site, dealer) as stream:
        with site.tap.holding():
            reasons = await bad_clients.flood(stream, refusals=60_000)
            assert resident_mib(pid) < before_mib + 100
    assert reasons["OVERLOADED"]
    await site.settled()
    await crowd.plays_on()


@pytest.mark.parametrize("faults", ["brief", pytest.param("long", marks=pytest.mark.long)])
async def test_after_all_that_nothing_is_lost_or_applied_twice(site, crowd, faults):
    verdict = await reckon(site, crowd)
    assert verdict["clean"] and verdict["hands"] and not verdict["blind_hands"]


async def test_the_checker_notices_a_lost_command_and_a_repeated_one(site, crowd):
    await crowd.leave()
    entries = await journal_of(site)
    action = next(entry for entry in entries if entry.request in crowd.told.actions)
    buy_in = next(entry for entry in entries if entry.request.startswith("wallet/t"))
    deposit = next(entry for entry in entries if entry.kind == "cash_deposited")
    for entry in (action, buy_in, deposit):
        with pytest.raises(AssertionError, match="lost"):
            check_history([other for other in entries if other is not entry], crowd.told)
        with pytest.raises(AssertionError, match="twice"):
            check_history([*entries, entry], crowd.told)
