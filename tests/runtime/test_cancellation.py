import asyncio

import pytest

from croupier.runtime.cancellation import preserve_cancellation


async def test_a_stop_wins_over_a_failure_that_comes_with_it():
    started = asyncio.Event()

    async def fail_when_stopped():
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            raise ConnectionError

    async def work():
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(fail_when_stopped())

    service = asyncio.create_task(preserve_cancellation(work()))
    await started.wait()
    service.cancel()
    with pytest.raises(asyncio.CancelledError):
        await service


async def test_a_failure_alone_is_raised():
    async def fail():
        raise ConnectionError

    with pytest.raises(ConnectionError):
        await preserve_cancellation(fail())
