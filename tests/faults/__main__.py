"""Kills a floor's processes at random under load, and checks that nothing is lost.

The seed settles the faults and their order. When each lands is up to the machine.
"""

import argparse
import asyncio
import shutil
import signal
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random, randrange
from tempfile import mkdtemp

import uvloop

from tests.faults import inject
from tests.faults.cluster import WRITERS, running_cluster
from tests.faults.invariants import check_invariants
from tests.faults.load import load_on

# Those that keep money are killed most.
_WEIGHTS = {
    "dealer": 6,
    "wallet": 5,
    "postgres": 4,
    "nats": 4,
    "auditor": 2,
    "evaluator": 2,
    "console": 1,
}
_OTHER_FAULTS_SHARE, _RECOVERED_SHARE = 0.08, 0.5


def main():
    parser = argparse.ArgumentParser("python -m tests.faults", description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=randrange(10**6))
    options = parser.parse_args()
    folder = Path(mkdtemp(prefix="croupier-faults-"))
    print(f"Seed {options.seed}. If the run fails, the floor and its logs stay in {folder}")
    try:
        uvloop.run(run(folder, options.kills, options.seed))
    except AssertionError as broken:
        sys.exit(f"FAILED: {broken}")
    shutil.rmtree(folder)


async def run(folder, wanted, seed):
    random, kills, others, began = Random(seed), Counter(), Counter(), time.monotonic()
    async with (
        running_cluster(folder) as cluster,
        load_on(cluster, seed, think_s=0.25, tournaments=True, shoe=True) as load,
    ):
        while kills.total() < wanted:
            if random.random() < _OTHER_FAULTS_SHARE:
                others[fault := await other_fault(cluster, random)] += 1
            else:
                kills[kind := random.choices(list(_WEIGHTS), list(_WEIGHTS.values()))[0]] += 1
                await kill_one(cluster, kind)
                fault = f"kill -9 {kind}"
            # Sometimes wait for play to go on. At other times the next fault lands mid-recovery.
            if random.random() < _RECOVERED_SHARE:
                await load.plays_on()
            print(f"{time.monotonic() - began:5.0f} s {kills.total():5} kills  {fault}", flush=True)
        await cluster.settled()
        verdict = await check_invariants(cluster, load)
    acknowledged = load.acknowledged
    print(f"\n{kills.total()} kills: {_listed(kills)}")
    print(f"{others.total()} other faults: {_listed(others)}")
    print(
        f"{acknowledged.commands:,} commands answered, {verdict['hands']:,} hands,"
        f" {acknowledged.hands_taken_over:,} takeovers in mid-hand, {verdict['events']:,} events"
    )
    print(f"Tournaments: {_listed(+verdict['tournaments'])}")
    print("Nothing lost or applied twice. The books balance, the audit is clean, NATS has it all.")


async def kill_one(cluster, kind):
    """Kills an active process, not a standby, and starts its successor without waiting for it."""
    if kind in inject.SERVERS:
        await cluster.end(kind)
        await cluster.start_server(kind)
    else:
        await cluster.end(name := await cluster.active_process(kind))
        cluster.start(name)


async def other_fault(cluster, random):
    await cluster.settled()
    kind = random.choice(WRITERS[:2])
    victim = await cluster.holder("ledger" if kind == "wallet" else "tables-0")
    match random.choice(["freeze", "lost reply", "lost reply", "wipe", "SIGTERM", "refusal"]):
        case "freeze":
            async with inject.frozen(cluster, victim):
                return f"frozen {kind}"
        case "lost reply":
            await inject.lose_reply(cluster, kind)
            return f"lost reply to a {kind}"
        case "wipe":
            async with inject.nats_down(cluster, wipe=True):
                return "NATS wiped"
        case "SIGTERM":
            assert await cluster.end(victim, signal.SIGTERM) == 0, f"{victim} did not stop cleanly"
            await asyncio.sleep(random.random())
            await inject.restart(cluster, victim)
            return f"SIGTERM to a {kind}"
        case _:
            await inject.refuse_writes(cluster, how := random.choice(list(inject.REFUSALS)))
            return f"{how} database"


def _listed(counts):
    return ", ".join(f"{name} {count}" for name, count in counts.most_common())


if __name__ == "__main__":
    main()
