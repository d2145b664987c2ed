"""Publishes the jackpots' meters and wins on NATS, once they are committed."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import NoReturn

from croupier.bus import jackpot_subject, keep_publishing
from croupier.jackpots.pools import meters_of
from croupier.refusals import Refused
from croupier.runtime.control import Control
from croupier.v1.jackpot_pb2 import JackpotMeter
from croupier_wallet.engine.command_loop import CommandLoop

_LOOK_EVERY_S = 0.5
# A meter that stands still is repeated, for listeners who have just come.
_REPEAT_MS = 5_000
# An older win is no longer news. A wallet that starts repeats the newer ones, since the wallet
# before it may have stopped before it published them.
_NEWS_MS = 60_000


class MeterPublisher:
    def __init__(self, command_loop: CommandLoop) -> None:
        self._command_loop = command_loop
        # By jackpot: the last meter that was published, and when.
        self._sent: dict[str, tuple[JackpotMeter, int]] = {}

    async def run(self, nats_url: str, control: Control) -> NoReturn:
        while not control.jackpots:
            await asyncio.sleep(_LOOK_EVERY_S)
        await keep_publishing(nats_url, self._next_messages, self._sent.clear)

    def due(self, meters: Sequence[JackpotMeter], now_ms: int) -> Iterator[tuple[str, bytes]]:
        for meter in meters:
            last, sent_ms = self._sent.get(meter.jackpot_id, (JackpotMeter(), 0))
            if meter == last and 0 <= now_ms - sent_ms < _REPEAT_MS:
                continue
            self._sent[meter.jackpot_id] = meter, now_ms
            for win in meter.wins:
                if win not in last.wins and now_ms - win.time_ms < _NEWS_MS:
                    yield jackpot_subject(meter.jackpot_id, "won"), win.SerializeToString()
            yield jackpot_subject(meter.jackpot_id, "meter"), meter.SerializeToString()

    async def _next_messages(self) -> list[tuple[str, bytes]]:
        await asyncio.sleep(_LOOK_EVERY_S)
        try:
            meters = await self._command_loop.submit(lambda it: meters_of(it.books.floor.jackpots))
        except Refused:
            # Another wallet has the ledger, and publishes.
            return []
        return list(self.due(meters, self._command_loop.now_ms()))
