"""One call's answer, shared for a moment among all who ask."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

Answer = TypeVar("Answer")

FRESH_S = 1.0


class SharedRead(Generic[Answer]):
    """A failure is shared too, so that no number of visitors adds to a service's load."""

    def __init__(
        self,
        read: Callable[[], Awaitable[Answer]],
        fresh_s: Callable[[Answer], float] = lambda _: 0,
    ) -> None:
        self._read, self._fresh_s = read, fresh_s
        self._task: asyncio.Task[tuple[Answer, float]] | None = None
        self._fresh_until = 0.0

    async def get(self) -> Answer:
        return (await self.with_age())[0]

    async def with_age(self) -> tuple[Answer, int]:
        """Also gives how many milliseconds ago the answer came."""
        if not self._task or (self._task.done() and time.monotonic() >= self._fresh_until):
            self._task = asyncio.create_task(self._run())
        answer, answered_at = await asyncio.shield(self._task)
        return answer, round(1000 * (time.monotonic() - answered_at))

    def invalidate(self) -> None:
        self._task = None

    async def _run(self) -> tuple[Answer, float]:
        fresh_s = FRESH_S
        try:
            answer = await self._read()
            fresh_s = max(FRESH_S, self._fresh_s(answer))
            return answer, time.monotonic()
        finally:
            self._fresh_until = time.monotonic() + fresh_s
