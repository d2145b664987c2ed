"""Work that needs another service: done in batches, and tried until that service answers.

One item can make a service fail a whole batch. So such a batch is halved until the item is alone,
and the other items are done meanwhile.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from itertools import islice
from typing import Generic, TypeVar

import grpc

from croupier.outage import Outage

Item = TypeVar("Item")

_RETRY_S = 0.25
_MAY_BE_ONE_ITEM = (
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.NOT_FOUND,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
)


class BatchWorker(Generic[Item]):
    def __init__(
        self,
        service: str,
        waiting: Collection[Item],
        batch_size: int,
        do_batch: Callable[[list[Item]], Awaitable[None]],
        on_invalid: Callable[[Item, Exception], None] | None = None,
    ) -> None:
        """Calls `do_batch` with items of `waiting`, and it must remove those that it finishes.

        `on_invalid` is called for an item that the service refuses as invalid, and must remove it
        too. Without `on_invalid`, such an item is tried again.
        """
        self._waiting, self._batch_size = waiting, batch_size
        self._do_batch, self._on_invalid = do_batch, on_invalid
        # Items that failed alone, and sit out until the next retry.
        self._failed: set[Item] = set()
        self._work = asyncio.Event()
        self._outage = Outage("waiting for a service", max_causes=1, peer=service)

    def wake(self) -> None:
        self._work.set()

    async def run(self) -> None:
        while True:
            await self._work.wait()
            due = (item for item in self._waiting if item not in self._failed)
            if not (batch := list(islice(due, self._batch_size))):
                self._work.clear()
                continue
            try:
                await self._do(batch)
            except grpc.RpcError as error:
                self._outage.report(str(error))
                await asyncio.sleep(_RETRY_S)

    async def _do(self, batch: list[Item]) -> None:
        try:
            await self._do_batch(batch)
        except grpc.RpcError as error:
            if error.code() not in _MAY_BE_ONE_ITEM:
                raise
            if len(batch) == 1:
                return self._fail_alone(batch[0], error)
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                if left := [item for item in half if item in self._waiting]:
                    await self._do(left)
        else:
            if not self._failed:
                self._outage.end()
        return None

    def _fail_alone(self, item: Item, error: grpc.RpcError) -> None:
        if self._on_invalid and error.code() == grpc.StatusCode.INVALID_ARGUMENT:
            self._on_invalid(item, error)
            return
        self._outage.report(str(error))
        self._failed.add(item)
        asyncio.get_running_loop().call_later(_RETRY_S, self._retry, item)

    def _retry(self, item: Item) -> None:
        self._failed.discard(item)
        self.wake()
