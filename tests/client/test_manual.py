import re
from pathlib import Path

from croupier.client.stakes import Game
from tests.client.harness import BALANCE

MANUAL = Path(__file__).parents[2] / "docs" / "terminal-api.md"


async def test_the_example_in_the_manual_plays_a_fair_round(harness, floor, capsys):
    [code], names = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL), {}
    exec(code, names)
    player, table_id = await harness.player(), await harness.open_table(Game.GRAND_PRIX)
    cents = await names["play_a_round"](floor.address("dealer"), player.token, table_id)
    assert capsys.readouterr().out == "Fair deal: True\n"
    assert (await harness.balance(player)).total_cents == BALANCE - 50_00 + cents
