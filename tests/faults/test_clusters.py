"""Faults that need a floor of their own."""

import asyncio
import shutil
import signal
from contextlib import ExitStack
from dataclasses import replace

import pytest
from psycopg.conninfo import make_conninfo

from croupier_ops.local.data_folder import DataFolder
from tests.bus.servers import cluster, stream_info
from tests.faults.cluster import bare_site
from tests.faults.invariants import reckon
from tests.faults.load import crowd_at
from tests.faults.target import FloorUnderTest
from tests.support.servers import free_port
from tests.support.up import up
from tests.support.waiting import eventually

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]


async def test_a_nats_cluster_that_loses_its_leader_ends_up_with_every_event(tmp_path):
    with cluster(tmp_path / "cluster") as nodes:
        async with bare_site(tmp_path / "floor") as site:
            site.nats_url = ",".join(node.url for node in nodes.values())
            await site.start_services(nats_url=site.nats_url, nats_replicas=3)

            async def leader_of_whole_stream():
                info = await stream_info(site.nats_url)
                whole = info and info.state.messages and info.cluster.replicas
                return whole and all(each.current for each in whole) and nodes[info.cluster.leader]

            async with crowd_at(site) as crowd:
                (first := await eventually(leader_of_whole_stream)).kill()
                await crowd.plays_on()
                first.start()
                (await eventually(leader_of_whole_stream)).kill()
                await reckon(site, crowd)


async def test_a_synchronous_standby_that_is_promoted_has_all_that_was_acknowledged(tmp_path):
    async with bare_site(tmp_path) as site:
        primary, standby = site.floor.postgres, await add_standby(site)
        await site.start_nats()
        await site.start_services(
            database={
                "host": "127.0.0.1,127.0.0.1",
                "port": f"{primary.port},{standby.port}",
                "target_session_attrs": "read-write",
            }
        )
        async with crowd_at(site) as crowd:
            await site.end("postgres")
            await site.turn_to(standby.dsn())
            assert await site.run("SELECT pg_promote()") == [(True,)]
            await site.settled()
            await reckon(site, crowd)


async def test_up_that_is_killed_under_load_starts_again_with_nothing_lost(tmp_path):
    premises = FloorUnderTest(DataFolder.create(tmp_path, demo=True))
    with ExitStack() as running:
        first = running.enter_context(up(tmp_path))
        async with crowd_at(premises) as crowd:
            first.kill()
            first.wait()
            await asyncio.to_thread(running.enter_context, up(tmp_path))
            await reckon(premises, crowd)


async def add_standby(site):
    primary = site.floor.postgres
    standby = replace(primary, folder=site.floor.path / "standby", port=free_port())
    assert await site.end("postgres", signal.SIGINT) == 0
    shutil.copytree(primary.folder, standby.folder)
    (standby.folder / "data/standby.signal").touch()
    source = make_conninfo(primary.dsn(), application_name="standby")
    (standby.folder / "data/postgresql.auto.conf").write_text(f"primary_conninfo = '{source}'\n")
    part = site.cleanup.enter_context(standby.part(site.crew))
    site.parts["standby"] = replace(part, name="standby")
    await site.start_server("postgres")
    await site.start_server("standby")
    await site.run("ALTER SYSTEM SET synchronous_standby_names = standby")
    await site.run("SELECT pg_reload_conf()")
    await eventually(
        lambda: site.run("SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'")
    )
    return standby
