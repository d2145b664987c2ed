"""The dealer tests' harness, on a whole floor in place of single services."""

from contextlib import AsyncExitStack, asynccontextmanager

from croupier.durations import DAY_MS
from tests.dealer.harness import DealerHarness
from tests.support.servers import Database


class _FloorServices:
    def __init__(self, floor, cleanup):
        self._floor, self._cleanup = floor, cleanup
        self.database = Database(
            "croupier", floor.postgres.dsn(), floor.postgres.passwords, floor.keys
        )

    def token(self, role, subject="tester", **claims):
        return self._floor.issuer.issue(subject, role, DAY_MS, **claims)

    def connect(self, service, token=""):
        connection = self._floor.connect(service, token)
        self._cleanup.push_async_callback(connection.close)
        return connection


@asynccontextmanager
async def harness_on(floor, kind=DealerHarness):
    async with AsyncExitStack() as cleanup:
        yield kind(_FloorServices(floor, cleanup))
