"""A player's table in Chromium, beside a dealer of the test's own, whose deck can be stacked."""

import asyncio
from contextlib import asynccontextmanager

import pytest
import pytest_asyncio
from playwright.async_api import expect

from croupier.cards.card import parse_cards
from croupier.client import actions
from croupier.client.players import Players
from croupier.client.waiting_lists import WaitingLists
from croupier.games.deck import Deck
from croupier.posted_rules import LANGUAGES
from croupier.seeds import packaged_seeds, read_table
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from croupier_console.web.cookies import Cookie, Cookies
from tests.console.chromium import button, needs_chromium
from tests.dealer.harness import DealerHarness, holdem
from tests.games.holdem.driver import stacked_deck
from tests.support.services import Services
from tests.support.waiting import eventually

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="session")]

PHONES = [{"width": 390, "height": 664}, {"width": 844, "height": 390}]
# What is wrong with the first screen: small text, a control out of reach, or seats that overlap.
FAULTS = """() => {
    const shown = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
    const box = (element) => element.getBoundingClientRect();
    const hasText = (each) => [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    const isOff = ({ left, top, right, bottom }) => left < 0 || top < 0 || right > innerWidth || bottom > innerHeight;
    const overlap = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
    const pieces = shown(".plate, .common, .pot:not(:empty), .pots p");
    return [
        ...shown("body *").filter((each) => hasText(each) && parseFloat(getComputedStyle(each).fontSize) < 11),
        ...shown("#play :is(button, input, select, summary, .plate, .card)").filter((each) => isOff(box(each))),
        ...shown("#play button").filter((each) => each.scrollWidth > each.clientWidth),
        ...pieces.filter((a) => pieces.some((b) => a !== b && overlap(box(a), box(b)))),
        ...shown("html").filter((each) => each.scrollWidth > innerWidth),
    ].map((each) => each.outerHTML.slice(0, 120));
}"""  # noqa: E501


class Room(DealerHarness):
    """The dealer's harness, with a console and a browser."""

    async def open(self, settings, stacks):
        """Deals a first hand. The first player has seat 1, and in Hold'em the button."""
        await self.pit("OpenTable", settings=settings)
        await self.pit("SetTableStatus", status=TABLE_STATUS_PAUSED)
        seats = [await self.join(f"p{place}", cents) for place, cents in enumerate(stacks)]
        await self.pit("SetTableStatus", status=TABLE_STATUS_OPEN)
        return seats

    @asynccontextmanager
    async def page_of(self, seat, address="", script="", **options):
        url = f"http://{address or self.hosts['console'].settings.http}"
        async with self.browser.tab(url, **options) as page:
            await self.set_cookie(page, url, Cookie.PLAYER, seat.token)
            await page.add_init_script(script)
            await page.goto(f"{url}/terminal/tables/t")
            yield page

    async def set_cookie(self, page, url, cookie, value):
        name = Cookies(self.services.keys, secure=False).name(cookie)
        await page.context.add_cookies([{"name": name, "value": value, "url": url}])

    async def plays(self, seat, action):
        async def turn():
            return next((t for t in (await self.look()).turns if t.sitting == seat.sitting), None)

        decision = (await eventually(turn)).decision
        await self.call(seat.token, "Act", sitting=seat.sitting, decision=decision, action=action)

    async def check_phones(self, page):
        """Leaves the page in English."""
        for language in sorted(LANGUAGES, reverse=True):
            await self.set_cookie(page, page.url.split("/terminal")[0], Cookie.LANGUAGE, language)
            await page.reload()
            for size in PHONES:
                await page.set_viewport_size(size)
                assert not (faults := await page.evaluate(FAULTS)), f"{language} {size}: {faults}"


@pytest_asyncio.fixture(loop_scope="session")
async def room(browser, database, nats, keys, tmp_path):
    """The `services` fixture is of no use here, since it is not in the browser's loop."""
    room = Room(Services(database, nats, keys, tmp_path))
    room.browser = browser
    try:
        await room.start("evaluator", "wallet", "dealer", "console")
        yield room
    finally:
        await room.services.close()


@pytest.fixture
def stack_deck(monkeypatch):
    return lambda cards: monkeypatch.setattr(Deck, "cards", lambda deck, hand: cards)


async def cards_of(locator):
    return set(await locator.evaluate_all("cards => cards.map(card => +card.dataset.card)"))


async def test_a_full_table_shows_a_split_a_side_pot_and_the_rake_and_fits_a_phone(
    room, stack_deck
):
    # From the small blind round to the button. The two short stacks make the same straight.
    hands = ["AsKs", "AhKh", "2c2d", "3c3d", "4c4d", "5c5d", "6c6d", "7c7d", "8c8d", "QsQd"]
    stack_deck(stacked_deck(hands, "Qc Jd Th 2s 9s"))
    settings = holdem(seats=10)
    settings.holdem.rake_basis_points, settings.holdem.rake_cap_cents = 500, 4_00
    me, small, big, *others = await room.open(settings, [200_00, 40_00, 40_00, *[100_00] * 7])
    async with room.page_of(me) as page:
        await room.plays(others[0], actions.raise_to(60_00))
        for seat in others[1:]:
            await room.plays(seat, actions.FOLD)
        await expect(button(page, "Call 60.00")).to_be_visible()
        await expect(page.locator(".stack:not(:empty)")).to_have_count(10)
        await room.check_phones(page)

        await button(page, "Call 60.00").tap()
        await room.plays(small, actions.CALL)
        await room.plays(big, actions.CALL)
        await expect(page.locator(".pots p")).to_have_text(["Main pot 160.00", "Side pot 1 40.00"])
        await room.play_to_showdown()

        await expect(page.locator(".pots p")).to_have_text(
            [
                "Main pot 160.00 · Split: p1 78.00, p2 78.00",
                "Side pot 1 40.00 · p0",
                "Rake 4.00",
            ]
        )
        assert await cards_of(page.locator(".common .wins")) == set(parse_cards("Qc Jd Th"))
        assert await cards_of(page.locator(".hand .wins")) == set(parse_cards("AsKs AhKh"))
        for size in PHONES:
            await page.set_viewport_size(size)
            assert await page.evaluate(FAULTS) == [], size


COUNT_NOTES = """
    window.notes = 0;
    OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => (notes += 0.5);
"""


async def test_a_hand_is_played_by_keyboard_alone_with_choices_made_in_advance(room):
    first, second, me = await room.open(holdem(), [100_00] * 3)
    async with room.page_of(me, script=COUNT_NOTES) as page:
        press, advance = page.keyboard.press, page.locator("#advance")
        await room.plays(first, actions.raise_to(6_00))
        await expect(advance).to_contain_text("Call 4.00")
        await press("v")
        await expect(advance.get_by_label("Call 4.00")).to_be_checked()

        # The bet changes, so the choice lapses and the player is asked.
        await room.plays(second, actions.raise_to(10_00))
        await expect(button(page, "Call 8.00")).to_be_visible()
        assert await page.evaluate("notes") == 2
        for key, amount in (("h", "23.00"), ("p", "36.00"), ("m", "100.00")):
            await press(key)
            await expect(button(page, f"Raise to {amount}")).to_be_visible()
        await press("c")
        await room.plays(first, actions.CALL)

        await expect(page.locator("#phase")).to_have_text("Flop")
        await press("x")
        await room.plays(second, actions.CHECK)
        await room.plays(first, actions.CHECK)
        await expect(page.locator("#phase")).to_have_text("Turn")
        await expect(advance.locator(":checked")).to_have_count(0)

        while await page.evaluate("document.activeElement.id") != "sound":
            await press("Tab")
        await press("Space")
        await room.plays(second, actions.CHECK)
        await expect(button(page, "Bet 2.00")).to_be_visible()
        assert await page.evaluate("notes") == 2
        await press("r")
        await room.plays(first, actions.FOLD)
        await room.plays(second, actions.FOLD)

        async with room.page_of(first) as rival:
            await expect(rival.locator("#outcome")).to_be_visible()
            await expect(rival.locator("#hand3 .card")).to_have_count(0)
            await expect(button(page, "Show")).to_be_visible()
            await press("o")
            await expect(rival.locator("#hand3 .card")).to_have_count(2)
            own = await cards_of(page.locator("#own-cards .card"))
            assert await cards_of(rival.locator("#hand3 .card")) == own
        await page.reload()
        await expect(page.get_by_label("Sound on my turn")).not_to_be_checked()


async def test_add_chips_keeps_its_amount_and_a_leaver_sees_the_result_and_the_cash_out(room):
    me, rival = await room.open(holdem(), [100_00] * 2)
    async with room.page_of(me, viewport=PHONES[0]) as page:
        await page.get_by_text("Add chips").click()
        for name in ("Buy chips", "Fold"):
            await expect(button(page, name)).to_be_in_viewport(ratio=1)
        await page.locator("#top-up").get_by_role("slider").fill("1234")
        for size in [*PHONES, {"width": 1280, "height": 720}]:
            await page.set_viewport_size(size)
            for name in ("Fold", "Call", "Raise"):
                await button(page, name).click(trial=True)
        await button(page, "Call").click()
        await room.plays(rival, actions.raise_to(10_00))
        await expect(button(page, "Call 8.00")).to_be_visible()
        await expect(button(page, "Buy chips 12.34")).to_be_visible()

        await button(page, "Leave").click()
        await page.keyboard.press("f")

        told = "Your last hand: −2.00.You left with 98.00, which goes back to your account."
        await expect(page.locator("#notices")).to_have_text(told)
        await expect(page.locator(".seat.own")).to_contain_text("−2.00")
        await expect(button(page, "Sit down")).to_be_visible()


async def test_a_time_out_folds_the_hand_and_offers_to_deal_the_player_in_again(room):
    me, _ = await room.open(holdem(action_ms=1_000), [100_00] * 2)
    async with room.page_of(me) as page:
        await expect(page.locator(".seat.own .note")).to_have_text("Sitting out")
        await expect(page.locator(".seat.own .who")).to_contain_text("−1.00")
        await expect(page.get_by_role("timer")).to_have_count(0)
        await button(page, "Deal me in").click()
        await expect(page.locator("#outcome")).to_be_visible()


async def test_grand_prix_names_its_bonuses_sets_a_card_aside_and_tells_of_a_held_win(
    room, stack_deck
):
    stack_deck(parse_cards("AsKsQs 2c3c4d 5c6c7d 8c9c2d 3d5d6d 8d9d2h 3h4h5h 6h JsTs"))
    seed = packaged_seeds() / "tables" / "grand-prix-5.toml"
    settings = read_table(seed, ["time_to_act=5 min", "between_hands=5 min"])
    me, *others = await room.open(settings, [500_00] * 7)
    async with room.page_of(me) as page:
        await page.get_by_label("Five-card bonus").check()
        await page.get_by_label("Three-card bonus").select_option("200")
        await expect(page.locator(".turn .primary")).to_have_text(
            "Bet 18.003 × 5.00 + bonuses 3.00"
        )
        async with room.page_of(others[0]) as phone:
            await room.check_phones(phone)
        await button(page, "Bet 18.00").click()
        await expect(page.locator(".own .chip")).to_have_count(5)
        for _ in others:
            await room.act()

        await expect(page.locator(".common .back")).to_have_count(3)
        await expect(page.locator(".set-aside")).to_have_count(0)
        await room.play_to_showdown()
        await expect(page.get_by_role("img", name="The card set aside")).to_be_visible()
        await expect(page.locator(".wins")).to_have_count(5)
        held = f"{room.facts('showdown')[0].results[0].held_cents / 100:,.2f}"
        await expect(page.locator("#notices")).to_contain_text(f"{held} of your win is held")
        await expect(page.locator(".own .held")).to_have_text(f"{held} held")
        for size in PHONES:
            await page.set_viewport_size(size)
            assert await page.evaluate(FAULTS) == [], size


@asynccontextmanager
async def cable(address):
    """A TCP proxy that passes nothing on, and closes nothing, while its event is clear."""
    plugged_in, tasks = asyncio.Event(), []

    async def pump(reader, writer):
        try:
            while chunk := await reader.read(1 << 16):
                await plugged_in.wait()
                writer.write(chunk)
        finally:
            writer.close()

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(*address.split(":"))
        tasks.extend(map(asyncio.create_task, (pump(reader, far_writer), pump(far_reader, writer))))

    plugged_in.set()
    server = await asyncio.start_server(connect, "127.0.0.1", 0)
    try:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", plugged_in
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def test_a_silent_network_cut_is_noticed_and_the_page_then_catches_up(room):
    rival, me = await room.open(holdem(), [100_00] * 2)
    async with (
        cable(room.hosts["console"].settings.http) as (address, plugged_in),
        room.page_of(me, address) as page,
        room.page_of(rival) as other,
    ):
        cards = await cards_of(page.locator("#own-cards .card"))
        await expect(page.locator("#offline")).to_be_hidden()
        plugged_in.clear()
        await button(other, "Raise to 4.00").click()
        await expect(other.locator(".pot")).to_have_text("Pot 6.00")
        await expect(page.locator("#offline")).to_be_visible()
        await expect(page.locator(".pot")).to_have_text("Pot 3.00")

        plugged_in.set()

        await expect(button(page, "Call 2.00")).to_be_visible()
        await expect(page.locator("#offline")).to_be_hidden()
        assert await cards_of(page.locator("#own-cards .card")) == cards


async def test_nicknames_reach_seats_and_the_queue_as_text_and_a_called_seat_is_held(room):
    me, leaver = await room.open(holdem(seats=2), [100_00] * 2)
    waiter = await room.player("waiter")
    for player, nickname in ((leaver, "Zoë O'Neil"), (waiter, "Kamil")):
        await Players(room.services.connect("wallet", player.token)).set_nickname(nickname)
    async with room.page_of(me) as page:
        await expect(page.locator(".who")).to_have_text(["p0", "Zoë O'Neil"])
        await room.call(waiter.token, "Sit", wait=True)
        await expect(page.locator("#waiting li")).to_have_text(["Kamil"])

        await button(page, "Fold").click()
        await room.call(leaver.token, "Leave", sitting=leaver.sitting)
        await expect(page.locator("#who2")).to_have_text("Kamil")
        await expect(page.locator("#waiting")).to_be_hidden()

        kamil = (await room.look()).view.sittings[1].sitting
        lists = WaitingLists(room.services.connect("wallet", (await room.player("next")).token))
        await lists.join("t")
        await room.call(waiter.token, "Leave", sitting=kamil)
        await expect(page.locator("#note2")).to_have_text("Seat held")
