"""What the commands that use the dealers share."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from croupier.client.bots.pool import BotPool
from croupier.client.dealers import Dealers
from croupier.client.wallet import Wallet
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, Role
from croupier_cli.connect.target import Target


@asynccontextmanager
async def dealers_at(target: Target, role: Role.ValueType) -> AsyncIterator[Dealers]:
    async with (
        target.connect("dealer", role) as given,
        Dealers(
            given.address,
            given.token,
            ca=given.ca,
            patience_s=given.patience_s,
            public_host="" if target.is_remote else target.floor.public_host,
            physical_cards=True,
        ) as dealers,
    ):
        yield dealers


@asynccontextmanager
async def bot_pool_at(
    target: Target, *, think_s: float = 0.0, unary: bool = False, short_names: bool = False
) -> AsyncIterator[BotPool]:
    async with (
        target.connect("wallet", ROLE_ADMINISTRATOR) as wallet,
        dealers_at(target, ROLE_ADMINISTRATOR) as dealers,
        BotPool(
            Wallet(wallet), dealers, think_s=think_s, unary=unary, short_names=short_names
        ) as pool,
    ):
        yield pool
