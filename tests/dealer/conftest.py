import time
from contextlib import asynccontextmanager
from functools import partial
from itertools import count
from types import SimpleNamespace

import psycopg
import pytest
import pytest_asyncio

from croupier_dealer import service
from croupier_dealer.dependencies import Dependencies
from tests.dealer.harness import DealerHarness, SharedDealerHarness


@asynccontextmanager
async def _started(services):
    harness = DealerHarness(services)
    await harness.start("evaluator", "wallet", "dealer")
    # Tests poll the journal, and a connection for each look would cost more than the rest.
    with psycopg.connect(services.database.dsn(), autocommit=True) as connection:
        harness.read = lambda query, params: connection.execute(query, params).fetchall()
        yield harness


@pytest.fixture
async def harness(services):
    async with _started(services) as harness:
        yield harness


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _harnesses(shared_services):
    async with _started(shared_services) as first:
        yield (SharedDealerHarness(shared_services, first.hosts, first.read, n) for n in count())


@pytest_asyncio.fixture(loop_scope="module")
async def shared(_harnesses):
    """A harness for a test that keeps to its own table and players, and leaves all running."""
    return next(_harnesses)


@pytest.fixture
def dealer_clock(monkeypatch):
    """Sets the dealer's wall clock, and no other. Name it before `harness`."""
    clock = SimpleNamespace(error_ms=0)
    deps = partial(Dependencies, now_ms=lambda: time.time_ns() // 1_000_000 + clock.error_ms)
    monkeypatch.setattr(service, "Dependencies", deps)
    return clock
