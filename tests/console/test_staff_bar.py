"""The bar at the top of staff's pages, in Chromium."""

import pytest

from croupier.posted_rules import LANGUAGES
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from tests.console.cage_browser import sign_in
from tests.console.chromium import (
    harness_in_the_browsers_loop,  # noqa: F401
    needs_chromium,
)

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]


async def test_sign_out_stays_on_the_first_line_at_any_desktop_width(page, harness):
    await sign_in(page, harness, ROLE_ADMINISTRATOR)
    await page.goto("/")
    for language in LANGUAGES:
        async with page.expect_navigation():
            await page.locator(f".languages [value={language}]").tap()
        for width in (920, 1200, 1280):
            await page.set_viewport_size({"width": width, "height": 800})
            brand = await page.locator(".brand").bounding_box()
            button = await page.locator("form[action='/sign-out'] button").bounding_box()
            assert button["y"] < brand["y"] + brand["height"], (language, width)
            assert button["x"] + button["width"] <= width, (language, width)
