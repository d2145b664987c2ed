"""Keeps a terminal's token under the floor's newest key."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from croupier.client.connection import Connection, Unanswered
from croupier.client.identity import Identity
from croupier.refusals import Refused
from croupier.wire import bearer


@asynccontextmanager
async def keep_renewed(
    wallet: Connection, save: Callable[[str], object], *, every_s: float = 3_600
) -> AsyncIterator[None]:
    """Renews the terminal's token that `wallet` carries, now and then hourly, during the block.

    The connection takes up each new token. `save` is given it too, to store for the next start.
    """

    async def renew() -> None:
        token = (await Identity(wallet).renew_terminal()).token
        if token != wallet.token:
            save(token)
            wallet.token, wallet.metadata = token, bearer(token)

    async def renew_for_ever() -> None:
        while True:
            await asyncio.sleep(every_s)
            # A failure waits for the next try. The terminal's own calls meet it and report it.
            with suppress(Refused, Unanswered):
                await renew()

    await renew()
    renewing = asyncio.create_task(renew_for_ever())
    try:
        yield
    finally:
        renewing.cancel()
        with suppress(asyncio.CancelledError):
            await renewing
