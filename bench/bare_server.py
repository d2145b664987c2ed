"""The least that a service could do: answer an empty call, with or without a one-row commit."""

import socket
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import grpc
import psycopg
import uvloop

from bench.temp_floor import started
from croupier.runtime.process import tune_process
from croupier.wire import open_channel
from croupier_ops.local.data_folder import DataFolder

EMPTY, COMMIT = "/bare/Empty", "/bare/Commit"


@contextmanager
def bare_server(floor: DataFolder) -> Iterator[str]:
    """A process that uses the floor's Postgres. Gives its address."""
    address = f"127.0.0.1:{_free_port()}"
    with started([sys.executable, "-m", __name__, str(floor.path), address], "Serving"):
        yield address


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

    handler = grpc.unary_unary_rpc_method_handler
    methods: Any = {"Empty": handler(empty), "Commit": handler(commit)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("bare", methods)])
    server.add_insecure_port(address)
    await server.start()
    print("Serving", flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    tune_process()
    uvloop.run(_serve(DataFolder(Path(sys.argv[1])), sys.argv[2]))
