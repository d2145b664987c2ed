"""A supervisor's order to the whole floor, carried out once at each of this dealer's tables."""

import asyncio
from functools import partial
from itertools import compress

from croupier.games.events import Fact
from croupier.games.reasons import TableReason
from croupier.games.table import pit
from croupier.refusals import CallReason, Refused
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.pit_pb2 import SetFloorStatusRequest
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED
from croupier_dealer.engine.idempotency import Request
from croupier_dealer.engine.writer_session import DealerWriter
from croupier_dealer.reasons import DealerReason
from croupier_dealer.tables.live_table import LiveTable

_LEFT_AS_IT_IS = (
    TableReason.STATUS_UNCHANGED,
    TableReason.TABLE_NOT_OPEN,
    DealerReason.TABLE_QUARANTINED,
    DealerReason.WRONG_DEALER,
)


async def order_floor(
    writer: DealerWriter, key: str, request: SetFloorStatusRequest, private: TablePrivate
) -> list[str]:
    """Gives the ids of the tables that the order changed, now or when it first came."""
    chains, table_ids = list(writer.registry.chains.values()), sorted(writer.registry.tables)
    done = await writer.requests.logs_ordered(key, request)

    def decide(live: LiveTable) -> list[Fact]:
        if live.chain.log in done:
            raise Refused(TableReason.STATUS_UNCHANGED)
        if live.table.status == TABLE_STATUS_CLOSED and not request.include_closed:
            raise Refused(TableReason.TABLE_NOT_OPEN)
        return [pit.set_status(live.table, request.status, for_floor=True)]

    async def changes(table_id: str) -> bool:
        find = partial(writer.registry.table, table_id)
        try:
            await writer.requests.once(
                Request(f"{key}\t{table_id}", request, find, decide, private)
            )
        except Refused as refused:
            if refused.reason in _LEFT_AS_IT_IS:
                return False
            raise
        return True

    changed = await asyncio.gather(*map(changes, table_ids))
    # A table that moved meanwhile may have missed the order, so the caller must send it again.
    if list(writer.registry.chains.values()) != chains:
        raise Refused(CallReason.NOT_READY, "some tables are changing dealers")
    if new := [chain for chain in chains if chain.log not in done]:
        await writer.requests.close_floor_order(key, request, new)
    return list(compress(table_ids, changed))
