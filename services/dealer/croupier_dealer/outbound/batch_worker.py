"""Work that needs another service: done in batches, and tried until that service answers.

One item can make a service fail a whole batch. So such a batch is halved until the item is alone,
and the other items are done meanwhile.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from itertools import islice
from typing import Generic, TypeVar

import grpc
import structlog

log = structlog.get_logger()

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
        """`do_batch` takes finished items out of `waiting`, and so does `on_invalid`.

        That is told of an item which the service calls invalid. Without it, the item waits.
        """
        self._service, self._waiting, self._batch_size = service, waiting, batch_size
        self._do_batch, self._on_invalid = do_batch, on_invalid
        # Items that failed alone, and sit out until the next retry.
        self._failed: set[Item] = set()
        self._work = asyncio.Event()
        self._in_touch = True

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
                self._note_failure(error)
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
            self._in_touch = self._in_touch or not self._failed
        return None

    def _fail_alone(self, item: Item, error: grpc.RpcError) -> None:
        if self._on_invalid and error.code() == grpc.StatusCode.INVALID_ARGUMENT:
            self._on_invalid(item, error)
            return
        self._note_failure(error)
        self._failed.add(item)
        asyncio.get_running_loop().call_later(_RETRY_S, self._retry, item)

    def _retry(self, item: Item) -> None:
        self._failed.discard(item)
        self.wake()

    def _note_failure(self, error: grpc.RpcError) -> None:
        if self._in_touch:
            log.warning("waiting for a service", peer=self._service, cause=str(error))
        self._in_touch = False
