"""The archive: its bytes for each hand, and what ten times the history costs a floor."""

import json
import resource
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.results import Results, Sheet
from bench.rounds import RunLength
from bench.temp_floor import TempFloor, croupier, up
from croupier.client.stakes import Game

_SIZE = "SELECT pg_database_size(current_database())"


def ten_times_the_history(length: RunLength) -> Results:
    """Each day's play is archived at its end. The figures are taken with one more day played."""
    tables, hands = length.size((20, 2_000), (1, 5))
    columns: list[dict[str, float]] = []
    with TemporaryDirectory(prefix="croupier-bench-") as name:
        folder = Path(name)
        for days in length.size((1, 9), (1, 1)):
            with up(folder) as floor:
                for _ in range(days):
                    floor.play_hands(Game.HOLDEM, tables, hands)
                    croupier("archive", "--keep=0s", f"--data={folder}")
                floor.play_hands(Game.HOLDEM, tables, hands)
                figures = _while_running(floor)
            columns.append(figures | _start(folder))
    rows: list[list[str | float]] = [[row, *(each[row] for each in columns)] for row in columns[0]]
    yield Sheet("A floor with an archive", ["", "short history", "long history"], rows)


def _while_running(floor: TempFloor) -> dict[str, float]:
    data, size = f"--data={floor.floor.path}", floor.figure(_SIZE)
    routine = _cpu_seconds(lambda: croupier("audit", "verify", data))
    full = _cpu_seconds(lambda: croupier("audit", "verify", "--full", data))
    said: list[str] = []
    archiving = _cpu_seconds(lambda: said.append(croupier("archive", "--keep=0s", "--json", data)))
    last = json.loads(said[0])
    return {
        "hands played": floor.books().hands_settled,
        "of those, in the database": last["hands"],
        "the database, MB": size / 1e6,
        "the same once those are archived, MB": floor.figure(_SIZE) / 1e6,
        "the archive, bytes a hand": last["bytes"] / last["hands"],
        "archiving those, CPU seconds": archiving,
        "routine `audit verify`, CPU seconds": routine,
        "`audit verify --full`, CPU seconds": full,
    }


def _start(folder: Path) -> dict[str, float]:
    def start_and_stop() -> None:
        began = time.monotonic()
        with up(folder):
            figures["`up` until ready, seconds"] = time.monotonic() - began

    figures: dict[str, float] = {}
    figures["`up` and a stop, CPU seconds"] = _cpu_seconds(start_and_stop)
    return figures


def _cpu_seconds(run: Callable[[], object]) -> float:
    """Of the processes that end meanwhile, which is steadier than the clock on a busy machine."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
