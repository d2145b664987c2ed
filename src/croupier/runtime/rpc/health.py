"""gRPC's standard health service. Unlike the library's, its watches end with the service."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import grpc
from grpc_health.v1 import health_pb2
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from croupier.runtime import limits


class Health:
    def __init__(self) -> None:
        self.ready = False
        self.names = {""}
        self._stopping = False
        self._watchers = asyncio.Semaphore(limits.HEALTH_WATCHERS)
        self._changed = asyncio.Event()

    def set_ready(self, ready: bool) -> None:
        self.ready = ready and not self._stopping
        self._changed.set()
        self._changed = asyncio.Event()

    def stop(self) -> None:
        self._stopping = True
        self.set_ready(False)

    async def Check(self, request: HealthCheckRequest, context: Any) -> HealthCheckResponse:
        if request.service not in self.names:
            await context.abort(grpc.StatusCode.NOT_FOUND, "No such service is here")
        return self._answer(request.service)

    async def List(self, request: object, context: Any) -> object:
        statuses = {name: self._answer(name) for name in self.names}
        return health_pb2.HealthListResponse(statuses=statuses)  # type: ignore[attr-defined]

    async def Watch(self, request: HealthCheckRequest, context: Any) -> None:
        # A watch needs no token, so no other limit counts it.
        if self._watchers.locked():
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "Too many watchers")
        async with self._watchers:
            async for answer in self._changes(request.service):
                await context.write(answer)

    async def _changes(self, name: str) -> AsyncIterator[HealthCheckResponse]:
        told = None
        while True:
            changed, answer = self._changed, self._answer(name)
            if answer != told:
                yield (told := answer)
            elif self._stopping:
                return
            else:
                await changed.wait()

    def _answer(self, name: str) -> HealthCheckResponse:
        if name not in self.names:
            return HealthCheckResponse(status="SERVICE_UNKNOWN")
        return HealthCheckResponse(status="SERVING" if self.ready else "NOT_SERVING")
