"""How long everything else takes, on a floor of a usual size and on one of ten times that."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from bench.deposits import deposit_cents
from bench.results import Results, Sheet
from bench.rounds import RunLength, on_loop, seconds_for
from bench.temp_floor import HANDS, TempFloor, croupier, up
from bench.timed import cage, coverage, pit, reading, staff, tournaments, upkeep
from bench.timed.dealing import dealing_times
from bench.timed.sdk_calls import sdk_times
from bench.timed.service_times import Readings, mean_times, methods_called, readings
from bench.timed.steps import Script, StepRunner, Times, steps_of
from croupier.client.bots.own_tables import settings_for
from croupier.client.cage import Cage
from croupier.client.identity import Identity
from croupier.client.pit import Pit
from croupier.client.stakes import Game
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR
from croupier_cli.connect.dealers import dealers_at
from croupier_cli.connect.target import Target
from croupier_ops.backup.backup_key import PASSPHRASE_VARIABLE

_PASSPHRASE = "that of a floor which is thrown away"
_STARTING, _BACKUP = "Starting", "Backup, restore and reopening"
_SDK = "Calls that only the SDK makes"

_READING = {"Commands that read": reading.COMMANDS, "Pages": reading.PAGES}
# Each step is timed once, in this order.
_WRITING = {
    "Staff and terminals": staff.STAFF + staff.TERMINALS,
    "The cage": cage.ACCOUNTS + cage.CASH,
    "The pit": pit.TABLES + pit.SEATS + pit.RULINGS + pit.HELD_WINS + pit.JACKPOTS,
    "Tournaments": tournaments.TOURNAMENTS,
    "Records": upkeep.RECORDS,
}
STEPS = steps_of(
    chain(
        reading.WITH_NO_FLOOR,
        *_READING.values(),
        *_WRITING.values(),
        upkeep.BACKUP + upkeep.STOPPED + upkeep.RESTORED,
    )
)

# By a sheet's title and a row's name.
Figures = defaultdict[str, dict[str, float]]


def timings(length: RunLength) -> Results:
    os.environ[PASSPHRASE_VARIABLE] = _PASSPHRASE
    script = (*reading.WITH_NO_FLOOR, *(f"{name} --help" for name in _command_names(length)))
    with _scratch() as scratch, StepRunner(scratch / "floor", scratch) as runner:
        starts = [[name, ms] for name, ms in _medians(length, runner, script)]
    yield Sheet("Commands that need no floor", ["command", "ms"], starts)
    sizes, calls = zip(
        *(_at_size(length, times) for times in length.size((1, 10), (1,))), strict=True
    )
    columns = ["", "usual size", "ten times it"][: 1 + len(sizes)]
    for title, usual in sizes[0].items():
        rows = [[name, *(size[title].get(name, "") for size in sizes)] for name in usual]
        yield Sheet(f"{title}, in ms", columns, rows)
    uncalled = sorted(set(coverage.every_method()) - methods_called(calls[0]))
    left_out = coverage.commands_left_out(STEPS) + coverage.routes_left_out(STEPS) + uncalled
    reasons = [[f"`{name}`", coverage.ELSEWHERE.get(name, "NO REASON")] for name in left_out]
    yield Sheet("Every command, route and method that no step reached", ["", "why"], reasons)


def _at_size(length: RunLength, times: int) -> tuple[Figures, Readings]:
    figures = Figures(dict)
    demo = partial(croupier, "demo", f"--hands={length.size(25, 1) * times}")
    figures[_STARTING]["`demo`"] = 1_000 * seconds_for(demo)

    @contextmanager
    def running(folder: Path, which: str) -> Iterator[TempFloor]:
        began = perf_counter()
        with up(folder) as temp_floor:
            figures[_STARTING][f"`up` until ready, {which}"] = 1_000 * (perf_counter() - began)
            yield temp_floor

    with _scratch() as scratch, StepRunner(scratch / "floor", scratch) as runner:
        folder, restored = scratch / "floor", scratch / "restored"
        with running(folder, "on a new floor") as temp_floor:
            floor = temp_floor.floor
            runner.values |= _fill(length, temp_floor, times)
            hands = temp_floor.count(HANDS, {}, temp_floor.positions())
            figures[_STARTING]["(hands in the journal)"] = hands
            before = readings(floor)
            for title, script in _READING.items():
                figures[title].update(_medians(length, runner, script))
            figures["Dealing"].update(dealing_times(Target(folder), length.size(2, 1)))
            figures[_SDK].update(on_loop(sdk_times(Target(folder), runner.values["EVENT"])))
            for title, script in _WRITING.items():
                figures[title].update(runner.times(script))
            calls = readings(floor) - before
            figures[_BACKUP].update(runner.times(upkeep.BACKUP))
        with running(folder, "again"):
            pass
        figures[_BACKUP].update(runner.times(upkeep.STOPPED))
        with (
            running(restored, "after a restore") as temp_floor,
            StepRunner(restored, scratch, **runner.values) as reopener,
        ):
            figures[_BACKUP].update(reopener.times(upkeep.RESTORED))
            calls += readings(temp_floor.floor)
    figures["gRPC methods: the service's mean"].update(mean_times(calls))
    return figures, calls


def _fill(length: RunLength, temp_floor: TempFloor, times: int) -> dict[str, str]:
    """Gives the floor its size. Returns the values that the steps name."""
    tables, hands, entrants, deposits = length.size((10, 1_000, 30, 1_000), (1, 5, 3, 10))
    floor = temp_floor.floor

    async def add_tenth(part: int) -> None:
        async with (
            floor.connect("wallet", floor.token(ROLE_ADMINISTRATOR)) as wallet,
            dealers_at(Target(floor.path), ROLE_ADMINISTRATOR) as dealers,
        ):
            await deposit_cents(Cage(wallet), repeat(reading.PLAYER, deposits))
            for number in range(2 * tables):
                table_id = f"open-{part}-{number}"
                await Pit(dealers).open_table(table_id, settings_for(Game.HOLDEM, 0))
                for seat in range(1, 7):
                    await Identity(wallet).add_terminal(f"{table_id}, seat {seat}")

    for game in Game:
        temp_floor.play_hands(game, tables * times, hands * times)
    event = temp_floor.play_tournament(entrants * times, "--think=0")["tournament"]
    for part in range(times):
        on_loop(add_tenth(part))
    temp_floor.wait_until_idle()
    return {
        "EVENT": event,
        "PLAYER": reading.PLAYER,
        "SEEDS": str(floor.seeds),
        "AUDITOR": floor.address("auditor"),
        "AUDITORS": floor.token(ROLE_AUDITOR),
    }


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="croupier-bench-") as name:
        yield Path(name)


def _command_names(length: RunLength) -> list[str]:
    listing = croupier("--help").partition("Commands")[2]
    names = re.findall(r"(?m)^\W{1,2}([a-z]+)  ", listing)
    return length.size(names, names[:1])


def _medians(length: RunLength, runner: StepRunner, script: Script) -> Times:
    for step in steps_of(script):
        yield f"`{step.line}`", median(runner.time_ms(step) for _ in range(length.repeats))
