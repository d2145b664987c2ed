"""Faults that need a floor of their own."""

import asyncio
import shutil
import signal
from contextlib import ExitStack
from dataclasses import replace

import pytest
from psycopg.conninfo import make_conninfo

from croupier_ops.local.data_folder import DataFolder
from tests.bus.servers import cluster as nats_cluster
from tests.bus.servers import stream_info
from tests.faults.cluster import bare_cluster
from tests.faults.invariants import check_invariants
from tests.faults.load import load_on
from tests.faults.target import FloorUnderTest
from tests.support.servers import free_port
from tests.support.up import up
from tests.support.waiting import eventually

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]


async def test_a_nats_cluster_that_loses_its_leader_ends_up_with_every_event(tmp_path):
    with nats_cluster(tmp_path / "cluster") as nodes:
        async with bare_cluster(tmp_path / "floor") as cluster:
            cluster.nats_url = ",".join(node.url for node in nodes.values())
            await cluster.start_services(nats_url=cluster.nats_url, nats_replicas=3)

            async def leader_of_whole_stream():
                info = await stream_info(cluster.nats_url)
                whole = info and info.state.messages and info.cluster.replicas
                return whole and all(each.current for each in whole) and nodes[info.cluster.leader]

            async with load_on(cluster) as load:
                (first := await eventually(leader_of_whole_stream)).kill()
                await load.plays_on()
                first.start()
                (await eventually(leader_of_whole_stream)).kill()
                await check_invariants(cluster, load)


async def test_a_synchronous_standby_that_is_promoted_has_all_that_was_acknowledged(tmp_path):
    async with bare_cluster(tmp_path) as cluster:
        primary, standby = cluster.floor.postgres, await add_standby(cluster)
        await cluster.start_nats()
        await cluster.start_services(
            database={
                "host": "127.0.0.1,127.0.0.1",
                "port": f"{primary.port},{standby.port}",
                "target_session_attrs": "read-write",
            }
        )
        async with load_on(cluster) as load:
            await cluster.end("postgres")
            await cluster.switch_database(standby.dsn())
            assert await cluster.run("SELECT pg_promote()") == [(True,)]
            await cluster.settled()
            await check_invariants(cluster, load)


async def test_up_that_is_killed_under_load_starts_again_with_nothing_lost(tmp_path):
    target = FloorUnderTest(floor := DataFolder.create(tmp_path, demo=True))
    # Every tournament must end, and nobody enters the opening floor's sit-and-go.
    shutil.rmtree(floor.seeds / "tournaments")
    with ExitStack() as running:
        first = running.enter_context(up(tmp_path))
        async with load_on(target) as load:
            first.kill()
            first.wait()
            await asyncio.to_thread(running.enter_context, up(tmp_path))
            await check_invariants(target, load)


async def add_standby(cluster):
    primary = cluster.floor.postgres
    standby = replace(primary, folder=cluster.floor.path / "standby", port=free_port())
    assert await cluster.end("postgres", signal.SIGINT) == 0
    shutil.copytree(primary.folder, standby.folder)
    (standby.folder / "data/standby.signal").touch()
    source = make_conninfo(primary.dsn(), application_name="standby")
    (standby.folder / "data/postgresql.auto.conf").write_text(f"primary_conninfo = '{source}'\n")
    spec = cluster.cleanup.enter_context(standby.process_spec(cluster.group))
    cluster.specs["standby"] = replace(spec, name="standby")
    await cluster.start_server("postgres")
    await cluster.start_server("standby")
    await cluster.run("ALTER SYSTEM SET synchronous_standby_names = standby")
    await cluster.run("SELECT pg_reload_conf()")
    await eventually(
        lambda: cluster.run("SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'")
    )
    return standby
