"""JetStream in memory: one stream that can lose its tail or everything, and its listeners."""

from contextlib import asynccontextmanager
from itertools import count

from croupier.bus import MARKER_PREFIX, BusError
from croupier.durations import DAY_MS
from tests.simulator.loop import _EPOCH_MS, check_alive, current_process, resolve
from tests.simulator.model.delivery import Delivery


class Bus:
    retention_ms = 7 * DAY_MS

    def __init__(self, world):
        self.delivery = Delivery(world.history)
        self._world = world
        # Each has a number that no other message ever has, also after a loss.
        self._messages, self._numbers = [], count(1)
        self._number_of_id = {}
        self._lost = set()
        # The other seeds' stream has always forgotten an id by the time that it comes again.
        self._remembers_ids = world.rng.random() < 0.5
        self._listeners = {}
        self._back_ms = 0

    @asynccontextmanager
    async def open(self):
        publisher = _Publisher(self)
        await publisher.check()
        yield publisher

    async def wake_on(self, url, kinds, event):
        process = current_process()
        self._listeners[process] = (kinds, event)
        try:
            await self._world.loop.create_future()
        finally:
            del self._listeners[process]

    def now_ms(self):
        return _EPOCH_MS + self._world.loop.now_ms

    def go_down(self, duration_ms):
        self._back_ms = self._world.loop.now_ms + duration_ms

    def lose(self, newest):
        kept = max(0, len(self._messages) - newest)
        self._lost.update(number for number, _ in self._messages[kept:])
        del self._messages[kept:]
        self.delivery.recount(message for _, message in self._messages)

    async def ask(self, high_water_mark, work):
        check_alive()
        loop, faults = self._world.loop, self._world.faults
        reply = loop.create_future()

        def arrive():
            try:
                if loop.now_ms < self._back_ms or high_water_mark in self._lost:
                    raise BusError("the stream is away, or has lost messages")
                outcome = work()
            except BusError as error:
                outcome = error
            loop.after(faults.transit_ms(), resolve, reply, outcome)

        loop.after(faults.transit_ms(), arrive)
        return await reply

    def newest(self, subject):
        found = ((n, body) for n, (s, _, body) in reversed(self._messages) if s == subject)
        return next(found, (0, None))

    def store(self, messages):
        faults = self._world.faults
        if faults.strikes("publish_cut_short"):
            for message in messages[: self._world.rng.randrange(len(messages))]:
                self._store(message)
            raise BusError("the connection broke")
        newest = max([self._store(message) for message in messages])
        if faults.strikes("publish_ack_lost"):
            raise BusError("no answer came")
        return newest

    def _store(self, message):
        subject, message_id, _ = message
        number = self._number_of_id.get(message_id)
        if number and self._remembers_ids and number not in self._lost:
            return number
        number = self._number_of_id[message_id] = next(self._numbers)
        self._messages.append((number, message))
        self.delivery.published(message)
        if not subject.startswith(MARKER_PREFIX):
            self._wake_listeners(subject.rpartition(".")[2])
        return number

    def _wake_listeners(self, kind):
        faults = self._world.faults
        for process, (kinds, event) in self._listeners.items():
            if kind in kinds and not faults.strikes("bus_message_lost"):
                for _ in range(1 + faults.strikes("bus_message_repeated")):
                    process.later(faults.transit_ms("bus_message_delayed"), event.set)


class _Publisher:
    def __init__(self, bus):
        self._bus = bus
        # The newest message that this connection has stored or read.
        self._high_water_mark = 0

    async def now_ms(self):
        return await self._bus.ask(self._high_water_mark, self._bus.now_ms)

    async def last(self, subject):
        number, body = await self._bus.ask(self._high_water_mark, lambda: self._bus.newest(subject))
        self._high_water_mark = max(self._high_water_mark, number)
        return body

    async def publish(self, messages, alone, traces):
        number = await self._bus.ask(self._high_water_mark, lambda: self._bus.store(messages))
        self._high_water_mark = max(self._high_water_mark, number)

    async def check(self):
        await self._bus.ask(self._high_water_mark, lambda: None)
