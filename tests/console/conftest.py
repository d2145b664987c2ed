import shutil

import pytest
import pytest_asyncio

from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.supervisor import running
from tests.console.chromium import chromium
from tests.console.harness import console_harness
from tests.console.plain_tab import PlainTab


@pytest.fixture(scope="package")
def floor(tmp_path_factory):
    """One demo floor for all the files that a process runs, whichever they are.

    So a test counts only what it has made, and leaves the floor's own tables as it found them.
    """
    with running(DataFolder.create(tmp_path_factory.mktemp("floor"), demo=True)) as floor:
        yield floor
    shutil.rmtree(floor.postgres.folder)


@pytest.fixture
async def harness(floor):
    async with console_harness(floor) as harness:
        yield harness


@pytest.fixture
async def tab(harness):
    """A visitor's tab, with no browser."""
    return PlainTab(await harness.visitor())


@pytest_asyncio.fixture(scope="package", loop_scope="session")
async def browser(floor):
    async with chromium(floor.console_url) as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="session")
async def page(browser, floor):
    """A visitor's tab."""
    async with browser.tab() as page:
        await page.context.request.get(floor.console_link, max_redirects=0)
        yield page
