import asyncio
import json
import os
import shutil
import time
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import pytest
from prometheus_client import REGISTRY

from croupier.bus import NatsBus, watch
from croupier.bus.connection import connect
from croupier.durations import DAY_MS
from croupier.journal import REFUSAL, TABLE_LOGS, Journal
from croupier.runtime.wall_clock import now_ms
from croupier_dealer.publishing import relay as relay_module
from croupier_dealer.publishing.relay import Relay
from tests.bus.servers import Node, cluster, opens, stored, stream_info
from tests.support.waiting import eventually


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("croupier.bus.connection.RETRY_SECONDS", 0.05)
    monkeypatch.setattr(relay_module, "IDLE_CHECK_SECONDS", 0.05)
    monkeypatch.setattr(relay_module, "MARK_SECONDS", 0.05)
    monkeypatch.setattr(relay_module, "FLUSH_SECONDS", 30)
    monkeypatch.setattr(relay_module, "BATCH_ENTRIES", 20)


class Tables:
    """Commits events as dealers do, and knows what the stream must come to hold."""

    def __init__(self, journal, writer, chains):
        self.journal, self._writer = journal, writer
        self.chains = {chain.log: chain for chain in chains}
        self.expected = {log: [] for log in TABLE_LOGS}
        self.running = {}

    def relay(self, url, logs=TABLE_LOGS, *, run=True, ahead_ms=0, **options):
        relay = Relay(self.journal, NatsBus(url, **options), lambda: now_ms() + ahead_ms)
        for log in logs:
            relay.follow(log, self.chains[log].position)
        if run:
            self.running[relay] = asyncio.create_task(relay.run())
        return relay

    async def stop(self, relay):
        task = self.running.pop(relay)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    async def play(self, count=5, age_ms=0, size=0):
        entries = []
        for log, chain in self.chains.items():
            for _ in range(count):
                body, table = f"{log} bet {chain.position}".encode().ljust(size), f"table-of-{log}"
                entries.append(chain.add("bet", now_ms() - age_ms, body, b"secret", stream=table))
                self.expected[log].append(
                    (f"croupier.table.{table}.bet", f"{log}:{chain.position}", body)
                )
            entries.append(chain.add(REFUSAL, now_ms() - age_ms, b"not for the bus"))
        await self._writer.append(entries)
        for relay in self.running:
            relay.offer(entries)
        return entries

    async def events_in(self, url):
        found = {log: [] for log in TABLE_LOGS}
        for message in await stored(url):
            if not message[0].startswith("croupier.relay."):
                found[message[1].partition(":")[0]].append(message)
        return found

    async def all_reach(self, url):
        """Waits until the stream holds every event, in order, and nothing else."""
        started = time.monotonic()

        async def is_complete():
            # Reading the whole stream is dear, so the longer it waits, the less it asks.
            await asyncio.sleep(min((time.monotonic() - started) / 2, 1))
            found = await self.events_in(url)
            return {log: list(dict.fromkeys(found[log])) for log in found} == self.expected

        await eventually(is_complete)


@pytest.fixture
async def tables(database):
    async with AsyncExitStack() as stack:
        journal = await stack.enter_async_context(Journal.connect(database.dsn("dealer")))
        writer = await stack.enter_async_context(database.writer("dealer"))
        await writer.renew()
        tables = Tables(journal, writer, await writer.take(TABLE_LOGS, now_ms() - 30 * DAY_MS))
        yield tables
        for relay in list(tables.running):
            await tables.stop(relay)


async def test_table_events_are_published_unchanged_in_order_and_once(tables, nats):
    await tables.play()
    relay = tables.relay(nats.url("dealer"))
    for _ in range(10):
        await tables.play(2)
    await tables.all_reach(nats.url())

    assert await tables.events_in(nats.url()) == tables.expected
    await eventually(lambda: relay.lag == 0)


async def test_a_commit_larger_than_the_relays_memory_comes_from_the_journal(tables, nats):
    tables.relay(nats.url())
    await tables.play(relay_module.BATCH_ENTRIES * 6)
    await tables.all_reach(nats.url())


async def test_a_few_batches_of_one_log_are_published_from_memory(tables, nats, monkeypatch):
    relay = tables.relay(nats.url())
    await tables.play(1)
    await tables.all_reach(nats.url())
    await eventually(lambda: relay.lag == 0)
    pages, read = [], tables.journal.read

    async def counted_read(log, after, limit):
        pages.append(limit)
        return await read(log, after, limit)

    monkeypatch.setattr(tables.journal, "read", counted_read)
    await tables.play(relay_module.BATCH_ENTRIES * 3)
    await tables.all_reach(nats.url())

    # A new connection may read one entry, to check its marker.
    assert set(pages) <= {1}


async def test_events_wait_in_the_journal_while_nats_is_down(tables, nats):
    nats.kill()
    relay = tables.relay(nats.url())
    entries = await tables.play(30)
    assert relay.lag == len(entries)

    nats.start()
    await tables.all_reach(nats.url())


async def test_a_wiped_store_is_refilled_on_an_idle_floor(tables, nats):
    tables.relay(nats.url())
    await tables.play(30)
    await tables.all_reach(nats.url())
    nats.kill()
    nats.wipe()
    nats.start()
    await tables.all_reach(nats.url())


async def test_a_tail_that_was_acknowledged_and_then_lost_is_refilled(tables, tmp_path):
    with Node(tmp_path / "store") as node:
        relay = tables.relay(node.url)
        await tables.play()
        await tables.all_reach(node.url)
        await relay.flush()
        node.kill()
        shutil.copytree(node.store, tmp_path / "synced")
        node.start()
        await tables.play()
        await tables.all_reach(node.url)

        node.kill()
        shutil.rmtree(node.store)
        (tmp_path / "synced").rename(node.store)
        node.start()
        await tables.all_reach(node.url)


async def test_two_dealers_each_refill_their_own_logs_after_a_reset(tables, nats):
    tables.relay(nats.url(), TABLE_LOGS[:3])
    tables.relay(nats.url(), TABLE_LOGS[3:])
    for _ in range(3):
        await tables.play()
        await tables.all_reach(nats.url())
        await NatsBus(nats.url()).reset()
    await tables.all_reach(nats.url())


async def test_a_log_that_changes_hands_goes_on_where_it_was(tables, nats):
    first, second = tables.relay(nats.url()), tables.relay(nats.url(), logs=())
    await tables.play()
    await tables.all_reach(nats.url())
    first.drop("tables-2")
    await tables.play()
    second.follow("tables-2", tables.chains["tables-2"].position)
    await tables.all_reach(nats.url())


async def test_a_clean_stop_leaves_nothing_to_publish_or_repeat(tables, nats):
    relay = tables.relay(nats.url())
    await tables.stop(relay)
    relay.offer(await tables.play(30))
    await relay.flush()
    assert await tables.events_in(nats.url()) == tables.expected

    before = relay_module.PUBLISHED._value.get()
    await tables.relay(nats.url(), run=False).flush()
    assert relay_module.PUBLISHED._value.get() == before


async def test_a_flush_gives_up_when_nats_is_down(tables, nats):
    nats.kill()
    relay = tables.relay(nats.url())
    entries = await tables.play()
    await relay.flush()
    assert relay.lag == len(entries)


async def test_a_refill_leaves_out_what_is_past_the_retention(tables, nats):
    await tables.play(13, age_ms=3 * DAY_MS)
    for events in tables.expected.values():
        events.clear()
    await tables.play(6, age_ms=DAY_MS)
    tables.relay(nats.url(), retention_days=2)
    await tables.all_reach(nats.url())


async def test_a_marker_from_another_history_is_not_believed(tables, nats):
    await tables.play()
    async with NatsBus(nats.url()).open() as publisher:
        foreign = (4).to_bytes(8, "big") + bytes(32)
        await publisher.publish([("croupier.relay.tables-0", "foreign", foreign)], alone=False)
    tables.relay(nats.url())
    await tables.all_reach(nats.url())


async def test_the_relay_outlasts_postgres(tables, nats, database):
    await tables.play()
    with database.out_of_reach():
        relay = tables.relay(nats.url())
        await eventually(lambda: stream_info(nats.url()))
        await eventually(lambda: tables.journal.pool.get_stats().get("connections_errors"))
        assert not tables.running[relay].done()
    await tables.all_reach(nats.url())


def metric(name):
    return REGISTRY.get_sample_value(f"croupier_relay_{name}")


def halve(block):
    os.truncate(block, block.stat().st_size // 2)


def zero_a_page(block):
    with block.open("r+b") as file:
        file.seek(block.stat().st_size // 2)
        file.write(bytes(4096))


async def make_stream_of_small_blocks(url):
    """The server sizes a stream's files by the limit that it starts with."""
    config = NatsBus(url)._config
    await eventually(lambda: opens(url))
    await NatsBus(url).reset()
    async with connect(url) as client:
        await client.jsm().add_stream(config.evolve(max_bytes=100_000))
        await client.jsm().update_stream(config.evolve(max_bytes=-1))


DAMAGE = {
    "the first block is halved": lambda blocks: halve(blocks[0]),
    "the first block is gone": lambda blocks: blocks[0].unlink(),
    "a middle block is gone": lambda blocks: blocks[1].unlink(),
    "the last block is halved": lambda blocks: halve(blocks[-1]),
    "a page was never written": lambda blocks: zero_a_page(blocks[1]),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_two_dealers_put_back_whatever_a_crash_took(tables, tmp_path, damage):
    with Node(tmp_path / "store") as node:
        await make_stream_of_small_blocks(node.url)
        await tables.play(12, size=1_000)
        for logs in (TABLE_LOGS[:3], TABLE_LOGS[3:]):
            await tables.relay(node.url, logs).flush()
        await tables.all_reach(node.url)
        node.kill()
        blocks = sorted(node.store.rglob("msgs/*.blk"))
        assert len(blocks) >= 3
        DAMAGE[damage](blocks)
        node.start()
        await tables.all_reach(node.url)

        repaired = await stream_info(node.url)
        await tables.play()
        await tables.all_reach(node.url)
        assert (await stream_info(node.url)).created == repaired.created
        await eventually(lambda: not any(relay.lag for relay in tables.running))


async def test_a_stream_that_has_lost_its_folder_is_replaced(tables, tmp_path):
    with Node(tmp_path / "store") as node:
        await make_stream_of_small_blocks(node.url)
        async with connect(node.url) as client:
            if client.connected_server_version.minor > 9:
                pytest.skip("only NATS 2.9 is known to delete the folder of a stream in use")
        shutil.rmtree(next(node.store.rglob("msgs")).parent)
        await tables.play(12, size=1_000)
        tables.relay(node.url)
        await tables.all_reach(node.url)


@asynccontextmanager
async def listener(url):
    """Counts how often a live subscriber hears each event."""
    heard, listening = Counter(), asyncio.Event()
    task = asyncio.create_task(
        watch(url, lambda event: heard.update([event[2:4]]), on_connect=listening.set)
    )
    await listening.wait()
    yield heard
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


async def attempts_pass(url, count):
    """Waits until the dealers have looked for room that many more times."""
    async with connect(url) as client:
        calls = await client.subscribe("$JS.API.INFO")
        for _ in range(count):
            await calls.next_msg(timeout=60)


def store_of(limit, folder, size):
    account = {"jetstream": {"max_file": size}, "users": [{"user": "dealer", "password": "x"}]}
    settings = {
        "server": {"jetstream": {"max_file_store": size}},
        "account": {"accounts": {"FLOOR": account}, "no_auth_user": "dealer"},
    }
    (folder / "nats.conf").write_text(json.dumps(settings[limit], indent=2))
    return "--config", folder / "nats.conf"


@pytest.mark.parametrize("limit", ["server", "account"])
async def test_a_full_store_shows_and_is_sent_nothing_until_it_has_room(tables, tmp_path, limit):
    with Node(tmp_path / "store", *store_of(limit, tmp_path, 200_000)) as node:
        async with listener(node.url) as heard:
            await tables.play(40, size=1_000)
            relay = tables.relay(node.url)
            await eventually(lambda: len(heard) > 150)
            await attempts_pass(node.url, 10)
            before = heard.copy()
            await attempts_pass(node.url, 10)
            await tables.stop(relay)
            await relay.flush()
            relay = tables.relay(node.url)
            await attempts_pass(node.url, 10)
            assert heard == before
            assert max(heard.values()) <= 2
            assert (metric("connected"), metric("refused")) == (0, 1)
            assert metric("lag_entries") > 100

        node.kill()
        store_of(limit, tmp_path, 10_000_000)
        node.start()
        await tables.all_reach(node.url)
        await eventually(lambda: (metric("connected"), metric("refused"), relay.lag) == (1, 0, 0))


async def test_room_that_comes_a_little_at_a_time_goes_to_new_events(tables, nats, monkeypatch):
    monkeypatch.setattr("croupier.bus.stream.ID_WINDOW_SECONDS", 0.1)
    monkeypatch.setattr("croupier.bus.stream.INSPECT_SECONDS", 0)

    async def allow(more_bytes):
        info = await stream_info(nats.url())
        limited = info.config.evolve(max_bytes=info.state.bytes + more_bytes, discard="new")
        async with connect(nats.url()) as client:
            await client.jsm().update_stream(limited)

    relay = tables.relay(nats.url())
    await eventually(lambda: stream_info(nats.url()))
    await relay.flush()
    await allow(1)
    await tables.play(2, size=5_000)
    for _ in range(20):
        await attempts_pass(nats.url(), 4)
        await allow(40_000)
        if not relay.lag:
            break
    await tables.all_reach(nats.url())


@pytest.mark.parametrize("ahead_days", [365, -365])
async def test_a_dealer_whose_clock_is_wrong_leaves_out_no_event(tables, nats, ahead_days):
    await tables.play()
    await tables.play(age_ms=-ahead_days * DAY_MS)
    tables.relay(nats.url(), ahead_ms=ahead_days * DAY_MS)
    await tables.all_reach(nats.url())


async def test_a_refill_keeps_events_that_a_slow_clock_made_look_old(tables, nats):
    await tables.play(3, age_ms=9 * DAY_MS)
    for events in tables.expected.values():
        events.clear()
    await tables.play(2, age_ms=365 * DAY_MS)
    await tables.play(2)
    await tables.play(30, age_ms=365 * DAY_MS)
    await tables.play(2)
    tables.relay(nats.url())
    await tables.all_reach(nats.url())


@pytest.mark.long
async def test_a_cluster_that_loses_the_streams_leader_gets_every_event(tables, tmp_path):
    with cluster(tmp_path) as nodes:
        url = ",".join(node.url for node in nodes.values())
        tables.relay(url, TABLE_LOGS[:4], replicas=3)
        tables.relay(url, TABLE_LOGS[4:], replicas=3)
        await tables.play()
        await tables.all_reach(url)
        info = await eventually(lambda: stream_info(url))
        assert info.config.num_replicas == 3

        for round_ in range(20):
            await tables.play(2)
            if round_ == 10:
                nodes[info.cluster.leader].kill()
        await tables.all_reach(url)
