"""The console beside the wallet of a floor for real money."""

import shutil
import ssl

import pytest
from playwright.async_api import expect

from croupier.cards.card import parse_cards
from croupier.runtime.errors import SetupError
from croupier.runtime.security.demo_link import demo_link
from croupier.runtime.security.keys import Keys
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier_console.web.cookies import Cookie, Cookies
from croupier_ops.local.certificates import make_certificates
from tests.console.chromium import button, chromium, needs_chromium
from tests.console.harness import PASSWORD, PIN, Person
from tests.wallet.conftest import harness, new_harness  # noqa: F401
from tests.wallet.harness import seeded


@pytest.fixture
def wallet(harness):  # noqa: F811
    return harness


@pytest.fixture
async def person(services, wallet, tmp_path):
    """The console has no private key."""
    public = tmp_path / "public-keys"
    shutil.copytree(services.keys.folder, public, ignore=shutil.ignore_patterns("*.key"))
    host = await services.start("console", demo=False, keys=public)
    async with Person(f"http://{host.settings.http}/") as person:
        yield person


async def test_a_demo_link_opens_nothing_even_if_the_console_is_told_that_it_is_a_demo(
    services, person
):
    assert (await person.get(demo_link("/", services.keys))).status_code == 403

    misled = await services.start("console", demo=True, grpc="127.0.0.1:0")
    async with Person(f"http://{misled.settings.http}/") as stranger:
        assert "made as a demo" in (await stranger.get(demo_link("/", services.keys))).text
        assert (await stranger.get("/cage")).url.path == "/sign-in"


async def test_a_player_signs_in_by_card_and_pin_at_an_enrolled_terminal(services, wallet, person):
    player, sign_in_path = await wallet.account(), "/terminal/sign-in"
    terminal = await wallet.identity.add_terminal("Pit 1, seat 3")
    person.headers["accept-language"] = "de, fr-CA;q=0.8"
    _, hidden = await person.form(sign_in_path, "/enrol")
    card = hidden | {"card": player.card_number, "pin": PIN}

    assert "pas inscrit" in (await person.post(sign_in_path, data=card)).text
    assert "périmé" in await person.submit(sign_in_path, "/enrol", 403, code="0000")
    assert "Pit 1, seat 3" in await person.submit(sign_in_path, "/enrol", code=terminal.code)
    assert "NIP est erroné" in (await person.post(sign_in_path, data=card | {"pin": "0000"})).text
    response = await person.post(sign_in_path, data=card, follow_redirects=False)

    assert response.headers["location"] == "/terminal"
    token = person.cookies[Cookies(services.keys, secure=False).name(Cookie.PLAYER)]
    caller = wallet.host.tokens.verify(token)
    assert (caller.subject, caller.terminal) == (player.player_id, terminal.terminal_id)


async def test_held_wins_and_a_frozen_table_are_decided_with_a_second_supervisor(
    services, wallet, person
):
    player, table = await wallet.player(100_00), wallet.table("prix", seeded("grand-prix-5"))
    sitting, royal = await table.join(player, 100_00), parse_cards("As Ks Qs Js Ts")
    for _ in range(2):
        table.grand_prix(sitting, royal, bet=5_00, net=10_000_00, held=5_000_00)
    table.leave(sitting, 99_999_00)
    table.grand_prix(sitting, royal, bet=5_00, net=0, held=7_00)
    await wallet.money(player)
    await wallet.identity.add_staff("second", "Second", ROLE_SUPERVISOR, PASSWORD)
    person.carry(services.keys, services.token(ROLE_SUPERVISOR, "staff:first"))
    path = "/floor/approvals"
    signed = {"approver": "second", "approver_password": PASSWORD, "reason": "checked"}

    floor = await person.read("/floor")
    for alert in ("Frozen tables: 1", "Wins to approve: 2", "Dealer is not answering"):
        assert alert in floor
    await person.submit(path, "/approve")
    await person.submit(path, "/reject", 403, reason="alone")
    await person.submit(path, "/reject", **signed)
    assert "also holds 7.00 from hand 3" in await person.read(path)
    await person.submit(path, "/release", **signed, **{f"owed-{sitting}": "20,100.00"})
    page = await person.submit(path, "/reject", **signed)

    assert "No win is waiting" in page and "No table is frozen" in page
    assert await wallet.money(player) == (25_100_00, 0, 0)


@needs_chromium
async def test_a_second_click_on_approve_pays_no_other_win(services, wallet, person):
    player, table = await wallet.player(100_00), wallet.table("prix", seeded("grand-prix-5"))
    sitting, royal = await table.join(player, 100_00), parse_cards("As Ks Qs Js Ts")
    for _ in range(3):
        table.grand_prix(sitting, royal, bet=5_00, net=10_000_00, held=5_000_00)
    await wallet.money(player)
    url, name = str(person.base_url), Cookies(services.keys, secure=False).name(Cookie.STAFF)
    token = services.token(ROLE_SUPERVISOR, "staff:first")

    async with chromium(url) as browser, browser.tab() as page:
        await page.context.add_cookies([{"name": name, "value": token, "url": url}])
        await page.goto("/floor/approvals?done=approved")
        await button(page, "Approve and pay").first.click()
        await expect(page.locator(".case .notice")).to_have_text("The win is paid to the player.")
        await expect(page.locator(".cover")).to_have_count(0)
        await page.mouse.down()
        await page.mouse.up()
        await expect(page.locator("[aria-busy=true] button:visible")).to_have_count(0)
        await page.get_by_role("link", name="Refresh the list").click()
        await expect(button(page, "Approve and pay")).to_have_count(2)

    assert (await wallet.money(player))[2] == 10_000_00


async def test_with_tls_cookies_are_secure_and_the_certificates_hosts_are_served(
    services, tmp_path
):
    make_certificates(tls := tmp_path / "tls", ["floor.example"])
    files = {"tls_cert": tls / "server.pem", "tls_key": tls / "server.key"}
    host = await services.start("console", demo=False, tls_ca=tls / "ca.pem", **files)
    trust = ssl.create_default_context(cafile=tls / "ca.pem")

    async with Person(f"https://{host.settings.http}/", trust) as person:
        cookie = (await person.get("/sign-in")).headers["set-cookie"]
        for name, status in (("floor.example", 200), ("other.example", 400)):
            assert (await person.get("/sign-in", headers={"host": name})).status_code == status

    assert cookie.startswith("__Host-croupier-")
    assert {"Secure", "HttpOnly", "SameSite=lax", "Path=/"} <= set(cookie.split("; "))


async def test_a_taken_port_is_a_setup_error(services):
    address = (await services.start("console")).settings.http
    with pytest.raises(SetupError, match=f"Cannot serve the console at {address}"):
        await services.start("console", http=address)


def test_two_floors_have_cookies_of_different_names(keys, tmp_path):
    floors = [Cookies(each, secure=False) for each in (keys, Keys.create(tmp_path / "other"))]
    assert floors[0].name(Cookie.STAFF) != floors[1].name(Cookie.STAFF)
