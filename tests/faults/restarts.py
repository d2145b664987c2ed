"""How long a floor takes to start, by the length of its history. Bots make the history.

python -m tests.faults.restarts --events 100000 5000000
"""

import argparse
import os
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psycopg

from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.services import CROUPIER
from tests.faults.usage import cpu_seconds, resident_mib
from tests.support.up import await_ready, up

_TABLES = {"holdem": 80, "grand-prix": 20}
_WRITERS = ("dealer", "wallet", "auditor")
_TRIES = 3

_EVENTS = """
    SELECT sum((SELECT max(position) FROM croupier.journal WHERE log = logs.log)) FROM croupier.logs
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--events", type=int, nargs="+", default=[100_000, 5_000_000])
    parser.add_argument("--data", type=Path, help="a demo floor to add to, which is then kept")
    options = parser.parse_args()
    with TemporaryDirectory(prefix="croupier-restarts-") as folder:
        floor = DataFolder.create(options.data or Path(folder), demo=True)
        for wanted in sorted(options.events):
            with up(floor.path):
                print(f"{play_until(floor, wanted):,} events")
                report("kill -9 of " + ", ".join(_WRITERS), [crash(floor) for _ in range(_TRIES)])
            report("croupier up", [start(floor) for _ in range(_TRIES)])


def play_until(floor, wanted):
    with psycopg.connect(floor.postgres.dsn(), autocommit=True) as journal:
        if (events := journal.execute(_EVENTS).fetchone()[0]) >= wanted:
            return events
        with ExitStack() as playing:
            for game, tables in _TABLES.items():
                options = f"--game={game}", f"--tables={tables}", f"--data={floor.path}"
                command = [*CROUPIER, "bots", "--think=0", *options]
                bots = playing.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
                playing.callback(bots.terminate)
            while journal.execute(_EVENTS).fetchone()[0] < wanted:
                assert bots.poll() is None, "the bots have stopped"
                time.sleep(0.5)
        return journal.execute(_EVENTS).fetchone()[0]


def crash(floor):
    killed = [floor.pids()[name] for name in _WRITERS]
    began = time.monotonic()
    for pid in killed:
        os.kill(pid, signal.SIGKILL)
    await_ready(floor.path, replacing=killed)
    return cost(floor, began)


def start(floor):
    began = time.monotonic()
    with up(floor.path):
        return cost(floor, began)


def cost(floor, began):
    pids = [floor.pids()[name] for name in _WRITERS]
    return time.monotonic() - began, sum(map(cpu_seconds, pids)), sum(map(resident_mib, pids))


def report(what, tries):
    seconds, cpu, mib = map(median, zip(*tries, strict=True))
    each = ", ".join(f"{seconds:.1f}" for seconds, _, _ in tries)
    used = f"the three used {cpu:.1f} s of CPU and hold {mib:.0f} MiB"
    print(f"  {what}: ready in {seconds:.1f} s ({each}); {used}", flush=True)


if __name__ == "__main__":
    main()
