"""A run's results as Markdown and as JSON, with the machine that gave them."""

import json
import os
import platform
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from importlib.metadata import version
from statistics import median

from bench.results import Comparison, Sheet
from bench.rounds import RunLength
from croupier_ops.local.programs import environment_of, find_program

_LIBRARIES = ("croupier", "grpcio", "protobuf", "psycopg", "uvloop", "numpy")
_PEERS = ("pokerkit", "pokerfast", "phevaluator", "pkrbot", "eventsourcing")


def describe_machine() -> Sheet:
    lines = subprocess.check_output(["lscpu"], text=True, env=os.environ | {"LC_ALL": "C"})
    cpu = dict(line.partition(":")[::2] for line in map(str.strip, lines.splitlines()))
    model = " ".join(cpu.get(key, "").strip() for key in ("Vendor ID", "Model name"))
    memory_bytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    facts = {
        "Processor": f"{model} ({platform.machine()}), {len(os.sched_getaffinity(0))} cores",
        "Memory": f"{memory_bytes / 2**30:.1f} GiB",
        "System": f"{platform.system()} {platform.release()}",
        "Load before the run": f"{os.getloadavg()[0]:.1f}",
        "Python": f"{platform.python_implementation()} {platform.python_version()}",
        "Servers": ", ".join(map(_version_of_program, ("postgres", "nats-server"))),
        "Libraries": ", ".join(f"{name} {version(name)}" for name in _LIBRARIES),
        "Peers": ", ".join(f"{name} {version(name)}" for name in _PEERS),
    }
    return Sheet("Hardware and versions", ["", ""], [[*fact] for fact in facts.items()])


def goals_sheet(comparisons: Iterable[Comparison]) -> Sheet:
    columns = ["work", "Croupier", "beside", "its figure", "ratio (spread)", "goal", "met"]
    return Sheet("Beside the peers", columns, [*map(_goal_row, comparisons)])


def as_markdown(sheet: Sheet) -> str:
    rows = [sheet.columns, *([*map(_cell, row)] for row in sheet.rows)]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
    return "\n".join([f"### {sheet.title}", "", *lines, ""])


def as_json(length: RunLength, comparisons: Sequence[Comparison], sheets: Sequence[Sheet]) -> str:
    judged = [
        asdict(each) | {"ratios": each.ratios, "ratio": each.ratio, "met": each.met}
        for each in comparisons
    ]
    everything = asdict(length) | {"comparisons": judged, "sheets": [*map(asdict, sheets)]}
    return json.dumps(everything, indent=2, ensure_ascii=False) + "\n"


def _goal_row(row: Comparison) -> list[str | float]:
    goal = f"{'within ' * row.is_latency}{row.goal:g}x" if row.goal else ""
    verdict = {None: "", True: "yes", False: "NO"}[row.met]
    return [
        row.work,
        median(row.ours),
        row.peer,
        median(row.theirs),
        f"{_cell(row.ratio)}x ({_cell(min(row.ratios))} to {_cell(max(row.ratios))})",
        goal,
        "; ".join([verdict, *row.shortfalls]),
    ]


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.{1 if abs(value) >= 10 else 2}f}"


def _version_of_program(name: str) -> str:
    program = find_program(name)
    output = subprocess.check_output([program, "--version"], text=True, env=environment_of(program))
    return output.strip()
