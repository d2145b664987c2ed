import pytest
import pytest_asyncio

from tests.console.chromium import chromium, tab_in
from tests.console.harness import console_harness


@pytest.fixture
async def harness(floor):
    async with console_harness(floor) as harness:
        yield harness


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with chromium() as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser, floor):
    """A visitor's tab."""
    async with tab_in(browser, floor.console_url) as page:
        await page.context.request.get(floor.console_link, max_redirects=0)
        yield page
