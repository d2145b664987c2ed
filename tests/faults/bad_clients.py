"""Terminals that behave badly, on streams of their own."""

import asyncio
from collections import Counter
from contextlib import asynccontextmanager, suppress

import grpc

from croupier.refusals import Status
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.dealer_pb2 import Command, PlayRequest, ShowTokenRequest, WatchRequest
from croupier.v1.dealer_pb2_grpc import DealerServiceStub
from croupier.wire import bearer

# A window that does not grow, so that the dealer meets the stall soon.
_SMALL_WINDOW = [("grpc.http2.bdp_probe", 0), ("grpc.enable_http_proxy", 0)]
_FRAME = 2_000


@asynccontextmanager
async def stream_to(cluster, dealer):
    async with grpc.aio.insecure_channel(cluster.addresses[dealer], _SMALL_WINDOW) as channel:
        yield DealerServiceStub(channel).Play(metadata=bearer(cluster.floor.token(ROLE_SUPERVISOR)))


async def ask_for_snapshots(stream, table_id, enough):
    """Asks for snapshots until the event `enough` is set, and reads none of them."""
    watch = Command(watch=WatchRequest(request_id="watch", table_id=table_id))
    with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
        while not enough.is_set():
            await stream.write(PlayRequest(commands=[watch] * (_FRAME // 4)))
            await asyncio.sleep(0.05)


async def flood(stream, refusals):
    """Sends commands as fast as they are taken, until this many are refused. Gives the reasons."""
    frame = PlayRequest(commands=[Command(show_token=ShowTokenRequest(request_id="x"))] * _FRAME)
    reasons = Counter()

    async def send():
        while True:
            await stream.write(frame)

    sending = asyncio.create_task(send())
    try:
        async for response in stream:
            reasons.update(
                answer.refusal.reason
                for answer in response.answers
                if answer.refusal.code == Status.RESOURCE_EXHAUSTED
            )
            if reasons.total() >= refusals:
                break
    finally:
        sending.cancel()
        await asyncio.gather(sending, return_exceptions=True)
    return reasons
