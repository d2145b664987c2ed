"""Staff at the cage, in a browser."""

import random
import string
from datetime import date, timedelta

from playwright.async_api import expect

from tests.console.chromium import button, post_unseen
from tests.console.harness import PASSWORD, PIN
from tests.console.plain_tab import PlainTab

PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}
_PEOPLE = random.Random(15)


async def sign_in(page, harness, role):
    """Signs in as a new member of staff, drawing no page, and gives their username."""
    username = await harness.staff(role)
    await post_unseen(page, "/sign-in", "/sign-in", username=username, password=PASSWORD)
    return username


async def plain_tab_of(harness, role):
    """A new member of staff's tab with no browser, and their username."""
    username, tab = await harness.staff(role), PlainTab(await harness.person())
    await tab.goto("/sign-in")
    await tab.send("/sign-in", username=username, password=PASSWORD)
    return tab, username


async def go_on_in(page, tab):
    """Opens in the browser what a tab with no browser shows, as the same person."""
    cookies, url = tab.person.cookies.items(), str(tab.person.base_url)
    await page.context.clear_cookies()
    await page.context.add_cookies([{"name": n, "value": v, "url": url} for n, v in cookies])
    await page.goto(str(tab.url))


def new_surname():
    return "".join(_PEOPLE.choices(string.ascii_lowercase, k=10)).capitalize()


async def new_player(harness, name="", document=""):
    """An account that is near no other on the shared floor."""
    born = date(1940, 1, 1) + timedelta(days=_PEOPLE.randrange(14_000))
    return await harness.cage.open_account(name or f"Ann {new_surname()}", born, PIN, document)


async def visit(page, player):
    await page.goto(f"/cage/players/{player.player_id}")


async def send(page, ending, name, /, *, approver="", **typed):
    """Fills in the form whose action ends so, unfolding it if need be, and presses its button."""
    await page.wait_for_load_state()
    form = page.locator(f"form[action$='{ending}']")
    if not await form.is_visible():
        await page.locator("details", has=form).locator("summary").click()
    signature = {"approver": approver, "approver_password": PASSWORD} if approver else {}
    for field_name, value in (typed | signature).items():
        field = form.locator(f"[name={field_name}]")
        is_choice = await form.locator(f"select[name={field_name}]").is_visible()
        await (field.select_option(value) if is_choice else field.fill(value))
    await button(form, name).press("Enter")


async def confirm(page, *shown):
    for text in shown:
        await expect(page.get_by_role("dialog")).to_contain_text(text)
    await button(page, "Confirm").click()


async def move_cash(page, ending, amount):
    """Takes or pays cash, and waits for the receipt."""
    await send(page, ending, "(Take|Pay) cash", amount=amount)
    async with page.expect_navigation():
        await confirm(page)


async def is_told(page, text):
    await expect(page.locator("main .notice")).to_contain_text(text)


async def is_refused(page, text):
    await expect(page.locator("main .error:visible")).to_contain_text(text)


async def fits(page):
    """Whether the page needs no scrolling sideways, as a whole or in any of its panels."""
    return await page.evaluate(
        "[document.documentElement, ...document.querySelectorAll('.panel, #receipt')]"
        ".every((part) => part.scrollWidth <= part.clientWidth)"
    )
