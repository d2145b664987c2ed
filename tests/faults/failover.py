"""How long clients wait when the dealer, wallet or auditor that serves them fails.

python -m tests.faults.failover --tries 5
"""

import argparse
import asyncio
import signal
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import uvloop

from croupier.client.auditor import Auditor
from croupier.client.wallet import Wallet
from croupier.journal import AUDIT_LOG, LEDGER_LOG, TABLE_LOGS, table_log
from croupier.runtime.wall_clock import now_ms
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR
from tests.faults import inject
from tests.faults.cluster import running_cluster
from tests.faults.invariants import check_invariants
from tests.faults.load import TABLE_IDS, load_on

_LOGS = {"dealer": TABLE_LOGS[0], "wallet": LEDGER_LOG, "auditor": AUDIT_LOG}
_SIGNALS = (signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM)
_DEALER_LIMIT_S = 10


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tries", type=int, default=5)
    with TemporaryDirectory(prefix="croupier-failover-") as folder:
        slowest_s = uvloop.run(measure(Path(folder), parser.parse_args().tries))
    if slowest_s > _DEALER_LIMIT_S:
        sys.exit(f"FAILED: a dealer's tables stood still for over {_DEALER_LIMIT_S} s")


async def measure(folder, tries):
    """Gives the dealers' slowest failover."""
    slowest_s = 0
    async with (
        running_cluster(folder) as cluster,
        load_on(cluster, think_s=0.25) as load,
        cluster.connect("wallet", ROLE_ADMINISTRATOR) as wallet,
        cluster.connect("auditor", ROLE_AUDITOR) as auditor,
    ):
        calls = {"wallet": Wallet(wallet).books, "auditor": Auditor(auditor).status}
        for service, log in _LOGS.items():
            for number in _SIGNALS:
                waits = [
                    await fail(cluster, load, log, number, calls.get(service)) for _ in range(tries)
                ]
                figures = f"median {median(waits):4.1f} s, slowest {max(waits):4.1f} s"
                print(f"{service:8} {number.name:8} {figures}", flush=True)
                slowest_s = max([slowest_s, *waits]) if service == "dealer" else slowest_s
        await check_invariants(cluster, load)
    return slowest_s


async def fail(cluster, load, log, number, call):
    """The seconds until terminals see all the victim's tables go on, or else `call` is answered."""
    await load.plays_on()
    victim = await cluster.holder(log)
    logs = (await cluster.writers())[victim]
    table_ids = [table_id for table_id in TABLE_IDS if table_log(table_id) in logs]
    if call:
        await call()

    async def wait():
        if call:
            await call()
        else:
            await load.until(
                lambda: all(load.acknowledged.restarted_ms[t] >= began_ms for t in table_ids)
            )
        return time.monotonic() - began

    began, began_ms = time.monotonic(), now_ms()
    if number == signal.SIGSTOP:
        async with inject.frozen(cluster, victim):
            return await wait()
    # Until it has gone, a process that is told to stop may still answer.
    ending = asyncio.create_task(cluster.end(victim, number))
    if call:
        await ending
    seconds = await wait()
    await ending
    await inject.restart(cluster, victim)
    return seconds


if __name__ == "__main__":
    main()
