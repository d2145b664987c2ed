import pytest

from croupier.journal import TABLE_LOGS, Writer
from croupier.runtime.security.identity import now_ms
from tests.wallet.harness import WalletHarness


@pytest.fixture
async def new_casino(services, monkeypatch):
    """A wallet that is yet to start. The test moves its clock and writes the tables' logs."""
    async with Writer.connect(services.database.dsn("dealer")) as writer:
        await writer.renew()
        casino = WalletHarness(services, writer, await writer.take(TABLE_LOGS, now_ms()))
        casino.lend_clocks(monkeypatch)
        yield casino


@pytest.fixture
async def casino(new_casino):
    """Whatever a test does, the books must afterwards balance and match the ledger."""
    await new_casino.start(demo=False)
    yield new_casino
    await new_casino.check_books()
