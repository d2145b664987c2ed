"""The least that a service could do: answer an empty call, commit one row, or pass a message on."""

import asyncio
import socket
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import grpc
import psycopg
import uvloop

from bench.temp_floor import started
from croupier.runtime.host import SERVER_OPTIONS
from croupier.runtime.process import tune_process
from croupier.wire import open_channel
from croupier_ops.local.data_folder import DataFolder

EMPTY, COMMIT, PASS_ON = "/bare/Empty", "/bare/Commit", "/bare/PassOn"


@contextmanager
def bare_server(floor: DataFolder) -> Iterator[str]:
    """A process that uses the floor's Postgres. Gives its address."""
    with bare_process(floor) as (address, _):
        yield address


@contextmanager
def bare_process(floor: DataFolder) -> Iterator[tuple[str, int]]:
    """The same, with its process id."""
    address = f"127.0.0.1:{_free_port()}"
    with started([sys.executable, "-m", __name__, str(floor.path), address], "Serving") as pid:
        yield address, pid


@asynccontextmanager
async def calling(address: str, method: str) -> AsyncIterator[Callable[[], Awaitable[bytes]]]:
    async with open_channel(address) as channel:
        call: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(method)
        yield partial(call, b"")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


async def _serve(floor: DataFolder, address: str) -> None:
    database = await psycopg.AsyncConnection.connect(floor.postgres.dsn(), autocommit=True)
    await database.execute("CREATE TABLE public.bare (id bigserial PRIMARY KEY, body bytea)")

    async def empty(request: bytes, context: Any) -> bytes:
        return b""

    async def commit(request: bytes, context: Any) -> bytes:
        await database.execute("INSERT INTO public.bare (body) VALUES (%s)", (request,))
        return b""

    tables = defaultdict[bytes, list[asyncio.Queue[bytes]]](list)

    async def pass_on(requests: AsyncIterator[bytes], context: Any) -> None:
        """The first message names a table. Each later one goes to all the streams at that table."""
        outbox, table = asyncio.Queue[bytes](), tables[await anext(requests)]
        table.append(outbox)

        async def read() -> None:
            async for request in requests:
                for each in table:
                    each.put_nowait(request)

        reading = asyncio.create_task(read())
        try:
            await context.write(b"")
            while True:
                await context.write(await outbox.get())
        finally:
            reading.cancel()

    handler = grpc.unary_unary_rpc_method_handler
    methods: Any = {"Empty": handler(empty), "Commit": handler(commit)}
    methods["PassOn"] = grpc.stream_stream_rpc_method_handler(pass_on)
    handlers = [grpc.method_handlers_generic_handler("bare", methods)]
    server = grpc.aio.server(handlers=handlers, options=SERVER_OPTIONS)
    server.add_insecure_port(address)
    await server.start()
    print("Serving", flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    tune_process()
    uvloop.run(_serve(DataFolder(Path(sys.argv[1])), sys.argv[2]))
