"""Reads the jackpots' meters from the wallet, and passes them on to the tables' watchers.

Play needs none of this. While the wallet is down, watchers keep the last meter that they had.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import NoReturn

import grpc

from croupier.runtime.sweeps import in_slices
from croupier.v1.dealer_pb2 import TableUpdate
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.tables.live_table import LiveTable

_READ_EVERY_S = 1.0


async def keep_meters(
    deps: Dependencies, meters: dict[str, bytes], tables: Mapping[str, LiveTable]
) -> NoReturn:
    """`meters` has the part of a `TableUpdate` that shows each jackpot, by its id."""
    while True:
        if deps.control.jackpots:
            with suppress(grpc.RpcError):
                for meter in await deps.list_meters():
                    meters[meter.jackpot_id] = TableUpdate(jackpot=meter).SerializeToString()
            async for some in in_slices(tables.values()):
                for live in some:
                    live.show_meter()
        await asyncio.sleep(_READ_EVERY_S)
