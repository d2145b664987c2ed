import pytest

from tests.client.harness import harness_on


@pytest.fixture
async def harness(floor):
    async with harness_on(floor) as harness:
        yield harness
