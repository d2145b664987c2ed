import pytest

from tests.client.harness import club_on


@pytest.fixture
async def club(floor):
    async with club_on(floor) as club:
        yield club
