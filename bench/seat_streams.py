"""The dealer's CPU for an action when each seat has a stream, beside a server that only relays."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import cycle

import grpc

from bench.bare_server import PASS_ON, bare_process
from bench.pacing import CROWDED_PERIOD_S, Act, check_stored, play_crowd
from bench.results import Comparison, Results
from bench.rounds import RunLength, interleave, on_loop
from bench.temp_floor import ACTIONS, new_floor
from bench.terminals import SEATS, full_tables, open_channels
from bench.usage import cpu_seconds, growth
from croupier.runtime.process import tune_process

# About the size of an action's update.
_MESSAGE = bytes(100)


def seat_streams(length: RunLength) -> Results:
    count, seconds = length.size((1_000, 12), (40, 4))
    exits = AsyncExitStack()
    with new_floor() as temp_floor, bare_process(temp_floor.floor) as (address, bare_pid):

        def cost_us(pid: int, acts: list[Act]) -> float:
            before = cpu_seconds({"server": pid})
            actions = len(on_loop(play_crowd(acts, seconds)))
            return 1e6 * growth(before, cpu_seconds({"server": pid}))["all"] / actions

        def ours(_: int) -> float:
            first = temp_floor.positions()
            cost = cost_us(temp_floor.pids["dealer"], [table.act for table in tables])
            stored = temp_floor.count(ACTIONS, first, temp_floor.positions())
            check_stored(stored, count * int(seconds / CROWDED_PERIOD_S))
            temp_floor.wait_until_idle()
            return cost

        try:
            tables = on_loop(exits.enter_async_context(full_tables(temp_floor.floor, "own", count)))
            relayed = on_loop(exits.enter_async_context(_bare_tables(address, count)))
            tune_process()
            dealer, bare = interleave(length, ours, lambda _: cost_us(bare_pid, relayed))
        finally:
            on_loop(exits.aclose())
    work = f"The dealer's CPU for an action, with {count * SEATS:,} seats on their own streams, µs"
    peer = "a bare server that passes each message on to six"
    yield Comparison(work, peer, dealer, bare, goal=1.3, is_latency=True)


class _BareTable:
    def __init__(self, streams: "list[grpc.aio.StreamStreamCall[bytes, bytes]]") -> None:
        self._turns = cycle(streams)
        self._heard = {stream: asyncio.Event() for stream in streams}
        self.listeners = [asyncio.create_task(self._listen(stream)) for stream in streams]

    async def act(self) -> None:
        stream = next(self._turns)
        self._heard[stream].clear()
        await stream.write(_MESSAGE)
        await self._heard[stream].wait()

    async def _listen(self, stream: "grpc.aio.StreamStreamCall[bytes, bytes]") -> None:
        while await stream.read() == _MESSAGE:
            self._heard[stream].set()


@asynccontextmanager
async def _bare_tables(address: str, count: int) -> AsyncIterator[list[Act]]:
    async with AsyncExitStack() as exits:
        channels, acts = cycle(await open_channels(exits, address, count)), []
        for number in range(count):
            streams = [next(channels).stream_stream(PASS_ON)() for _ in range(SEATS)]
            for stream in streams:
                await stream.write(str(number).encode())
            for stream in streams:
                await stream.read()
            table = _BareTable(streams)
            for listener in table.listeners:
                exits.callback(listener.cancel)
            acts.append(table.act)
        yield acts
