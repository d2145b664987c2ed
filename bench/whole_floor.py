"""Bots play flat out on a whole floor, and their actions are counted in its journal."""

import time
from collections.abc import Callable

from bench.bare_server import EMPTY, bare_server, calling
from bench.hands import write_scripts
from bench.results import Comparison, Results, Sheet
from bench.rounds import InvalidRun, RunLength, Side, interleave, keep_calling, on_loop, seconds_for
from bench.rules import pokerkit_alone
from bench.temp_floor import ACTIONS, HANDS, TempFloor, new_floor
from bench.usage import cpu_seconds, growth
from croupier.client.stakes import Game

RATE = "actions a second"
_BEHIND = "settlement's lag at the end, seconds"
_MOST_BEHIND_S = 1.0
# The empty call is measured with this many at once, and its best rate counts.
_CALLS_AT_ONCE = (16, 64, 400)


def holdem(length: RunLength) -> Results:
    yield from _against_pokerkit(length, "Hold'em", Game.HOLDEM, goal=2)


def grand_prix(length: RunLength) -> Results:
    yield from _against_pokerkit(length, "Grand Prix", Game.GRAND_PRIX, goal=3)


def unary(length: RunLength) -> Results:
    seconds = length.size(1.0, 0.1)
    with new_floor() as temp_floor, bare_server(temp_floor.floor) as address:
        yield from _compare(
            length,
            "Hold'em actions a second on the whole floor, through unary calls",
            lambda: play_round(length, temp_floor, Game.HOLDEM, "--unary"),
            "an empty grpc.aio call",
            lambda _: on_loop(_empty_calls(address, seconds)),
            goal=0.6,
        )


def _against_pokerkit(length: RunLength, name: str, game: Game, goal: float) -> Results:
    pokerkit = pokerkit_alone(write_scripts(length.size(600, 10)))
    with new_floor() as temp_floor:
        yield from _compare(
            length,
            f"{name} actions a second on the whole floor, bots included",
            lambda: play_round(length, temp_floor, game),
            "PokerKit alone, in memory",
            pokerkit,
            goal,
        )


def _compare(
    length: RunLength,
    work: str,
    play: Callable[[], dict[str, float]],
    peer_name: str,
    peer: Side,
    goal: float,
) -> Results:
    rounds = []

    def croupier(_: int) -> float:
        rounds.append(play())
        return rounds[-1][RATE]

    # The bots warm up within each round.
    peer(0)
    ours, theirs = interleave(length, croupier, peer, warm=False)
    behind_s = max(figures[_BEHIND] for figures in rounds)
    shortfalls = [f"settlement fell {behind_s:.1f} s behind"] * (behind_s > _MOST_BEHIND_S)
    yield Comparison(work, peer_name, ours, theirs, goal, shortfalls=shortfalls)
    yield Sheet.of_rounds(work, rounds)


def play_round(
    length: RunLength, temp_floor: TempFloor, game: Game, *options: str
) -> dict[str, float]:
    tables, warm_s, seconds = length.size((400, 1.0, 5.0), (2, 0.5, 2.0))
    with temp_floor.bots(game, tables, "--think=0", *options) as bots:
        pids = temp_floor.pids | {"bots": bots}
        time.sleep(warm_s)
        began, first, cpu_before = time.perf_counter(), temp_floor.positions(), cpu_seconds(pids)
        time.sleep(seconds)
        # Asked before the last marks, so that the lag is never understated.
        settled = temp_floor.books().hands_settled
        last, cpu_after = temp_floor.positions(), cpu_seconds(pids)
        took_s = time.perf_counter() - began
    catching_up_s = seconds_for(temp_floor.wait_until_idle)
    actions, hands = temp_floor.count(ACTIONS, first, last), temp_floor.count(HANDS, first, last)
    if not hands:
        raise InvalidRun("The bots finished no hand")
    unsettled = temp_floor.count(HANDS, {}, last) - settled
    return {
        RATE: actions / took_s,
        "hands a second": hands / took_s,
        "journal entries a second": (sum(last.values()) - sum(first.values())) / took_s,
        "hands not yet settled at the end": unsettled,
        _BEHIND: unsettled / hands * took_s,
        "the auditor's catching up once the bots have left, seconds": catching_up_s,
        **{
            f"CPU per action, µs: {name}": cpu_s / actions * 1e6
            for name, cpu_s in growth(cpu_before, cpu_after).items()
        },
    }


async def _empty_calls(address: str, seconds: float) -> float:
    rates = []
    async with calling(address, EMPTY) as call:
        await call()
        for at_once in _CALLS_AT_ONCE:
            calls, took_s = await keep_calling([call] * at_once, seconds)
            rates.append(calls / took_s)
    return max(rates)
