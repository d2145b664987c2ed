"""How long everything else takes, on a floor of a usual size and on one of ten times that."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from bench.cash import deposit_cents
from bench.results import Results, Sheet
from bench.rounds import InvalidRun, RunLength, on_loop, seconds_for
from bench.temp_floor import HANDS, croupier, up
from bench.timed_features import ON_A_FLOOR, PAGES, PLAYER, WITH_NO_FLOOR
from croupier.client.cage import Cage
from croupier.client.stakes import Game
from croupier.v1.access_pb2 import ROLE_CASHIER
from croupier_ops.backup.backup_key import PASSPHRASE_VARIABLE
from croupier_ops.local.data_folder import DataFolder

_PASSPHRASE = "that of a floor which is thrown away"


def timings(length: RunLength) -> Results:
    os.environ[PASSPHRASE_VARIABLE] = _PASSPHRASE
    commands = [*WITH_NO_FLOOR, *(f"{name} --help" for name in _command_names(length))]
    starts: list[list[str | float]] = [
        [f"`{command}`", _median_ms(length, partial(croupier, *command.split()))]
        for command in commands
    ]
    yield Sheet("Commands that need no floor", ["command", "ms"], starts)
    usual, *larger = [dict(_at_size(length, times)) for times in length.size((1, 10), (1,))]
    rows: list[list[str | float]] = [
        [name, usual[name], *(each[name] for each in larger)] for name in usual
    ]
    columns = ["", "usual size", *["ten times it"] * len(larger)]
    yield Sheet("On a floor, in ms", columns, rows)


def _at_size(length: RunLength, times: int) -> Iterator[tuple[str, float]]:
    sizes = length.size((10, 1_000, 30, 1_000, 25), (1, 5, 3, 10, 1))
    tables, hands, entrants, deposits, demo_hands = sizes
    demo = partial(croupier, "demo", f"--hands={demo_hands * times}")
    yield "`demo`", 1_000 * seconds_for(demo)
    with TemporaryDirectory(prefix="croupier-bench-") as name:
        folder, backup, began = Path(name, "floor"), Path(name, "backup"), perf_counter()
        with up(folder) as temp_floor:
            yield "`up` until ready, on a new floor", 1_000 * (perf_counter() - began)
            for game in Game:
                temp_floor.play_hands(game, tables * times, hands * times)
            event = temp_floor.play_tournament(entrants * times, "--think=0")["tournament"]
            on_loop(_fill_statement(temp_floor.floor, deposits, times))
            temp_floor.wait_until_idle()
            yield "(hands in the journal)", temp_floor.count(HANDS, {}, temp_floor.positions())
            for command in ON_A_FLOOR:
                run = partial(_run, command.replace("EVENT", event), folder)
                yield f"`{command}`", _median_ms(length, run)
            yield from _pages(length, temp_floor.floor, event)
            yield "`backup`", _once_ms("backup", backup, "--data", folder)
        began = perf_counter()
        with up(folder):
            yield "`up` until ready, again", 1_000 * (perf_counter() - began)
        yield "`restore`", _once_ms("restore", backup, "--data", Path(name, "restored"))
        yield "`archive`, of everything", _once_ms("archive", "--keep=0s", "--data", folder)


def _run(command: str, folder: Path) -> None:
    with TemporaryDirectory(prefix="croupier-bench-") as name:
        words = [Path(name, "out") if word == "FILE" else word for word in command.split()]
        croupier(*words, "--data", folder)


def _once_ms(*words: str | Path) -> float:
    return 1_000 * seconds_for(partial(croupier, *words))


def _pages(length: RunLength, floor: DataFolder, event: str) -> Iterator[tuple[str, float]]:
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    browser.open(floor.console_link).close()

    def fetch(url: str) -> None:
        with browser.open(url) as response:
            response.read()
            if response.url != url:
                raise InvalidRun(f"{url} led to {response.url}")

    for page in PAGES:
        url = floor.console_url + page.replace("EVENT", event)
        yield f"console `/{page}`", _median_ms(length, partial(fetch, url))


async def _fill_statement(floor: DataFolder, deposits: int, times: int) -> None:
    async with floor.connect("wallet", floor.token(ROLE_CASHIER)) as connection:
        for _ in range(times):
            await deposit_cents(Cage(connection), repeat(PLAYER, deposits))


def _command_names(length: RunLength) -> list[str]:
    listing = croupier("--help").partition("Commands")[2]
    names = re.findall(r"(?m)^\W{1,2}([a-z]+)  ", listing)
    return length.size(names, names[:1])


def _median_ms(length: RunLength, work: Callable[[], object]) -> float:
    return 1_000 * median(seconds_for(work) for _ in range(length.repeats))
