"""How the dealer, the wallet and the auditor hold their logs: connect, take, renew and retry."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractAsyncContextManager
from typing import NoReturn

import psycopg

from croupier.journal import RENEW_SECONDS, Chain, Journal, Peer, Writer
from croupier.outage import Outage
from croupier.runtime.cancellation import preserve_cancellation
from croupier.runtime.errors import first_error
from croupier.runtime.forgeries import ForgeryAlarm

_RETRY_S = 0.25
_STANDBY_POLL_S = RENEW_SECONDS / 2


class Lease:
    """A service's right to write logs. It lasts as long as the writer's database connection."""

    def __init__(
        self, writer: Writer, set_ready: Callable[[bool], None], outage: Outage, alarm: ForgeryAlarm
    ) -> None:
        self.writer = writer
        self._set_ready, self._outage = set_ready, outage
        self._alarm = alarm

    async def take_free(self, logs: Collection[str], now_ms: int) -> list[Chain]:
        """Takes those of the logs that are free, and reports any that a forged entry holds up."""
        chains = await self.writer.take(logs, now_ms)
        self._alarm.report(self.writer.forgeries)
        return chains

    async def take(self, log: str, now_ms: Callable[[], int]) -> Chain:
        """Waits until no other writer holds the log and no forged entry ends it, and takes it."""
        while True:
            await self.writer.renew()
            if taken := await self.take_free([log], now_ms()):
                return taken[0]
            # The database works, and this service is a standby.
            self._outage.end()
            await asyncio.sleep(_STANDBY_POLL_S)

    async def keep_renewing(
        self, on_renewal: Callable[[list[Peer]], None] = lambda peers: None
    ) -> NoReturn:
        """Renews the lease now and then every second. Run it beside the service's work."""
        while True:
            on_renewal(await self.writer.renew())
            await asyncio.sleep(RENEW_SECONDS)

    def mark_ready(self) -> None:
        """Reports the service as ready, until the lease is lost."""
        self._outage.end()
        self._set_ready(True)


async def hold_logs(
    connect: Callable[[], AbstractAsyncContextManager[Writer]],
    work: Callable[[Lease], Awaitable[None]],
    *,
    set_ready: Callable[[bool], None],
    readers: Collection[Journal],
    warning: str,
    retry_on: tuple[type[Exception], ...] = (),
) -> NoReturn:
    """Runs `work` with a new writer, and again after each database error, until cancelled.

    Such an error, or one of `retry_on`, is logged as `warning` and makes the service not ready.
    `work` must keep nothing from one run to the next, because its last commit is in doubt.
    """
    outage, alarm = Outage(warning), ForgeryAlarm()
    retried: tuple[type[Exception], ...] = (psycopg.Error, *retry_on)

    async def connect_and_work() -> None:
        async with connect() as writer:
            await work(Lease(writer, set_ready, outage, alarm))

    while True:
        try:
            await preserve_cancellation(connect_and_work())
        except* retried as errors:
            # Only the first line is logged: Postgres's detail may quote an entry or a person's row.
            outage.report(str(first_error(errors)).partition("\n")[0])
        set_ready(False)
        await asyncio.sleep(_RETRY_S)
        # Replace the readers' dead connections now, or each would fail one more query.
        for reader in readers:
            await reader.pool.check()
