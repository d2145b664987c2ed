import asyncio

from croupier.runtime.sweeps import in_slices


async def test_other_work_runs_between_slices_and_may_change_the_collection():
    tables, seen = dict.fromkeys(range(500)), []
    asyncio.get_running_loop().call_soon(tables.clear)
    async for some in in_slices(tables):
        seen += some
    assert (seen, tables) == (list(range(500)), {})
