"""Cuts and delays the links between a floor's hosts under load, and checks that nothing is lost.

The seed settles the order of the scenarios, their lengths and their delays.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
from random import Random, randrange
from tempfile import mkdtemp

from tests.faults.partitions.sandbox import run_sandboxed, why_unavailable
from tests.faults.partitions.scenarios import NAMES

# The most time for a scenario, and for starting and checking the floor.
_SCENARIO_S, _AROUND_S = 180, 600


def main():
    parser = argparse.ArgumentParser("python -m tests.faults.partitions", description=__doc__)
    parser.add_argument("--seed", type=int, default=randrange(10**6))
    parser.add_argument("--rounds", type=int, default=1, help="how often to run each scenario")
    parser.add_argument(
        "--only", nargs="+", choices=NAMES, default=NAMES, metavar="NAME", help=", ".join(NAMES)
    )
    options = parser.parse_args()
    if lack := why_unavailable():
        sys.exit(f"Cannot run: {lack}")
    names = options.only * options.rounds
    Random(options.seed).shuffle(names)
    folder = mkdtemp(prefix="croupier-partitions-")
    print(f"Seed {options.seed}. If the run fails, its files and logs stay in {folder}", flush=True)
    run = [sys.executable, "-m", "tests.faults.partitions.run", folder, str(options.seed), *names]
    # gRPC would otherwise print a warning each time a process is started.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if run_sandboxed(run, _AROUND_S + _SCENARIO_S * len(names)):
            sys.exit("FAILED")
    except subprocess.TimeoutExpired:
        sys.exit("FAILED: the run did not end in time")
    except KeyboardInterrupt:
        shutil.rmtree(folder)
        sys.exit(130)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
