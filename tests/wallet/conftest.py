from contextlib import asynccontextmanager

import pytest
import pytest_asyncio
from argon2 import PasswordHasher

from croupier.journal import TABLE_LOGS
from croupier.runtime.wall_clock import now_ms
from croupier_wallet.identity import secret_proofs
from croupier_wallet.rpc import credentials
from tests.wallet.harness import WalletHarness
from tests.wallet.restores import restore  # noqa: F401


@pytest.fixture(autouse=True)
def hashing(monkeypatch):
    """Argon2 at its least cost. A file that needs the real cost overrides this fixture."""
    cheap = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1)
    for module in (secret_proofs, credentials):
        monkeypatch.setattr(module, "ARGON2", cheap)


@pytest.fixture(scope="module")
def nats(new_nats):
    """A wallet stores nothing in NATS, so one server does for a file's tests."""
    server = new_nats()
    server.start()
    yield server
    server.kill()


@asynccontextmanager
async def _harness_on(services, monkeypatch):
    async with services.database.writer("dealer") as writer:
        await writer.renew()
        harness = WalletHarness(services, writer, await writer.take(TABLE_LOGS, now_ms()))
        harness.patch_clocks(monkeypatch)
        yield harness


@pytest.fixture
async def new_harness(services, monkeypatch):
    """A wallet that is yet to start. The test moves its clock and writes the tables' logs."""
    async with _harness_on(services, monkeypatch) as harness:
        yield harness


@pytest.fixture
async def harness(new_harness):
    """Whatever a test does, the books must afterwards balance and match the ledger."""
    await new_harness.start(demo=False)
    yield new_harness
    # A restore checks the books of the wallet that it replaces.
    if new_harness.host:
        await new_harness.check_books()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _running(shared_services):
    with pytest.MonkeyPatch.context() as monkeypatch:
        async with _harness_on(shared_services, monkeypatch) as harness:
            await harness.start(demo=False)
            yield harness


@pytest_asyncio.fixture(loop_scope="module")
async def shared(_running):
    """As `harness`, for a test that keeps to its own players and tables, and changes no policy."""
    await _running.begin_test()
    yield _running
    await _running.check_books()
