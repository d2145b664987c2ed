"""The floor's page asks the dealers for closed tables, a page at a time."""

import asyncio
import html
import re

from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING
from croupier_console.pages.floor import TABLES_A_PAGE
from croupier_console.web.cookies import Cookie
from tests.console.harness import Person, unique
from tests.dealer.harness import DealerHarness, holdem
from tests.support.control import write_control
from tests.support.waiting import eventually


async def test_closed_tables_are_paged_through_and_stay_off_the_first_page(harness):
    prefix, settings = unique("old"), (await harness.tables.get("holdem-1-2")).view.settings
    table_ids = [f"{prefix}-{number:02}" for number in range(TABLES_A_PAGE + 2)]
    await asyncio.gather(*(harness.pit.open_table(each, settings) for each in table_ids))
    await asyncio.gather(*(harness.pit.set_status(t, TABLE_STATUS_CLOSING) for t in table_ids))
    supervisor = await harness.person(ROLE_SUPERVISOR)

    def shown(page):
        return re.findall(rf'/floor/tables/({prefix}-\d+)"', page)

    for state in ("closed", ""):
        first = await supervisor.read(f"/floor?state={state}&find={prefix}")
        link = html.unescape(re.search(r'href="([^"]*)">Next<', first)[1])
        second = await supervisor.read(f"/floor{link}")
        assert (shown(first), shown(second)) == (table_ids[:-2], table_ids[-2:])
        assert ">First<" in second and ">Next<" not in second
    assert not shown(await supervisor.read(f"/floor?state=closed&find={prefix}&game=grand-prix"))
    assert not shown(await supervisor.read("/floor"))


async def test_a_closed_table_is_among_the_stopped_while_it_is_frozen(services):
    dealer = DealerHarness(services)
    await dealer.start("dealer")
    for table_id in "cold", "shut":
        await dealer.pit("OpenTable", table_id=table_id, settings=holdem())
        await dealer.pit("SetTableStatus", table_id=table_id, status=TABLE_STATUS_CLOSING)
    await dealer.pit("OpenTable", table_id="open", settings=holdem())
    console = await services.start("console")
    async with Person(f"http://{console.settings.http}/") as person:
        person.carry(services.keys, dealer.supervisor, Cookie.STAFF)
        for order, due in ("table_frozen", ["cold"]), ("table_released", []):
            # A new dealer has no closed table in memory.
            await dealer.stop("dealer")
            await write_control(services.database, {order: {"table_id": "cold"}})
            await dealer.start("dealer")

            async def is_listed(due=due):
                page = await person.read("/floor?state=stopped")
                return re.findall(r'/floor/tables/(\w+)"', page) == due

            await eventually(is_listed)
