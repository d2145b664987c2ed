"""A long history. `pytest -s -m long` prints the times and the memory."""

import subprocess
import sys
import time

import pytest

from croupier.client.auditor import Auditor
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier_ops.local.services import CROUPIER
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM, OPENING_MS

pytestmark = [pytest.mark.long, pytest.mark.timeout(1_200)]

# A process's peak memory starts from its parent's, so the parent must be a small one.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def play_until(events, builder, tables, database):
    while sum(chain.position for chain in builder.chains.values()) < events:
        for table in tables:
            table.play(10)
            builder.settle()
        builder.sign()
        builder.store(database)


def peak_kilobytes_of_verify(services):
    options = {
        "postgres": services.database.dsn("auditor"),
        "keys": services.keys.folder,
        "checkpoints": services.folder / "checkpoints",
    }
    command = [
        *CROUPIER,
        "audit",
        "verify",
        *(f"--{name}={value}" for name, value in options.items()),
    ]
    started = time.monotonic()
    measured = subprocess.check_output([sys.executable, "-c", MEASURE, *command], text=True)
    cpu_s, kilobytes = map(float, measured.split()[-2:])
    print(f"verify: {time.monotonic() - started:.1f} s, {cpu_s:.1f} s of CPU, {kilobytes:.0f} kB")
    return kilobytes


async def test_a_million_events_verify_in_flat_memory_and_a_hand_is_found(builder, services):
    tables = [
        builder.open(HOLDEM if n % 4 else GRAND_PRIX, f"table-{n}", players=6) for n in range(24)
    ]
    play_until(200_000, builder, tables, services.database)
    at_a_fifth = peak_kilobytes_of_verify(services)
    play_until(1_000_000, builder, tables, services.database)
    assert peak_kilobytes_of_verify(services) < 1.1 * at_a_fifth

    await services.start("auditor")
    auditor = Auditor(services.connect("auditor", services.token(ROLE_AUDITOR)))
    assert (await auditor.caught_up()).finding_count == 0
    middle_ms = (builder.now_ms + OPENING_MS) // 2
    searches = [{"player_id": "table-5-2"}, {"table_id": "table-9"}, {"min_size_cents": 10_000}, {}]
    for search in searches:
        started = time.monotonic()
        [found, *_] = (await auditor.find_hands(until_ms=middle_ms, **search)).hands
        assert (await auditor.hand(found.table_id, found.hand)).summary.ended_ms == found.ended_ms
        print(f"found and shown by {search}: {time.monotonic() - started:.3f} s")
    started = time.monotonic()
    assert (await auditor.past_balance("table-5-2", middle_ms)).at_tables_cents > 0
    print(f"a past balance: {time.monotonic() - started:.3f} s")
    last = await auditor.past_balance("table-5-2", builder.now_ms)
    assert last.at_tables_cents == tables[5].table.sitting_of("table-5-2").stack_cents
