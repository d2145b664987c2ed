import time
from functools import partial
from types import SimpleNamespace

import psycopg
import pytest

from croupier_dealer import service
from croupier_dealer.dependencies import Dependencies
from tests.dealer.harness import DealerHarness


@pytest.fixture
async def harness(services):
    harness = DealerHarness(services)
    await harness.start("evaluator", "wallet", "dealer")
    # Tests poll the journal, and a connection for each look would cost more than the rest.
    with psycopg.connect(services.database.dsn(), autocommit=True) as connection:
        harness.read = lambda query, params: connection.execute(query, params).fetchall()
        yield harness


@pytest.fixture
def dealer_clock(monkeypatch):
    """Sets the dealer's wall clock, and no other. Name it before `harness`."""
    clock = SimpleNamespace(error_ms=0)
    deps = partial(Dependencies, now_ms=lambda: time.time_ns() // 1_000_000 + clock.error_ms)
    monkeypatch.setattr(service, "Dependencies", deps)
    return clock
