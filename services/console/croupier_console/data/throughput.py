"""Hands and money a minute, counted from the showdowns that NATS delivers."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from croupier.bus import Published, watch
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier_console.web.sse import first_of

STEP_MS = 5_000
_MINUTE_STEPS = 60_000 // STEP_MS
_KEPT_STEPS = 16 * _MINUTE_STEPS
# Hearing of every hand takes CPU from a busy floor, so it stops when nobody looks.
MAX_UNSEEN_HANDS = 10_000


@dataclass(slots=True)
class _Tally:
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
        self._tallies = defaultdict[int, _Tally](_Tally)
        self._positions: dict[str, int] = {}
        self._unseen_hands = 0
        self._looked_at, self._forgotten = asyncio.Event(), asyncio.Event()

    async def listen(self, nats_url: str) -> NoReturn:
        while True:
            await first_of(watch(nats_url, self.count, kinds=["showdown"]), self._forgotten.wait())
            await self._looked_at.wait()

    def count(self, published: Published) -> None:
        if published.position <= self._positions.get(published.log, 0):
            return
        self._positions[published.log] = published.position
        event = TableEvent.FromString(published.body)
        now_ms = self._clock_ms()
        self.delay_ms = max(0, now_ms - event.time_ms)
        # The clock may have been set back.
        now = now_ms // STEP_MS
        self._first_step = min(self._first_step, now + 1)
        # By the hand's own time, so that a refill after an outage makes no spike.
        tally = self._tallies[event.time_ms // STEP_MS]
        tally.hands += 1
        tally.staked_cents += staked_cents(event.showdown)
        if len(self._tallies) > _KEPT_STEPS + 1:
            del self._tallies[max(self._tallies, key=lambda step: abs(step - now))]
        self._unseen_hands += 1
        if self._unseen_hands > MAX_UNSEEN_HANDS:
            self._looked_at.clear()
            self._forgotten.set()

    def rates(self) -> Rates:
        """Up to 15 minutes of them. The step in progress is left out."""
        now = self._clock_ms() // STEP_MS
        if self._forgotten.is_set():
            self._first_step = now + 1
            self._forgotten.clear()
        self._unseen_hands = 0
        self._looked_at.set()
        rates = Rates([], [])
        for step in range(max(self._first_step, now - _KEPT_STEPS + _MINUTE_STEPS), now):
            minute = range(max(self._first_step, step + 1 - _MINUTE_STEPS), step + 1)
            tallies = [self._tallies[each] for each in minute if each in self._tallies]
            scale = _MINUTE_STEPS / len(minute)
            rates.hands.append(scale * sum(tally.hands for tally in tallies))
            rates.staked_cents.append(scale * sum(tally.staked_cents for tally in tallies))
        return rates


def staked_cents(showdown: Showdown) -> int:
    return sum(pot.amount_cents for pot in showdown.holdem.pots) + sum(
        player.bet_cents * player.bets_in_play
        + player.five_card_bonus_cents
        + player.three_card_bonus_cents
        for player in showdown.grand_prix.players
    )
