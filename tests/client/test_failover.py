import signal

import pytest

from croupier.journal import TABLE_LOGS, table_log
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from croupier.v1.table_pb2 import TABLE_STATUS_PAUSED
from tests.client.harness import (
    harness_at,
    has_no_gap_or_repeat,
    play_hand,
    take_turn,
    versions_received,
)
from tests.support.servers import free_address

# One in each log, so that both dealers have some.
TABLE_IDS = sorted({table_log(f"t{n}"): f"t{n}" for n in range(100)}.values())


@pytest.mark.parametrize(
    "fault",
    [pytest.param(signal.SIGKILL, marks=pytest.mark.long), signal.SIGSTOP],
    ids=["killed", "frozen"],
)
async def test_tables_are_followed_to_a_new_dealer_and_away_from_a_failed_one(services, fault):
    for service in ("evaluator", "wallet"):
        await services.start(service)
    first, token = await services.spawn("dealer"), services.token(ROLE_ADMINISTRATOR)
    async with harness_at(
        services.connect("wallet", token), services.addresses["dealer"]
    ) as harness:
        terminal = await harness.terminal(services.addresses["dealer"])
        tables = [
            await harness.deal(terminal, await harness.open_table(table_id=t)) for t in TABLE_IDS
        ]
        received = [versions_received(seats[0].table) for seats in tables]

        await services.start("dealer", grpc=free_address(), wait=False)
        while not terminal.dealers.are_several:
            for seats in tables:
                await take_turn(seats)
        assert [table.table_id for table in await harness.tables.list_all()] == TABLE_IDS

        first.send_signal(fault)
        for seats in tables:
            await play_hand(seats)
            assert all(len(seat.cards) == 2 for seat in seats)
        assert all(map(has_no_gap_or_repeat, received))
        assert await harness.pit.set_floor_status(TABLE_STATUS_PAUSED) == TABLE_IDS
        assert len(TABLE_IDS) == len(TABLE_LOGS)
