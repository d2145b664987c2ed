"""The faults. Each does harm, mends what an operator would, and waits for the cluster to settle."""

import asyncio
import shutil
import signal
from contextlib import asynccontextmanager

from tests.faults.cluster import PATIENCE_S
from tests.support.waiting import eventually

SERVERS = ("postgres", "nats")

# The statements that begin each way of refusing writes, and those that end it.
REFUSALS = {
    "read-only": (
        ["ALTER SYSTEM SET default_transaction_read_only = on", "SELECT pg_reload_conf()"],
        ["ALTER SYSTEM RESET default_transaction_read_only", "SELECT pg_reload_conf()"],
    ),
    "disk-full": (
        [
            """CREATE OR REPLACE FUNCTION public.disk_full() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN RAISE 'No space left on device' USING ERRCODE = 'disk_full'; END $$""",
            """CREATE TRIGGER disk_full BEFORE INSERT ON croupier.journal
            EXECUTE FUNCTION public.disk_full()""",
        ],
        ["DROP TRIGGER disk_full ON croupier.journal"],
    ),
}


async def kill(cluster, *names):
    await asyncio.gather(*map(cluster.end, names))
    await restart(cluster, *names)


async def restart(cluster, *names):
    cluster.start(*(name for name in names if name not in SERVERS))
    await asyncio.gather(*(cluster.start_server(name) for name in names if name in SERVERS))
    await cluster.settled()


@asynccontextmanager
async def frozen(cluster, *names):
    """Freezes processes until the block has ended and they have lost their leases."""

    async def their_leases_are_lost():
        writers = await cluster.writers()
        return writers and writers.keys().isdisjoint(names)

    for name in names:
        cluster.send_signal(name, signal.SIGSTOP)
    try:
        yield
        await eventually(their_leases_are_lost, PATIENCE_S)
    finally:
        for name in names:
            cluster.send_signal(name, signal.SIGCONT)
    await cluster.settled()


async def lose_reply(cluster, service, *, silently=False):
    await asyncio.wait_for(cluster.proxy.lose_reply(service, silently=silently), PATIENCE_S)
    await cluster.settled()


@asynccontextmanager
async def nats_down(cluster, *, wipe=False):
    await cluster.end("nats")
    yield
    if wipe:
        shutil.rmtree(cluster.floor.nats.folder / "jetstream")
    await restart(cluster, "nats")


async def refuse_writes(cluster, how):
    """Has Postgres refuse writes until the services have reloaded and been refused again."""
    begin, end = REFUSALS[how]
    log = cluster.group.log_of(cluster.specs["postgres"])
    complaint = "in a read-only transaction" if how == "read-only" else "No space left"
    enough = log.read_text().count(complaint) + 12
    for statement in begin:
        await cluster.run(statement)
    await eventually(lambda: cluster.check_alive() or log.read_text().count(complaint) > enough)
    for statement in end:
        await cluster.run(statement)
    await cluster.settled()
