from datetime import UTC, datetime

import pytest
from nats.js.api import RawStreamMsg

from croupier.bus import NatsBus
from croupier.bus.losses import loss_at_start
from croupier.bus.subjects import PROBE
from tests.bus.servers import stream_info
from tests.support.waiting import eventually

NOW_MS, HOUR_MS = 1_800_000_000_000, 3_600_000


def event(sequence, hours_ago):
    stored = datetime.fromtimestamp((NOW_MS - hours_ago * HOUR_MS) / 1000, UTC)
    return RawStreamMsg("croupier.table.t.bet", sequence, b"bet", time=stored)


def probe(sequence, hours_ago, previous_hours_ago):
    previous = (NOW_MS - previous_hours_ago * HOUR_MS).to_bytes(8, "big")
    return event(sequence, hours_ago).evolve(subject=PROBE, data=previous + bytes(100))


OLDEST = {
    "nothing has gone": (event(1, 3), ""),
    "the start has expired": (event(50, 23.99), ""),
    "the start expired while the floor was shut": (probe(50, 10, 25), ""),
    "the start went early": (event(50, 23), "before 50 are gone"),
    "it went early, up to a pause": (probe(50, 10, 20), "before 50 are gone"),
    "the server's clock has been put back": (probe(1, -5, 30), "clock was ahead"),
}


@pytest.mark.parametrize("case", OLDEST)
def test_the_oldest_message_tells_expiry_from_loss(case):
    oldest, expected = OLDEST[case]
    loss = loss_at_start(oldest, NOW_MS, retention_ms=24 * HOUR_MS)
    assert expected in loss if expected else not loss


async def test_a_stream_whose_start_expires_is_left_alone(nats, monkeypatch):
    monkeypatch.setattr("croupier.bus.stream.ID_WINDOW_SECONDS", 1)
    monkeypatch.setattr("croupier.bus.losses.MAX_PAUSE_MS", 2_500)
    bus = NatsBus(nats.url(), retention_days=3 / 86_400)

    async def inspected():
        async with bus.open():
            return await stream_info(nats.url())

    async def has_expired():
        info = await inspected()
        assert info.created == created
        return info.state.first_seq > 10

    created = (await inspected()).created
    await eventually(has_expired)
