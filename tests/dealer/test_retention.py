import random
from types import SimpleNamespace

import pytest

from croupier_dealer.publishing.retention import last_expired

KEPT = range(1_000_000, 2_000_001)
SLOW, OLD, YOUNG, FAST = 5, 500_000, 1_500_000, 9_000_000


class Log:
    def __init__(self, stretches):
        self.times = [start + step for start, count in stretches for step in range(count)]
        self.entries_read = 0

    async def read(self, log, after, limit):
        times = self.times[after : after + limit]
        self.entries_read += len(times)
        return [SimpleNamespace(position=n, time_ms=ms) for n, ms in enumerate(times, after + 1)]


@pytest.mark.parametrize("scale", [1, 7_000])
@pytest.mark.parametrize(
    ("times", "expired_stretches"),
    [
        ([], 0),
        ([YOUNG], 0),
        ([OLD], 1),
        ([OLD, YOUNG], 1),
        ([OLD, SLOW], 1),
        ([OLD, YOUNG, SLOW, SLOW, SLOW, YOUNG], 1),
        ([YOUNG, OLD, OLD, OLD], 0),
        ([OLD, FAST, YOUNG], 1),
        ([OLD, FAST, SLOW, OLD + 100_000, YOUNG], 4),
    ],
)
async def test_only_what_surely_expired_is_left_out(times, expired_stretches, scale):
    log = Log([(time, 3 * scale) for time in times])
    assert await last_expired(log, "log", len(log.times), KEPT) == expired_stretches * 3 * scale
    assert log.entries_read < 1_200


async def test_the_edge_of_the_retention_is_found_wherever_it_lies():
    choose = random.Random(1)
    for _ in range(100):
        old, young = (choose.randrange(choose.choice([3, 2_000, 40_000])) for _ in range(2))
        log = Log([(OLD, old), (YOUNG, young)])
        assert await last_expired(log, "log", old + young, KEPT) == old
