"""Hold'em tables whose players are all at browsers, and do everything through the console."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from itertools import count
from random import Random

from bench.browser import Browser, Console, TurnForm
from bench.terminals import SEATS, SETTINGS
from croupier.client.dealers import Dealers
from croupier.client.pit import Pit
from croupier.client.wallet import Wallet
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from croupier.v1.table_pb2 import TableSettings
from croupier_ops.local.data_folder import DataFolder

_TABLES_FILLED_AT_ONCE = 10
_FROZEN_S = 60
# How likely each kind of action is, where it is offered.
_WEIGHTS = {"fold": 4, "check": 12, "call": 4, "bet": 4, "raise": 1, "show": 1, "muck": 1}


class BrowserTable:
    def __init__(
        self, table_id: str, console: Console, wallet: Wallet, tasks: asyncio.TaskGroup
    ) -> None:
        self.id, self._path = table_id, f"/terminal/tables/{table_id}"
        self._console, self._wallet, self._tasks = console, wallet, tasks
        self._random, self._visitors = Random(table_id), count()
        self._pages: dict[Browser, list[asyncio.Task[None]]] = {}
        self._turns = asyncio.Queue[tuple[Browser, TurnForm]]()
        self._offered = 0
        self._redrawn = asyncio.Event()

    async def seat_newcomer(self, *, by_the_lobby: bool = False) -> Browser:
        cents = SETTINGS.max_buy_in_cents
        funded = await self._wallet.fund_demo_players([f"{self.id}-{next(self._visitors)}"], cents)
        browser = Browser(self._console, funded.players[0].token)
        if by_the_lobby:
            await browser.get("/terminal")
            await browser.get(self._path)
        await browser.post(f"{self._path}/sit", {"cents": cents, "post_blind": "on"})
        return browser

    def open_page(self, browser: Browser) -> None:
        page = (
            browser.follow(self.id, partial(self._on_redraw, browser)),
            browser.check_session(),
        )
        self._pages[browser] = [self._tasks.create_task(each) for each in page]

    async def act(self) -> None:
        """Taps a button for the open turn, and returns when every page shows what was done."""
        browser, form = await self._turns.get()
        [kind] = self._random.choices(form.kinds, [_WEIGHTS[kind] for kind in form.kinds])
        await self._tap(browser, form, kind)

    async def replace_player(self) -> None:
        """The next player who can fold does so and leaves, and a new one sits down."""
        browser, form = await self._turns.get()
        while "fold" not in form.kinds:
            await self._tap(browser, form, form.kinds[0])
            browser, form = await self._turns.get()
        await browser.post(f"{self._path}/leave", {"sitting": form.fields["sitting"]})
        await self._tap(browser, form, "fold")
        await browser.get("/terminal/hands")
        self._close(browser)
        self.open_page(await self.seat_newcomer(by_the_lobby=True))

    def close(self) -> None:
        for browser in list(self._pages):
            self._close(browser)

    def _close(self, browser: Browser) -> None:
        for task in self._pages.pop(browser):
            task.cancel()
        browser.close()

    async def _tap(self, browser: Browser, form: TurnForm, kind: str) -> None:
        await browser.post(f"{self._path}/act", form.fields | {"kind": kind})
        decision = int(form.fields["decision"])
        async with asyncio.timeout(_FROZEN_S):
            while any(each.last_decided < decision for each in self._pages):
                self._redrawn.clear()
                await self._redrawn.wait()

    def _on_redraw(self, browser: Browser, form: TurnForm | None) -> None:
        self._redrawn.set()
        if form and (decision := int(form.fields["decision"])) > self._offered:
            self._offered = decision
            self._turns.put_nowait((browser, form))


@asynccontextmanager
async def browser_tables(
    floor: DataFolder, count: int, *, spare_seats: int = 0
) -> AsyncIterator[list[BrowserTable]]:
    """Opens tables, and seats six players at each."""
    token, console = floor.token(ROLE_ADMINISTRATOR), Console(floor)
    settings, slots = TableSettings(), asyncio.Semaphore(_TABLES_FILLED_AT_ONCE)
    settings.CopyFrom(SETTINGS)
    settings.seats += spare_seats

    async def fill(table: BrowserTable) -> None:
        async with slots:
            await pit.open_table(table.id, settings)
            for browser in await asyncio.gather(*(table.seat_newcomer() for _ in range(SEATS))):
                table.open_page(browser)
            await table.act()

    async with AsyncExitStack() as exits:
        enter = exits.enter_async_context
        wallet = Wallet(await enter(floor.connect("wallet", token)))
        pit = Pit(await enter(Dealers(floor.address("dealer"), token)))
        tasks = await enter(asyncio.TaskGroup())
        tables = [
            exits.enter_context(closing(BrowserTable(f"browsers-{number}", console, wallet, tasks)))
            for number in range(count)
        ]
        await asyncio.gather(*map(fill, tables))
        yield tables
