"""Bots play a large tournament to its end beside the cash floor, and start the largest."""

import json

from bench.results import Comparison, Results, Sheet
from bench.rounds import InvalidRun, RunLength, interleave
from bench.temp_floor import ACTIONS, HANDS, TempFloor, croupier, new_floor
from bench.usage import cpu_seconds, growth
from bench.whole_floor import RATE, play_round
from croupier.client.stakes import Game

_MOST_START_S = 10.0


def tournament(length: RunLength) -> Results:
    yield from _to_the_end(length)
    yield from start(length)


def start(length: RunLength) -> Results:
    players, wait_s = length.size((10_000, 3 * _MOST_START_S), (20, 3))
    took_s = []
    for _ in range(length.repeats):
        with new_floor() as temp_floor:
            run = temp_floor.play_tournament(players, "--think=1", f"--seconds={wait_s}")
        if run["seating_seconds"] is None:
            raise InvalidRun(f"The players did not all have their seats after {wait_s:g} s")
        took_s.append(run["seating_seconds"])
    work = f"Seconds from the last of {players:,} entries until every terminal has its seat"
    yield Comparison(work, "the limit", took_s, [_MOST_START_S] * len(took_s), 1, is_latency=True)


def _to_the_end(length: RunLength) -> Results:
    players, rounds = length.size(1_000, 20), []
    with new_floor() as temp_floor:

        def event(_: int) -> float:
            rounds.append(_play_event(temp_floor, players))
            return rounds[-1][RATE]

        ours, cash = interleave(
            length, event, lambda _: play_round(length, temp_floor, Game.HOLDEM)[RATE], warm=False
        )
        # It fails unless the audit is clean.
        verdict = json.loads(croupier("audit", "verify", "--json", "--data", temp_floor.floor.path))
    if verdict["blind_hands"]:
        raise InvalidRun("Some hands were not fully checked")
    work = f"Actions a second in a tournament of {players:,}, from its start to its payout"
    yield Comparison(work, "Hold'em on the cash floor", ours, cash, goal=0.5)
    yield Sheet.of_rounds(work, rounds)


def _play_event(temp_floor: TempFloor, players: int) -> dict[str, float]:
    first, cpu_before = temp_floor.positions(), cpu_seconds(temp_floor.pids)
    run = temp_floor.play_tournament(players, "--think=0")
    last, cpu_s = temp_floor.positions(), growth(cpu_before, cpu_seconds(temp_floor.pids))
    temp_floor.wait_until_idle()
    data = f"--data={temp_floor.floor.path}"
    results = json.loads(croupier("tournament", "results", run["tournament"], "--json", data))
    paid_cents = sum(place["prize_cents"] for place in results["places"])
    if (len(results["places"]), paid_cents) != (players, results["pool_cents"]):
        raise InvalidRun("The places or the prizes do not add up")
    actions = temp_floor.count(ACTIONS, first, last)
    cpu_s["bots"] = run["bots_cpu_seconds"]
    cpu_s["all"] = cpu_s.pop("all") + cpu_s["bots"]
    return {
        RATE: actions / run["seconds"],
        "seconds": run["seconds"],
        "actions": actions,
        "hands": temp_floor.count(HANDS, first, last),
        **{f"CPU per action, µs: {name}": each / actions * 1e6 for name, each in cpu_s.items()},
    }
