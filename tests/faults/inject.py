"""The faults. Each does harm, mends what an operator would, and waits for the site to settle."""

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


async def kill(site, *names):
    await asyncio.gather(*map(site.end, names))
    await restart(site, *names)


async def restart(site, *names):
    site.start(*(name for name in names if name not in SERVERS))
    await asyncio.gather(*(site.start_server(name) for name in names if name in SERVERS))
    await site.settled()


@asynccontextmanager
async def frozen(site, *names):
    """They wake when the block ends, and not before they have lost their leases."""

    async def their_leases_are_lost():
        writers = await site.writers()
        return writers and writers.keys().isdisjoint(names)

    for name in names:
        site.send_signal(name, signal.SIGSTOP)
    try:
        yield
        await eventually(their_leases_are_lost, PATIENCE_S)
    finally:
        for name in names:
            site.send_signal(name, signal.SIGCONT)
    await site.settled()


async def lose_reply(site, service, *, silently=False):
    await asyncio.wait_for(site.tap.lose_reply(service, silently=silently), PATIENCE_S)
    await site.settled()


@asynccontextmanager
async def nats_down(site, *, wipe=False):
    await site.end("nats")
    yield
    if wipe:
        shutil.rmtree(site.floor.nats.folder / "jetstream")
    await restart(site, "nats")


async def refuse_writes(site, how):
    """For long enough that the services begin afresh, and are refused again."""
    begin, end = REFUSALS[how]
    log = site.crew.log_of(site.parts["postgres"])
    complaint = "in a read-only transaction" if how == "read-only" else "No space left"
    enough = log.read_text().count(complaint) + 12
    for statement in begin:
        await site.run(statement)
    await eventually(lambda: site.check_alive() or log.read_text().count(complaint) > enough)
    for statement in end:
        await site.run(statement)
    await site.settled()
