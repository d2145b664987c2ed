"""How long everything else takes, on a floor of a usual size and on one of ten times that."""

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
from croupier.client.bots.own_tables import table_id_of
from croupier.client.cage import Cage
from croupier.client.stakes import Game
from croupier.v1.access_pb2 import ROLE_CASHIER
from croupier_ops.local.data_folder import DataFolder

_TABLE = table_id_of(Game.HOLDEM, 1)
_PLAYER = f"demo-bot-1-{_TABLE}"
_HOUSE_TABLE = "holdem-1-2"
_WITH_NO_FLOOR = ("--help", "rank As Ks Qs Js Ts", "odds")
_ON_A_FLOOR = (
    "status",
    "pit tables",
    f"cage balance {_PLAYER}",
    f"cage statement {_PLAYER}",
    f"cage statement {_PLAYER} --lines 1000",
    "audit status",
    "audit hands",
    f"audit hands --player {_PLAYER}",
    f"audit hands --table {_TABLE}",
    f"audit hand {_TABLE} 1",
    f"audit table {_TABLE}",
    f"audit balance {_PLAYER}",
    "report day",
    "report day --format csv",
    "audit verify",
    "audit export --format journal --out FILE",
    "audit export --format jsonl --out FILE",
    "audit export --format phh --reason timing --out FILE",
)
_PAGES = (
    "sign-in",
    "floor",
    f"floor/tables/{_HOUSE_TABLE}",
    "floor/approvals",
    "cage",
    f"cage/players/{_PLAYER}",
    "audit",
    f"audit/hands/{_TABLE}/1",
    "audit/report",
    "terminal",
    f"terminal/tables/{_HOUSE_TABLE}",
    f"terminal/tables/{_HOUSE_TABLE}/rules",
    "terminal/hands",
)


def timings(length: RunLength) -> Results:
    commands = [*_WITH_NO_FLOOR, *(f"{name} --help" for name in _command_names(length))]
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
    tables, hands, deposits, demo_hands = length.size((10, 1_000, 1_000, 25), (1, 5, 10, 1))
    demo = partial(croupier, "demo", f"--hands={demo_hands * times}")
    yield "`demo`", 1_000 * seconds_for(demo)
    with TemporaryDirectory(prefix="croupier-bench-") as name:
        folder, began = Path(name, "floor"), perf_counter()
        with up(folder) as temp_floor:
            yield "`up` until ready, on a new floor", 1_000 * (perf_counter() - began)
            for game in Game:
                temp_floor.play_hands(game, tables * times, hands * times)
            on_loop(_fill_statement(temp_floor.floor, deposits, times))
            temp_floor.wait_until_idle()
            yield "(hands in the journal)", temp_floor.count(HANDS, {}, temp_floor.positions())
            yield from _commands(length, temp_floor.floor, Path(name, "export"))
            yield from _pages(length, temp_floor.floor)
        began = perf_counter()
        with up(folder):
            yield "`up` until ready, again", 1_000 * (perf_counter() - began)


def _commands(length: RunLength, floor: DataFolder, file: Path) -> Iterator[tuple[str, float]]:
    for command in _ON_A_FLOOR:
        words = [file if word == "FILE" else word for word in command.split()]
        yield f"`{command}`", _median_ms(length, partial(croupier, *words, "--data", floor.path))


def _pages(length: RunLength, floor: DataFolder) -> Iterator[tuple[str, float]]:
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    browser.open(floor.console_link).close()

    def fetch(url: str) -> None:
        with browser.open(url) as response:
            response.read()
            if response.url != url:
                raise InvalidRun(f"{url} led to {response.url}")

    for page in _PAGES:
        yield f"console `/{page}`", _median_ms(length, partial(fetch, floor.console_url + page))


async def _fill_statement(floor: DataFolder, deposits: int, times: int) -> None:
    async with floor.connect("wallet", floor.token(ROLE_CASHIER)) as connection:
        for _ in range(times):
            await deposit_cents(Cage(connection), repeat(_PLAYER, deposits))


def _command_names(length: RunLength) -> list[str]:
    listing = croupier("--help").partition("Commands")[2]
    names = re.findall(r"(?m)^\W{1,2}([a-z]+)  ", listing)
    return length.size(names, names[:1])


def _median_ms(length: RunLength, work: Callable[[], object]) -> float:
    return 1_000 * median(seconds_for(work) for _ in range(length.repeats))
