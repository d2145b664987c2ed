"""A real browser."""

import asyncio
import os
import re
import shutil
import signal
from contextlib import asynccontextmanager, contextmanager, suppress
from urllib.parse import urlsplit

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.console.harness import Forms, console_harness
from tests.support.waiting import PATIENCE_S

# The headless shell is the same engine without a browser around it, and takes half the CPU time.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
CHROMIUM = next(filter(None, map(shutil.which, _PROGRAMS)), None)
# These stop Chromium from making requests of its own.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# These save CPU time: fewer processes and frames, no sound, and no optimising compiler.
FLAGS += [
    "--renderer-process-limit=1",
    "--fake-vsync-rate=30",
    "--disable-audio-output",
    "--audio-buffer-size=8192",
    "--in-process-gpu",
    "--disable-software-rasterizer",
    "--disable-site-isolation-trials",
    "--js-flags=--no-opt --no-maglev --no-sparkplug",
    "--enable-features=NetworkServiceInProcess2",
    "--disable-features=RenderDocument,ProactivelySwapBrowsingInstance,"
    "SpareRendererForSitePerProcess,"
    # The switch replaces Playwright's own, which has these.
    "AvoidUnnecessaryBeforeUnloadCheckSync,PaintHolding,HttpsUpgrades,MediaRouter,"
    "OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch",
]
# A page is laid out before its scripts have run, so the second rule makes a click wait for them.
# The first saves painting it, which changes no size, text or click. Remove it for a screenshot.
TEST_STYLES = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("@media screen { html { opacity: 0; } } body { pointer-events: none; }");
    document.adoptedStyleSheets = [sheet];
    addEventListener("DOMContentLoaded", () => sheet.deleteRule(1));
}"""

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
expect.set_options(timeout=PATIENCE_S * 1000)


class Chromium:
    """Uses its contexts again, since a new one must start a process and load every file anew."""

    def __init__(self, browser, base_url):
        self._browser, self._base_url, self._idle = browser, base_url, []

    @asynccontextmanager
    async def tab(self, url="", viewport=None):
        """A tab with no cookies and nothing stored, which shares none with another in use.

        No script may fail, break the policy or ask any address but `url` for anything.
        """
        url, faults, hosts = urlsplit(url or self._base_url), [], set()
        listeners = {
            "weberror": lambda fault: faults.append(fault.error),
            "dialog": lambda dialog: faults.append(dialog.message),
            "console": lambda line: "Security Policy" in line.text and faults.append(line.text),
            "request": lambda request: hosts.add(urlsplit(request.url).netloc),
        }
        context, devtools = self._idle.pop() if self._idle else await self._new_context()
        await context.clear_cookies()
        stored = {"origin": f"{url.scheme}://{url.netloc}", "storageTypes": "local_storage"}
        await devtools.send("Storage.clearDataForOrigin", stored)
        for event, listener in listeners.items():
            context.on(event, listener)
        try:
            page = await context.new_page()
            if viewport:
                await page.set_viewport_size(viewport)
            yield page
        finally:
            # Closing has no deadline of its own, and can hang. The browser's end closes tabs too.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._put_away(context, devtools), 10)
            for event, listener in listeners.items():
                context.remove_listener(event, listener)
        assert not faults
        assert hosts == {url.netloc}

    async def _new_context(self):
        context = await self._browser.new_context(
            base_url=self._base_url, reduced_motion="reduce", has_touch=True, locale="en-CA"
        )
        context.set_default_timeout(PATIENCE_S * 1000)
        await context.add_init_script(TEST_STYLES)
        # The first tab stays blank, and keeps the process alive.
        return context, await context.new_cdp_session(await context.new_page())

    async def _put_away(self, context, devtools):
        blank, *tabs = context.pages
        for tab in tabs:
            await tab.close()
        # `page.clock` changes the whole context, and cannot be undone.
        if await blank.evaluate("Date.isFake"):
            await context.close()
        else:
            await context.set_offline(False)
            self._idle.append((context, devtools))


@asynccontextmanager
async def chromium(base_url):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield Chromium(browser, base_url)


def button(page, name):
    return page.get_by_role("button", name=re.compile(f"^{name}"))


async def post_unseen(page, path, action, **typed):
    """Sends a form of the page at `path` with the tab's cookies, and draws neither page."""
    forms = dict(Forms(await (await page.request.get(path)).text()).found)
    response = await page.request.post(action, form=forms[action] | typed, max_redirects=0)
    assert response.status == 303, await response.text()


async def sit_down(page, table_id):
    await page.goto(f"/terminal/tables/{table_id}")
    await button(page, "Sit down").tap()
    await expect(page.locator(".seat.own")).to_be_visible()


@pytest_asyncio.fixture(name="harness", loop_scope="session")
async def harness_in_the_browsers_loop(floor):
    async with console_harness(floor) as harness:
        yield harness


@contextmanager
def hung(floor, service):
    os.kill(pid := floor.pids()[service], signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)
