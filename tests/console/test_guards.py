"""Who gets in, and what every request must pass, over plain HTTP."""

import asyncio
import re
from contextlib import AsyncExitStack, closing
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from croupier.runtime.security.identity import Tokens
from croupier.v1 import access_pb2 as roles
from croupier_console.app import ROUTES
from croupier_console.web.cookies import Cookie, Cookies
from croupier_console.web.middleware import MAX_BODY_BYTES
from croupier_console.web.server import MAX_HEADER_BYTES
from croupier_console.web.sse import MAX_STREAMS_EACH
from croupier_console.web.static_files import STATIC
from tests.console.harness import PASSWORD, PIN
from tests.support.waiting import eventually

CASHIER, SUPERVISOR = roles.ROLE_CASHIER, roles.ROLE_SUPERVISOR
AUDITOR, ADMINISTRATOR = roles.ROLE_AUDITOR, roles.ROLE_ADMINISTRATOR
PUBLIC = {
    "/",
    "/board",
    "/clock/{name}",
    "/language",
    "/sign-in",
    "/sign-out",
    *(f"/terminal/{name}" for name in ("sign-in", "sign-out", "enrol", "guest", "language")),
}


def guarded_routes():
    return [
        (max(route.methods - {"HEAD"}), re.sub(r"\{\w+\}", "1", route.path))
        for route in ROUTES
        if route.path not in PUBLIC
    ]


async def test_every_page_but_the_sign_ins_sends_a_stranger_to_sign_in(harness):
    stranger = await harness.person()
    for method, path in guarded_routes():
        response = await stranger.request(method, path, follow_redirects=False)
        sign_in_path = "/terminal/sign-in" if path.startswith("/terminal") else "/sign-in"
        location = response.headers["location"].partition("?")[0]
        assert (response.status_code, location) == (303, sign_in_path), path


@pytest.mark.parametrize(
    ("role", "home", "closed"),
    [
        (CASHIER, "/cage", {"/floor/approvals", "/audit", "/audit/report"}),
        (SUPERVISOR, "/floor", set()),
        (AUDITOR, "/audit", set()),
        (ADMINISTRATOR, "/floor", set()),
    ],
)
async def test_each_role_opens_the_pages_of_the_calls_that_it_may_make(harness, role, home, closed):
    person = await harness.person(role)
    assert (await person.get("/")).url.path == home
    for path in ("/floor", "/floor/tables/holdem-1-2", "/floor/approvals", "/cage", "/audit"):
        assert (await person.get(path)).status_code == (403 if path in closed else 200), path
    assert ("/audit/report" in await person.read("/cage")) == ("/audit/report" not in closed)


async def test_a_role_can_neither_see_nor_send_a_form_that_is_not_its_own(harness):
    player, table_id = await harness.account(), await harness.table("holdem-1-2")
    for role, path, ending, fields in [
        (AUDITOR, f"/cage/players/{player.player_id}", "/deposit", {"amount": "5"}),
        (CASHIER, f"/floor/tables/{table_id}", "/status", {"order": "pause"}),
    ]:
        person = await harness.person(role)
        assert path + ending not in await person.read(path)
        _, hidden = await person.form(path, "/sign-out")
        assert (await person.post(path + ending, data=hidden | fields)).status_code == 403


async def test_a_players_token_opens_no_page_of_the_staff(harness):
    person, [player] = (
        await harness.person(),
        (await harness.wallet.fund_demo_players(["p"], 0)).players,
    )
    person.carry(harness.floor.keys, player.token)
    for method, path in guarded_routes():
        if not path.startswith("/terminal"):
            assert (await person.request(method, path)).status_code == 403, path


async def test_only_the_printed_link_lets_a_visitor_in_and_again_as_the_same_guest(harness):
    person = await harness.person()
    assert (await person.get("/?pass=guéss")).status_code == 403
    assert (await person.get("/floor")).url.path == "/sign-in"
    await person.submit("/terminal", "/language", language="en")
    _, hidden = await person.form("/terminal", "/language")
    assert (await person.post("/terminal/guest", data=hidden)).status_code == 403

    guests = set()
    for _ in range(2):
        assert (await person.get(harness.floor.console_link)).url.path == "/floor"
        guests |= set(re.findall(r"demo-visitor-\w+", await person.read("/cage")))
    assert len(guests) == 1
    await person.submit("/terminal", "/sign-out")
    assert "10,000.00" in await person.submit("/terminal", "/guest")


async def test_a_form_needs_this_browsers_token_and_this_consoles_origin(harness):
    player = await harness.account()
    path, cashier = f"/cage/players/{player.player_id}", await harness.person(CASHIER)
    action, hidden = await cashier.form(path, "/deposit")
    _, anothers = await (await harness.person(CASHIER)).form(path, "/deposit")
    fields = hidden | {"amount": "5"}
    for changes, origin in [
        ({"csrf": ""}, None),
        ({"csrf": "é"}, None),
        ({"csrf": anothers["csrf"]}, None),
        ({}, "null"),
        ({}, "http://127.0.0.1"),
    ]:
        headers = {"origin": origin} if origin else {}
        response = await cashier.post(action, data=fields | changes, headers=headers)
        assert response.status_code == 403
    assert (await harness.wallet.balance(player.player_id)).total_cents == 0


async def test_every_form_is_checked(harness):
    player, staff = await harness.visitor(), await harness.person(ADMINISTRATOR)
    for route in ROUTES:
        if "POST" in route.methods:
            person = player if route.path.startswith("/terminal") else staff
            response = await person.post(re.sub(r"\{\w+\}", "1", route.path))
            assert "not from this console" in response.text, route.path


async def test_every_response_carries_the_policy_and_no_page_is_stored(harness):
    visitor = await harness.visitor()
    script = f"{STATIC}/page.js"
    for path in ("/floor", "/terminal", "/nowhere", script, f"{STATIC}/nothing.js"):
        response = await visitor.get(path)
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and "http" not in policy
        assert response.headers["x-content-type-options"] == "nosniff"
        caching = "max-age=31536000, immutable" if path == script else "no-store"
        assert response.headers["cache-control"] == caching


async def test_a_page_of_another_version_gets_its_files_but_may_not_keep_them(harness):
    person = await harness.person()
    assert f'src="{STATIC}/page.js"' in await person.read("/sign-in")
    own, other = [await person.get(f"{path}/page.js") for path in (STATIC, "/static/0123")]
    assert (other.status_code, other.text) == (200, own.text)
    assert other.headers["cache-control"] == "no-store"
    assert (await person.get(f"{STATIC}/nothing.js")).status_code == 404


async def test_another_host_name_and_a_large_body_are_refused(harness):
    person = await harness.person()
    assert (await person.get("/sign-in", headers={"host": "casino.invalid"})).status_code == 400
    assert (await person.get("/sign-in", headers={"host": "localhost:1"})).status_code == 200
    response = await person.post("/sign-in", data={"username": "x" * MAX_BODY_BYTES})
    assert response.status_code == 413


async def test_headers_that_never_end_are_refused(harness):
    url = urlsplit(harness.floor.console_url)
    reader, writer = await asyncio.open_connection(url.hostname, url.port)
    with closing(writer):
        writer.write(b"GET /sign-in HTTP/1.1\r\ncookie: ".ljust(MAX_HEADER_BYTES + 1, b"x"))
        answer = await reader.read()
    assert answer.startswith(b"HTTP/1.1 400")
    assert answer.endswith(b"The headers are longer than 65,536 bytes.")


async def test_requests_sent_without_waiting_for_answers_do_not_pile_up(harness):
    url = urlsplit(harness.floor.console_url)
    request = f"GET /sign-in HTTP/1.1\r\nhost: {url.netloc}\r\n".encode()

    async def statuses(count):
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        with closing(writer):
            writer.write((request + b"\r\n") * (count - 1) + request + b"connection: close\r\n\r\n")
            return re.findall(rb"HTTP/1.1 (\d+)", await reader.read())

    assert await statuses(2) == [b"200", b"200"]
    assert await statuses(10) == [b"400"]


async def test_the_limit_on_headers_is_for_each_request(harness):
    person, headers = await harness.person(), {"x-long": "x" * (MAX_HEADER_BYTES // 2)}
    for _ in range(3):
        assert (await person.get("/sign-in", headers=headers)).status_code == 200


async def test_a_person_has_a_limited_number_of_live_pages_and_gets_them_back(harness):
    person, path = await harness.person(CASHIER), "/floor/tables/holdem-1-2/live"

    async def status():
        async with person.stream("GET", path) as response:
            return response.status_code

    async def is_free():
        return await status() == 200

    async with AsyncExitStack() as streams:
        for _ in range(MAX_STREAMS_EACH):
            await streams.enter_async_context(person.watching(path))
        assert await status() == 429
    await eventually(is_free)


async def test_signing_out_ends_the_session_and_its_live_pages(harness):
    person, username = await harness.person(), await harness.staff(SUPERVISOR)
    await person.submit("/sign-in", "/sign-in", username=username, password=PASSWORD)
    cookies = dict(person.cookies)
    async with person.watching("/floor/live") as frames:
        assert "Balanced to the cent" in await anext(frames)
        await person.submit("/floor", "/sign-out")
        async for _ in frames:
            pass

    thief = await harness.person()
    thief.cookies.update(cookies)
    assert (await thief.get("/floor")).url.path == "/sign-in"


async def test_a_player_is_kept_signed_in_by_activity_and_not_by_looking_on(harness):
    player, terminal = await harness.account(), await harness.identity.add_terminal("T")
    person, sign_in_path = await harness.person(), "/terminal/sign-in"
    await person.submit(sign_in_path, "/enrol", code=terminal.code)
    await person.submit(sign_in_path, sign_in_path, card=player.card_number, pin=PIN)
    name = Cookies(harness.floor.keys, secure=False).name(Cookie.PLAYER)
    caller = Tokens(harness.floor.keys.token_public_keys, lambda _: False).verify(
        person.cookies[name]
    )
    person.cookies.clear()
    older = replace(
        caller, issued_ms=caller.issued_ms - 120_000, expires_ms=caller.expires_ms - 120_000
    )
    person.carry(harness.floor.keys, harness.floor.issuer.sign(older), Cookie.PLAYER)

    assert name not in (await person.get("/terminal/tables/holdem-1-2")).cookies
    lobby = await person.get("/terminal")
    assert name in lobby.cookies
    assert re.search(r'content="\d{3}; url=/terminal/sign-in"', lobby.text)
    person.cookies.clear()
    person.carry(harness.floor.keys, lobby.cookies[name], Cookie.PLAYER)
    again = await person.get("/terminal")
    assert again.url.path == "/terminal" and name not in again.cookies, "renewed twice"
