"""Calls and streams between processes. The model sees each answer the moment that it leaves."""

import asyncio
from contextlib import aclosing

import grpc
import psycopg

from croupier.refusals import CallReason, Refused
from tests.simulator.loop import check_alive, resolve

DEADLINE_MS = 1_500
_KEEPALIVE_MS = 2_500


class Unavailable(grpc.RpcError):
    """No answer came, so the caller cannot know what happened."""

    def code(self):
        return grpc.StatusCode.UNAVAILABLE


class Network:
    def __init__(self, world):
        self._world, self._loop, self._faults = world, world.loop, world.faults

    async def call(self, address, method, request, caller):
        check_alive()
        reply = self._loop.create_future()
        deadline = self._loop.after(DEADLINE_MS, resolve, reply, Unavailable())
        if not self._faults.strikes("request_lost"):
            for _ in range(1 + self._faults.strikes("request_repeated")):
                delay_ms = self._faults.transit_ms("request_delayed")
                self._loop.after(delay_ms, self._arrive, address, method, request, caller, reply)
        try:
            return await reply
        finally:
            deadline.cancel()

    def _arrive(self, address, method, request, caller, reply):
        process = self._world.floor.listening_at(address)
        if process is None:
            return self._reply(reply, Unavailable())
        handling = process.spawn(self._handle(process, method, request, caller, reply))
        hangs_up = self._faults.strikes("call_cancelled")
        timer = process.later(
            self._world.rng.randrange(12) if hangs_up else DEADLINE_MS, handling.cancel
        )
        return handling.add_done_callback(lambda _: timer.cancel())

    async def _handle(self, process, method, request, caller, reply):
        checker = self._world.checker
        asked_at, was_stored = checker.moment, checker.is_stored(request, caller.subject)
        try:
            copy = type(request).FromString(request.SerializeToString())
            outcome = await process.methods[method](copy, caller)
        except (Refused, psycopg.OperationalError) as error:
            outcome = _as_refusal(error)
        if not process.dead:
            checker.called(method, request, caller, outcome, asked_at, was_stored)
            self._reply(reply, outcome)

    def _reply(self, reply, outcome):
        if not self._faults.strikes("answer_lost"):
            self._loop.after(self._faults.transit_ms("answer_delayed"), resolve, reply, outcome)


class Stream:
    """Keeps its order in each direction, but may be cut with anything still on the way."""

    def __init__(self, world, address, method, caller, on_sent, request=None):
        self._world, self._loop, self._faults = world, world.loop, world.faults
        self._requests, self._frames = asyncio.Queue(), asyncio.Queue()
        self._due_ms = {self._requests: 0, self._frames: 0}
        self._process = world.floor.listening_at(address)
        self._serving = None
        self.closed = False
        if self._process is None:
            self.close()
        else:
            self._serving = self._process.spawn(self._serve(method, request, caller, on_sent))
            self._keep_alive()

    def send(self, request):
        self._carry(self._requests, request, "request_delayed")

    async def receive(self):
        if isinstance(frame := await self._frames.get(), Exception):
            raise frame
        return frame

    def close(self):
        if not self.closed:
            self.closed = True
            self._frames.put_nowait(Unavailable())
            if self._serving is not None:
                self._process.later(self._faults.transit_ms(), self._serving.cancel)

    async def _serve(self, method, request, caller, on_sent):
        ending = Unavailable()
        try:
            frames = self._process.methods[method](request or self._read(), caller)
            async with aclosing(frames):
                async for frame in frames:
                    check_alive()
                    self._carry(self._frames, on_sent(frame), "answer_delayed")
                    await asyncio.sleep(self._faults.transit_ms() / 1000)
        except (Refused, psycopg.OperationalError) as error:
            ending = _as_refusal(error)
        finally:
            self._carry(self._frames, ending, None)

    async def _read(self):
        while True:
            yield await self._requests.get()

    def _carry(self, queue, message, delay_kind):
        if self.closed:
            return
        if self._faults.strikes("stream_cut"):
            self.close()
            return
        now_ms = self._loop.now_ms
        due_ms = max(self._due_ms[queue], now_ms + self._faults.transit_ms(delay_kind))
        self._due_ms[queue] = due_ms
        self._loop.after(due_ms - now_ms, queue.put_nowait, message)

    def _keep_alive(self):
        if self._process.dead or (self._process.frozen and self._world.rng.random() < 0.5):
            self.close()
        elif not self.closed:
            self._loop.after(_KEEPALIVE_MS, self._keep_alive)


def _as_refusal(error):
    return error if isinstance(error, Refused) else Refused(CallReason.NOT_READY)
