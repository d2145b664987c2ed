import re
from pathlib import Path

import pytest

from croupier.client.bots.pool import BotPool
from croupier.client.stakes import Game
from croupier.v1.access_pb2 import ROLE_CASHIER
from tests.client.harness import BALANCE

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "".join((DOCS / page).read_text("utf-8") for page in ("sdk.md", "wallet-api.md"))


@pytest.fixture
def names():
    defined = {}
    for code in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(code, defined)
    return defined


async def test_the_example_in_the_manual_plays_a_tournament(harness, floor, names):
    player = await harness.player()
    async with BotPool(harness.wallet, harness.dealers) as pool:
        own_id = await pool.open_tournament(3)
        pool.play_in(await pool.enter(own_id))
        place = await names["call_to_the_end"](floor.address("dealer"), player.token, own_id)
    assert place in (1, 2, 3)
    assert (await harness.balance(player)).total_cents == BALANCE - 11_00 + 30_00 * (place == 1)


async def test_the_example_in_the_manual_plays_a_fair_round(harness, floor, names, capsys):
    player, table_id = await harness.player(), await harness.open_table(Game.GRAND_PRIX)
    cents = await names["play_a_round"](floor.address("dealer"), player.token, table_id)
    assert capsys.readouterr().out == "Fair deal: True\n"
    assert (await harness.balance(player)).total_cents == BALANCE - 50_00 + cents


async def test_the_example_in_the_manual_takes_a_deposit(harness, floor, names):
    player_id = (await harness.balance(await harness.player())).player_id
    wallet, token = floor.address("wallet"), floor.token(ROLE_CASHIER)
    assert await names["take_deposit"](wallet, token, player_id, 25_00) == BALANCE + 25_00
