"""python -m tests.simulator --seeds 1..100"""

import argparse
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from croupier.garbage_collection import collect_seldom
from tests.simulator.world import Failure, simulate

_SEEDS_A_LINE = 25


def seed_range(text):
    first, _, last = text.partition("..")
    if seeds := range(int(first), int(last or first) + 1):
        return seeds
    raise ValueError(text)


def main():
    parser = argparse.ArgumentParser("python -m tests.simulator", description="Simulate faults.")
    parser.add_argument("--seeds", type=seed_range, default="1..20", help="N, or FIRST..LAST")
    parser.add_argument("--trace", action="store_true", help="print all that happens")
    options = parser.parse_args()
    collect_seldom()
    reports, seeds = [], options.seeds
    with ProcessPoolExecutor() as pool:
        # A trace is printed as it happens, so its seeds take turns in this process.
        each = map if options.trace else pool.map
        for done, report in enumerate(each(partial(_run, trace=options.trace), seeds), 1):
            reports += [report] if report else []
            if done % _SEEDS_A_LINE == 0:
                print(f"{done:,} of {len(seeds):,} seeds", file=sys.stderr)
    failures = len(seeds) - len(reports)
    _print_totals(reports, failures)
    return 1 if failures else 0


def _run(seed, trace):
    """Gives the report, or prints the failure."""
    try:
        return simulate(seed, print if trace else None)
    except Failure as failure:
        if trace:
            traceback.print_exception(failure.__cause__)
        print(failure, file=sys.stderr)
        return None


def _print_totals(reports, failures):
    faults = sum((report.faults for report in reports), Counter())
    entries = sum((report.entries for report in reports), Counter())
    tournaments = sum((report.tournaments for report in reports), Counter())
    totals = {
        "seeds passed": len(reports),
        "seeds failed": failures,
        "journal entries": entries.total(),
        "hands settled": entries["hand_settled"],
        "commands answered": sum(report.commands for report in reports),
        "faults": faults.total(),
    }
    totals |= {f"  {kind}": faults[kind] for kind in sorted(faults)}
    totals["tournaments"] = entries["tournament_closed"]
    totals |= {f"  {name}": tournaments[name] for name in sorted(tournaments)}
    for name, number in totals.items():
        print(f"{name:26}{number:10,}")
    if len(reports) == 1:
        print(f"fingerprint {reports[0].fingerprint:>24}")


if __name__ == "__main__":
    sys.exit(main())
