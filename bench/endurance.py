"""What a floor uses over time: CPU when nobody plays, and memory when many do."""

import time

from bench.results import Results, Sheet
from bench.rounds import RunLength
from bench.temp_floor import ACTIONS, new_floor
from bench.usage import cpu_seconds, growth, private_megabytes
from croupier.client.stakes import Game

_THINK = "--think=0.1"


def idle(effort: RunLength) -> Results:
    settling_s, seconds = effort.size((5, 30), (0, 1))
    with new_floor() as premises:
        premises.come_to_rest()
        time.sleep(settling_s)
        before = cpu_seconds(premises.pids)
        time.sleep(seconds)
        used = growth(before, cpu_seconds(premises.pids))
    rows: list[list[str | float]] = [[name, 100 * used[name] / seconds] for name in used]
    yield Sheet(f"An idle floor over {seconds} s", ["process", "CPU, % of a core"], rows)


def soak(effort: RunLength) -> Results:
    tables, samples, every_s = effort.size((50, 10, 120), (1, 2, 1))
    with (
        new_floor() as premises,
        premises.bots(Game.HOLDEM, tables, _THINK) as holdem,
        premises.bots(Game.GRAND_PRIX, tables, _THINK) as grand_prix,
    ):
        pids = premises.pids | {"Hold'em bots": holdem, "Grand Prix bots": grand_prix}
        rows: list[list[str | float]] = [[0, "", *private_megabytes(pids).values()]]
        began, marks = time.monotonic(), premises.marks()
        for sample in range(1, samples + 1):
            time.sleep(max(0, began + sample * every_s - time.monotonic()))
            earlier, marks = marks, premises.marks()
            rate = premises.count(ACTIONS, earlier, marks) / every_s
            rows.append([sample * every_s, rate, *private_megabytes(pids).values()])
        premises.come_to_rest()
    title = f"Private memory in MB, with {tables} tables of each game and `{_THINK}`"
    yield Sheet(title, ["seconds", "actions a second", *pids], rows)
