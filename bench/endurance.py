"""What a floor uses over time: CPU when nobody plays, and memory when many do."""

import time

from bench.results import Results, Sheet
from bench.rounds import RunLength
from bench.temp_floor import ACTIONS, new_floor
from bench.usage import cpu_seconds, growth, private_megabytes
from croupier.client.stakes import Game

_THINK = "--think=0.1"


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
    tables, samples, every_s = length.size((50, 10, 120), (1, 2, 1))
    with (
        new_floor() as temp_floor,
        temp_floor.bots(Game.HOLDEM, tables, _THINK) as holdem,
        temp_floor.bots(Game.GRAND_PRIX, tables, _THINK) as grand_prix,
    ):
        pids = temp_floor.pids | {"Hold'em bots": holdem, "Grand Prix bots": grand_prix}
        rows: list[list[str | float]] = [[0, "", *private_megabytes(pids).values()]]
        began, positions = time.monotonic(), temp_floor.positions()
        for sample in range(1, samples + 1):
            time.sleep(max(0, began + sample * every_s - time.monotonic()))
            earlier, positions = positions, temp_floor.positions()
            rate = temp_floor.count(ACTIONS, earlier, positions) / every_s
            rows.append([sample * every_s, rate, *private_megabytes(pids).values()])
        temp_floor.wait_until_idle()
    title = f"Private memory in MB, with {tables} tables of each game and `{_THINK}`"
    yield Sheet(title, ["seconds", "actions a second", *pids], rows)
