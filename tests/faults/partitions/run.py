"""The run itself, inside the sandbox. Its arguments are a folder, a seed and the scenarios."""

import asyncio
import os
import signal
import sys
import time
from pathlib import Path
from random import Random

import uvloop

from tests.faults.invariants import check_invariants
from tests.faults.load import TABLE_IDS, load_on
from tests.faults.partitions.hosts import hosted_cluster
from tests.faults.partitions.scenarios import Scenarios

_THINK_S, _SAMPLE_S = 0.25, 0.1


async def run(folder, seed, names):
    async with hosted_cluster(folder) as cluster, load_on(cluster, seed, _THINK_S) as load:
        scenarios = Scenarios(cluster, load, Random(seed))
        print(f"{'':38}{'took':>8}{'longest wait at a table':>25}{'at the cage':>13}")
        for name in names:
            print(f"{name:38}", end="", flush=True)
            waits, began = {}, time.monotonic()
            measuring = asyncio.create_task(measure_waits(load.acknowledged, waits))
            await getattr(scenarios, name)()
            await cluster.settled()
            await load.plays_on()
            measuring.cancel()
            took_s, cage_s = time.monotonic() - began, waits.pop("cage")
            print(f"{took_s:6.0f} s{max(waits.values()):23.1f} s{cage_s:11.1f} s", flush=True)
        verdict = await check_invariants(cluster, load)
    acknowledged = load.acknowledged
    print(
        f"\n{acknowledged.commands:,} commands answered, {verdict['hands']:,} hands,"
        f" {acknowledged.hands_taken_over:,} takeovers in mid-hand, {verdict['events']:,} events"
    )
    print("Nothing lost or applied twice. The books balance, the audit is clean, NATS has it all.")


async def measure_waits(acknowledged, longest_s):
    """Notes the longest time that each table showed no event, and that the cage had no answer."""
    seen = {}
    while True:
        now = time.monotonic()
        counts = {table_id: len(acknowledged.events[table_id]) for table_id in TABLE_IDS}
        for place, count in (counts | {"cage": len(acknowledged.cash)}).items():
            since = seen.setdefault((place, count), now)
            longest_s[place] = max(longest_s.get(place, 0), now - since)
        await asyncio.sleep(_SAMPLE_S)


if __name__ == "__main__":
    # The end of this process ends all the others, so there is nothing to stop first.
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    uvloop.run(run(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
