"""What vouchers cost: signing each commit, and proving what is read."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

from bench.results import Results, Sheet
from bench.rounds import RunLength, on_loop
from bench.temp_floor import HANDS, TempFloor, new_floor
from croupier.client.stakes import Game
from croupier.journal import START, TABLE_LOGS, Journal
from croupier.journal.vouchers import vouch_together
from croupier_wallet.books.settlement_merge import SKIPPED_KINDS

_COUNTS = "SELECT count(*) FROM croupier.journal WHERE log LIKE 'tables-%%'"
_COMMITS = """
    SELECT count(DISTINCT substr(voucher, 1, 68)) FROM croupier.journal
    WHERE log LIKE 'tables-%%' AND voucher <> ''
"""
_SIGNATURES = 2_000


def vouchers(length: RunLength) -> Results:
    with new_floor() as temp_floor:
        first = temp_floor.positions()
        temp_floor.play_hands(Game.HOLDEM, *length.size((50, 3_000), (1, 5)))
        hands = temp_floor.count(HANDS, first, temp_floor.positions())
        rounds = [on_loop(_costs(temp_floor, hands)) for _ in range(length.repeats)]
    yield Sheet.of_rounds("Vouchers, in µs of this process's CPU", rounds)


async def _costs(temp_floor: TempFloor, hands: float) -> dict[str, float]:
    floor, entries = temp_floor.floor, temp_floor.figure(_COUNTS)
    commits, heads = temp_floor.figure(_COMMITS), dict.fromkeys(TABLE_LOGS, START)

    async def sign() -> None:
        for _ in range(_SIGNATURES):
            vouch_together(floor.keys, heads)

    costs: dict[str, float] = {}
    costs["signing a commit of eight logs"] = each = await _cpu_us(sign) / _SIGNATURES
    costs["signing, at most, for each hand"] = each * commits / hands
    for name, keys in ("proved", floor.keys), ("unproved", None):
        async with Journal.connect(floor.postgres.dsn("wallet"), keys=keys) as journal:
            for work, read in ("tailing the logs", _tail), ("reading every table", _read_tables):
                costs[f"{work}, {name}, for each entry"] = (
                    await _cpu_us(partial(read, journal)) / entries
                )
    return costs


async def _tail(journal: Journal) -> None:
    """As the wallet does."""
    cursors = dict.fromkeys(TABLE_LOGS, START)
    while cursors:
        pages = await journal.tail(cursors, SKIPPED_KINDS, 200)
        cursors = {log: page.cursor for log, page in pages.items() if not page.caught_up}


async def _read_tables(journal: Journal) -> None:
    """As a dealer does that has no snapshots."""
    for log in TABLE_LOGS:
        with journal.remembering_proofs():
            for table_id in await journal.streams(log):
                version = 0
                while page := await journal.stream(table_id, version):
                    version = page[-1].version


async def _cpu_us(work: Callable[[], Awaitable[None]]) -> float:
    began = time.process_time()
    await work()
    return (time.process_time() - began) * 1e6
