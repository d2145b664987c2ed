"""What a mirror costs under full load, and how much play is lost when the data folder is."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from bench.results import Results, Sheet
from bench.rounds import InvalidRun, RunLength
from bench.temp_floor import HANDS, TempFloor, croupier
from bench.usage import cpu_seconds, growth
from croupier.client.stakes import Game
from croupier.runtime.wall_clock import now_ms
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.mirror import mirror_state
from croupier_ops.local.services import CROUPIER
from croupier_ops.local.supervisor import database

LOST, OLDEST = "play lost, in s", "greatest age under load, in s"

_LAST_BET = "SELECT max(time_ms) FROM croupier.journal WHERE kind = 'bet'"
_NAMED_ENTRY = "SELECT time_ms FROM croupier.journal WHERE log = %s AND position = %s"


def disk_failure(length: RunLength) -> Results:
    rounds = [lose_the_disk(*length.size((50, 20.0), (1, 2.0))) for _ in range(length.repeats)]
    yield Sheet.of_rounds("A mirror under load, and a restore from it", rounds)


def lose_the_disk(tables: int, seconds: float) -> dict[str, float]:
    """Kills a floor in full play, deletes its folder, and restores it from the mirror alone."""
    with TemporaryDirectory(prefix="croupier-bench-") as folder:
        data, mirror, key = (Path(folder, name) for name in ("floor", "mirror", "key"))
        floor = DataFolder.create(data, demo=True)
        croupier("keys", "backup", "--data", data, "--out", key)
        figures, died_ms = _play_and_die(floor, mirror, tables, seconds)
        # Repeats, since Postgres's backends may write for a moment after their parent has died.
        while data.exists():
            shutil.rmtree(data, ignore_errors=True)
        started = time.monotonic()
        said = json.loads(croupier("restore", mirror, "--data", data, "--key", key, "--json"))
        restore_s = time.monotonic() - started
        croupier("audit", "verify", "--data", data)
        last_bet_ms = _check_positions(DataFolder(data), said["positions"], said["taken_ms"])
    return figures | {
        LOST: (died_ms - last_bet_ms) / 1000,
        "lost by the time that the restore names, in s": (died_ms - said["taken_ms"]) / 1000,
        "entries restored": sum(said["positions"].values()),
        "time to restore, in s": restore_s,
    }


def _play_and_die(
    floor: DataFolder, mirror: Path, tables: int, seconds: float
) -> tuple[dict[str, float], int]:
    command = [*CROUPIER, "up", f"--data={floor.path}", f"--mirror={mirror}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as up:
        try:
            if not any("The floor is ready" in line for line in up.stdout or ()):
                raise InvalidRun("The floor did not start")
            floor = DataFolder(floor.path)
            with psycopg.connect(floor.postgres.dsn(), autocommit=True) as connection:
                temp_floor = TempFloor(floor, up.pid, connection)
                with temp_floor.bots(Game.HOLDEM, tables, "--think=0"):
                    figures = _measure(temp_floor, mirror, seconds)
                    died_ms = now_ms()
                    # All at once, so that the copier has no chance of a last copy.
                    os.killpg(os.getpgid(temp_floor.pids["mirror"]), signal.SIGKILL)
                    up.kill()
        finally:
            up.terminate()
    return figures, died_ms


def _measure(temp_floor: TempFloor, mirror: Path, seconds: float) -> dict[str, float]:
    def size() -> int:
        return sum(file.stat().st_size for file in mirror.glob("*/changes-*"))

    first, cpu, bytes_before = temp_floor.positions(), cpu_seconds(temp_floor.pids), size()
    ages, started = [], time.monotonic()
    while time.monotonic() < started + seconds:
        ages.append((mirror_state(temp_floor.floor) or {}).get("age_seconds") or 0.0)
        time.sleep(0.05)
    last, used = temp_floor.positions(), growth(cpu, cpu_seconds(temp_floor.pids))
    entries = sum(last.values()) - sum(first.values())
    return {
        "entries a second": entries / (time.monotonic() - started),
        "copier's CPU for an entry, in µs": used["mirror"] / entries * 1e6,
        "its share of the floor's CPU, in %": used["mirror"] / used["all"] * 100,
        "bytes a hand": (size() - bytes_before) / max(temp_floor.count(HANDS, first, last), 1),
        OLDEST: max(ages),
    }


def _check_positions(floor: DataFolder, positions: dict[str, int], taken_ms: int) -> int:
    """Checks what the restore named against the journal. Gives the time of its last bet."""
    with database(floor) as dsn, psycopg.connect(dsn) as connection:
        for log, position in positions.items():
            found = connection.execute(_NAMED_ENTRY, (log, position)).fetchall()
            if position and not (found and found[0][0] <= taken_ms):
                raise InvalidRun(f"The restore named {log} {position}, which it did not hold then")
        return int(connection.execute(_LAST_BET).fetchall()[0][0])
