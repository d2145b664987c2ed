"""A croupier has one table at a time, whichever dealers run the tables."""

import asyncio

from croupier.client.connection import Connection
from croupier.v1.access_pb2 import ROLE_CROUPIER
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED
from tests.dealer.harness import DealerHarness, holdem
from tests.dealer.two_dealers import a_table_id_for_each
from tests.support.servers import free_address


async def test_of_two_dealers_that_are_asked_at_once_only_one_gives_a_table(services):
    first, second, address = DealerHarness(services), DealerHarness(services), free_address()
    await first.start("wallet", "dealer")
    await services.start("dealer", grpc=address)
    tables = dict(zip(await a_table_id_for_each(services, address), (first, second), strict=True))
    carl = services.token(ROLE_CROUPIER, "staff:carl")
    async with Connection(address, "") as second.connection:
        for table_id, dealer in tables.items():
            await dealer.pit(
                "OpenTable", table_id=table_id, settings=holdem(cards=CARD_SOURCE_KEYED)
            )
        for _ in range(5):
            asks = (each.call(carl, "TakeTable", table_id=name) for name, each in tables.items())
            answers = await asyncio.gather(*asks, return_exceptions=True)
            reasons = [getattr(answer, "reason", "") for answer in answers]
            assert sorted(reasons) == ["", "AT_ANOTHER_TABLE"]
            taken = list(tables)[reasons.index("")]
            await tables[taken].call(carl, "LeaveTable", table_id=taken)
