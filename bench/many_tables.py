"""What many empty or closed tables cost in memory, at a start and in the wallet's saves."""

import asyncio
import os
import signal
import time
from collections.abc import Awaitable, Callable

import httpx

from bench.results import Results, Sheet
from bench.rounds import InvalidRun, RunLength, on_loop
from bench.temp_floor import TempFloor, new_floor
from bench.usage import cpu_seconds, private_megabytes
from croupier.client.dealers import Dealers
from croupier.client.pit import Pit
from croupier.seeds import load_tables, packaged_seeds
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING
from croupier_ops.local.services import is_serving

_SERVICES = ("wallet", "dealer", "console")
_AT_ONCE = 200
_LAST_SAVE_BYTES = """
    SELECT sum(length(record)) FROM croupier.wallet_books
    WHERE xmin = (SELECT xmin FROM croupier.wallet_books WHERE key = 'floor')
"""


def many_tables(length: RunLength) -> Results:
    count = length.size(20_000, 20)
    table_ids, settings = [f"t-{n}" for n in range(count)], load_tables(packaged_seeds())
    with new_floor() as temp_floor:
        stages = [_after_a_start(temp_floor)]
        _order(
            temp_floor, table_ids, lambda pit, each: pit.open_table(each, settings["holdem-1-2"])
        )
        stages.append(_after_a_start(temp_floor))
        _order(temp_floor, table_ids, lambda pit, each: pit.set_status(each, TABLE_STATUS_CLOSING))
        stages.append(_after_a_start(temp_floor))
    rows: list[list[str | float]] = [[name, *(each[name] for each in stages)] for name in stages[0]]
    yield Sheet("Many tables", ["", "a new floor", f"{count:,} empty", f"{count:,} closed"], rows)


def _order(
    temp_floor: TempFloor, table_ids: list[str], order: Callable[[Pit, str], Awaitable[object]]
) -> None:
    async def order_all() -> None:
        floor = temp_floor.floor
        async with Dealers(floor.address("dealer"), floor.token(ROLE_SUPERVISOR)) as dealers:
            for start in range(0, len(table_ids), _AT_ONCE):
                some = table_ids[start : start + _AT_ONCE]
                await asyncio.gather(*(order(Pit(dealers), each) for each in some))

    on_loop(order_all())
    temp_floor.books(catch_up=True)


def _after_a_start(temp_floor: TempFloor) -> dict[str, float]:
    """Restarts the services, since Python keeps the memory that it has once used."""
    pids = {name: _restart(temp_floor, name) for name in _SERVICES}
    figures = {f"the {name}'s CPU to start, s": s for name, s in cpu_seconds(pids).items()}
    del figures["the console's CPU to start, s"]
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as browser:
        browser.get(temp_floor.floor.console_link)
        browser.get(f"{temp_floor.floor.console_url}floor").raise_for_status()
    figures |= {f"the {name}'s memory, MB": mb for name, mb in private_megabytes(pids).items()}
    save_kb = temp_floor.figure(_LAST_SAVE_BYTES) / 1_000
    return figures | {"a save of the books in which no table changed, kB": save_kb}


def _restart(temp_floor: TempFloor, name: str) -> int:
    """Gives the new process's id. `croupier restart` would not work on an earlier release."""
    floor, give_up_at = temp_floor.floor, time.monotonic() + 300
    os.kill(old := floor.pids()[name], signal.SIGTERM)
    while floor.pids()[name] == old or not is_serving(floor.address(name)):
        if time.monotonic() > give_up_at:
            raise InvalidRun(f"The {name} did not come back")
        time.sleep(0.1)
    return floor.pids()[name]
