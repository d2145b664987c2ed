"""Fetching a small and a large export, and the commands that read one."""

import json
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.results import Results, Sheet
from bench.rounds import RunLength
from bench.temp_floor import TempFloor, croupier, new_floor
from croupier.client.stakes import Game
from croupier.v1.access_pb2 import ROLE_AUDITOR


def reading(length: RunLength) -> Results:
    columns = []
    with new_floor() as floor, TemporaryDirectory(prefix="croupier-bench-") as name:
        # Keeps the indexes out of the user's own cache.
        os.environ["XDG_CACHE_HOME"] = name
        for tables, hands in length.size([(5, 500), (50, 25_000)], [(1, 3), (1, 3)]):
            for game in Game:
                floor.play_hands(game, tables, hands)
            columns.append(_timed(floor, Path(name), length.repeats))
    rows: list[list[str | float]] = [[row, *(each[row] for each in columns)] for row in columns[0]]
    yield Sheet("Reading an export, in seconds", ["", "small", "large"], rows)


def _timed(floor: TempFloor, folder: Path, repeats: int) -> dict[str, float]:
    export, part = folder / "export.zip", folder / "part.zip"
    address, token = floor.floor.addresses("auditor"), floor.floor.token(ROLE_AUDITOR)
    fetch = "audit", "export", f"--auditor={address}", f"--token={token}"
    source = f"--data={export}", f"--keys={floor.floor.keys.folder / 'checkpoint.1.pub'}"
    seconds = {
        "fetching it": _seconds(*fetch, f"--out={export}"),
        "fetching what has followed": _seconds(*fetch, f"--out={part}", f"--since={export}"),
        "the first question, which audits it": _seconds("audit", "hands", *source),
    }
    verdict = json.loads(croupier("audit", "verify", "--json", *source))
    hand = json.loads(croupier("audit", "hands", "--json", *source))["hands"][-1]
    table, players = hand["table_id"], [f"--player={each}" for each in hand["player_ids"][:2]]
    for name, command in {
        "`audit hands` of two players": ("audit", "hands", *players),
        "`audit hands`, matching none": ("audit", "hands", "--player=p-nobody"),
        "`audit hand`": ("audit", "hand", table, str(hand["hand"])),
        "`audit table`": ("audit", "table", table, f"--at={hand['ended_ms']}"),
        "`report day`": ("report", "day"),
        "`report returns --all-time --total`": ("report", "returns", "--all-time", "--total"),
        "`report players --all-time --total`": ("report", "players", "--all-time", "--total"),
    }.items():
        seconds[name] = min(_seconds(*command, *source) for _ in range(repeats))
    sizes = {
        "hands": verdict["hands"],
        "events": verdict["events"],
        "the export, MB": export.stat().st_size / 1e6,
        "its index, MB": max(each.stat().st_size for each in folder.rglob("*.sqlite")) / 1e6,
    }
    return sizes | seconds


def _seconds(*arguments: str) -> float:
    began = time.perf_counter()
    croupier(*arguments)
    return time.perf_counter() - began
