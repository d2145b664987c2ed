"""What a floor uses over time: CPU when nobody plays, and memory when many do."""

import asyncio
import sys
import time
from collections import Counter
from itertools import count
from subprocess import PIPE, STDOUT

from bench.browser_tables import BrowserTable, browser_tables
from bench.results import Results, Sheet
from bench.rounds import InvalidRun, RunLength, on_loop
from bench.temp_floor import ACTIONS, TempFloor, new_floor
from bench.usage import cpu_seconds, growth, private_megabytes
from croupier.client.stakes import Game
from croupier_console.tasks import first_of
from croupier_ops.local.services import CROUPIER

_BOT_TABLES, _THINK = 2, "--think=0.3"
_BROWSER_TABLES, _BROWSER_THINK_S, _TURNS_TO_A_NEWCOMER = 4, 1.0, 15
_STALLED_S = 120


def idle(length: RunLength) -> Results:
    settling_s, seconds = length.size((5, 30), (0, 1))
    with new_floor() as temp_floor:
        temp_floor.wait_until_idle()
        time.sleep(settling_s)
        before = cpu_seconds(temp_floor.pids)
        time.sleep(seconds)
        used = growth(before, cpu_seconds(temp_floor.pids))
    rows: list[list[str | float]] = [[name, 100 * used[name] / seconds] for name in used]
    yield Sheet(f"An idle floor over {seconds} s", ["process", "CPU, % of a core"], rows)


def soak(length: RunLength) -> Results:
    samples, every_s, entrants = length.size((22, 180, 18), (2, 12, 3))
    with (
        new_floor() as temp_floor,
        temp_floor.bots(Game.HOLDEM, _BOT_TABLES, _THINK) as holdem,
        temp_floor.bots(Game.GRAND_PRIX, _BOT_TABLES, _THINK) as grand_prix,
    ):
        pids = temp_floor.pids | {"Hold'em bots": holdem, "Grand Prix bots": grand_prix}
        rows = on_loop(_Soak(temp_floor, pids, entrants).run(samples, every_s))
        temp_floor.wait_until_idle()
    title = "Private memory in MB, with cash games, tournaments and browsers"
    yield Sheet(title, list(rows[0]), [list(row.values()) for row in rows])


class _Soak:
    def __init__(self, temp_floor: TempFloor, pids: dict[str, int], entrants: int) -> None:
        self._temp_floor, self._pids, self._entrants = temp_floor, pids, entrants
        self._done = Counter({"tournaments": 0, "browsers gone": 0})

    async def run(self, samples: int, every_s: int) -> list[dict[str, float]]:
        async with browser_tables(self._temp_floor.floor, _BROWSER_TABLES, spare_seats=3) as tables:
            sampling = asyncio.create_task(self._sample(samples, every_s))
            await first_of(sampling, self._hold_tournaments(), *map(self._play, tables))
        return sampling.result()

    async def _sample(self, samples: int, every_s: int) -> list[dict[str, float]]:
        temp_floor, rows = self._temp_floor, []
        began, first = time.monotonic(), temp_floor.positions()
        for sample in range(samples + 1):
            await asyncio.sleep(began + sample * every_s - time.monotonic())
            actions = temp_floor.count(ACTIONS, first, temp_floor.positions())
            so_far = {"minutes": sample * every_s / 60, "actions": actions, **self._done}
            rows.append(row := so_far | private_megabytes(self._pids))
            print(*(f"{name} {each:.1f}" for name, each in row.items()), sep=", ", file=sys.stderr)
        return rows

    async def _play(self, table: BrowserTable) -> None:
        for turn in count(1):
            await asyncio.sleep(_BROWSER_THINK_S)
            async with asyncio.timeout(_STALLED_S):
                if turn % _TURNS_TO_A_NEWCOMER:
                    await table.act()
                else:
                    await table.replace_player()
                    self._done["browsers gone"] += 1

    async def _hold_tournaments(self) -> None:
        options = "--game=tournament", f"--players={self._entrants}", "--think=0.05"
        command = *CROUPIER, "bots", f"--data={self._temp_floor.floor.path}", *options
        while True:
            bots = await asyncio.create_subprocess_exec(*command, stdout=PIPE, stderr=STDOUT)
            try:
                output, _ = await bots.communicate()
            except asyncio.CancelledError:
                bots.terminate()
                await bots.wait()
                raise
            if bots.returncode:
                raise InvalidRun(f"A tournament's bots failed:\n{output.decode()}")
            self._done["tournaments"] += 1
