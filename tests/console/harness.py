"""People who use the console without a browser, and the harness that sets up their tables."""

import json
import secrets
import ssl
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import date, timedelta
from html import unescape
from html.parser import HTMLParser
from itertools import count

import httpx

from croupier.client.cage import Cage
from croupier.client.dealers import Dealers
from croupier.client.identity import Identity
from croupier.client.pit import Pit
from croupier.client.tables import Tables
from croupier.client.wallet import Wallet
from croupier.refusals import Refused
from croupier.seeds import packaged_seeds, read_table
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING
from croupier_console.web.cookies import Cookie, Cookies
from tests.support.waiting import PATIENCE_S

MARKUP = '<img src=x onerror="alert(1)"> & </title>{{ 7*7 }}'
PASSWORD, PIN = "a long enough password", "73194628"
# Each account has its own, or else one test's ban would make the next test's player a near match.
_birth_dates = (date(1981, 1, 1) + timedelta(days) for days in count())
# httpx would otherwise load every public authority for each client.
_TRUSTS_NOBODY = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def unique(name):
    return f"{name}-{secrets.token_hex(4)}"


class Forms(HTMLParser):
    """Each form's action, with its hidden fields."""

    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self.found.append((attributes.get("action", ""), {}))
        elif tag == "input" and attributes.get("type") == "hidden":
            self.found[-1][1][attributes["name"]] = attributes.get("value", "")


class Person(httpx.AsyncClient):
    def __init__(self, url, verify=_TRUSTS_NOBODY):
        super().__init__(
            base_url=url, verify=verify, follow_redirects=True, trust_env=False, timeout=PATIENCE_S
        )

    def carry(self, keys, token, cookie=Cookie.STAFF):
        self.cookies.set(Cookies(keys, secure=False).name(cookie), token)

    async def read(self, path):
        response = await self.get(path)
        assert response.status_code == 200, response.text
        return unescape(response.text)

    async def form(self, path, ending):
        """The action and hidden fields of the page's first form whose action ends so."""
        forms = Forms((await self.get(path)).text).found
        return next(form for form in forms if form[0].endswith(ending))

    async def submit(self, path, ending, status=200, **typed):
        action, hidden = await self.form(path, ending)
        response = await self.post(action, data=hidden | typed)
        assert response.status_code == status, response.text
        return unescape(response.text)

    @asynccontextmanager
    async def watching(self, path):
        async with self.stream("GET", path) as response:
            assert response.headers["content-type"] == "text/event-stream"
            lines = response.aiter_lines()
            yield (json.loads(line[5:]) async for line in lines if line.startswith("data:"))


class ConsoleHarness:
    """Sets up tables, accounts and staff through the SDK, as the floor's administrator."""

    def __init__(self, floor, connection, dealers, cleanup):
        self.floor, self._dealers, self._cleanup = floor, dealers, cleanup
        self.wallet, self.cage = Wallet(connection), Cage(connection)
        self.identity, self.tables = Identity(connection), Tables(dealers)
        self.pit = Pit(dealers)

    async def table(self, seed, *changes):
        """Opens a table with long clocks, so that a slow test misses no turn and no result."""
        table_id, clocks = unique("console"), ["time_to_act=5 min", "between_hands=1 min"]
        settings = read_table(packaged_seeds() / "tables" / f"{seed}.toml", [*clocks, *changes])
        await self.pit.open_table(table_id, settings)
        self._cleanup.push_async_callback(self._close, table_id)
        return table_id

    async def _close(self, table_id):
        try:
            await self.pit.set_status(table_id, TABLE_STATUS_CLOSING)
        except Refused as refused:
            if refused.reason != "TABLE_NOT_OPEN":
                raise

    async def account(self, name=""):
        return await self.cage.open_account(name or unique("Player"), next(_birth_dates), PIN)

    async def staff(self, role, name="Staff"):
        await self.identity.add_staff(username := unique("staff"), name, role, PASSWORD)
        return username

    async def seat_player(self, table_id, cents=200_00, spare_cents=0):
        """Seats a funded player. Gives their `Tables` client, their sitting and their token."""
        funded = await self.wallet.fund_demo_players([unique("rival")], cents + spare_cents)
        [player] = funded.players
        tables = Tables(self._dealers.as_bearer(player.token))
        sitting = (await tables.sit(table_id)).sitting
        await tables.buy_chips(table_id, sitting, cents)
        return tables, sitting, player.token

    async def person(self, role=None):
        person = await self._cleanup.enter_async_context(Person(self.floor.console_url))
        if role:
            person.carry(self.floor.keys, self.floor.issuer.issue(unique("staff"), role, 3_600_000))
        return person

    async def visitor(self):
        person = await self.person()
        await person.read(self.floor.console_link)
        return person


@asynccontextmanager
async def console_harness(floor):
    token = floor.token(ROLE_ADMINISTRATOR)
    async with (
        floor.connect("wallet", token) as connection,
        Dealers(
            floor.address("dealer"), token, patience_s=PATIENCE_S, physical_cards=True
        ) as dealers,
        AsyncExitStack() as cleanup,
    ):
        yield ConsoleHarness(floor, connection, dealers, cleanup)
