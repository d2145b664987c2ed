"""Hands and money a minute, counted from the showdowns that NATS delivers."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from croupier.bus import Published, watch, watch_tournaments
from croupier.durations import MINUTE_MS
from croupier.games.registry import game_of
from croupier.tournament_ids import is_tournament_table
from croupier.v1.events_pb2 import TableEvent
from croupier_console.tasks import first_of

STEP_MS = 5_000
_MINUTE_STEPS = MINUTE_MS // STEP_MS
_KEPT_STEPS = 16 * _MINUTE_STEPS
# Listening pauses after this many hands with nobody on the page, to save a busy floor's CPU.
MAX_UNSEEN_HANDS = 10_000


@dataclass(slots=True)
class _Bucket:
    hands: int = 0
    staked_cents: int = 0


class Rates(NamedTuple):
    """A figure for each step, oldest first, over the minute that ended with it."""

    hands: list[float]
    staked_cents: list[float]


class Throughput:
    def __init__(self, clock_ms: Callable[[], int]) -> None:
        self.delay_ms = 0
        self._clock_ms = clock_ms
        self._first_step = clock_ms() // STEP_MS
        self._buckets = defaultdict[int, _Bucket](_Bucket)
        # By log, and apart for tournaments, whose hands come by another connection.
        self._positions: dict[tuple[str, bool], int] = {}
        self._unseen_hands = 0
        self._viewed, self._paused = asyncio.Event(), asyncio.Event()

    async def listen(self, nats_url: str) -> NoReturn:
        while True:
            await first_of(
                watch(nats_url, self.count, kinds=["showdown"]),
                watch_tournaments(nats_url, self.count, kinds=["showdown"]),
                self._paused.wait(),
            )
            await self._viewed.wait()

    def count(self, published: Published) -> None:
        in_tournament = is_tournament_table(published.table_id)
        if published.position <= self._positions.get((published.log, in_tournament), 0):
            return
        self._positions[published.log, in_tournament] = published.position
        event = TableEvent.FromString(published.body)
        now_ms = self._clock_ms()
        self.delay_ms = max(0, now_ms - event.time_ms)
        # Moves the charts' start back if the clock has been set back.
        now = now_ms // STEP_MS
        self._first_step = min(self._first_step, now + 1)
        # Counts a hand at its own time, so that a backlog after an outage makes no spike.
        bucket = self._buckets[event.time_ms // STEP_MS]
        bucket.hands += 1
        if not in_tournament:
            bucket.staked_cents += game_of(event.showdown).staked_cents(event.showdown)
        if len(self._buckets) > _KEPT_STEPS + 1:
            del self._buckets[max(self._buckets, key=lambda step: abs(step - now))]
        self._unseen_hands += 1
        if self._unseen_hands > MAX_UNSEEN_HANDS:
            self._viewed.clear()
            self._paused.set()

    def rates(self) -> Rates:
        """The rates of up to 15 minutes, without the step in progress. Ends a pause too."""
        now = self._clock_ms() // STEP_MS
        if self._paused.is_set():
            self._first_step = now + 1
            self._paused.clear()
        self._unseen_hands = 0
        self._viewed.set()
        rates = Rates([], [])
        for step in range(max(self._first_step, now - _KEPT_STEPS + _MINUTE_STEPS), now):
            minute = range(max(self._first_step, step + 1 - _MINUTE_STEPS), step + 1)
            buckets = [self._buckets[each] for each in minute if each in self._buckets]
            scale = _MINUTE_STEPS / len(minute)
            rates.hands.append(scale * sum(bucket.hands for bucket in buckets))
            rates.staked_cents.append(scale * sum(bucket.staked_cents for bucket in buckets))
        return rates
